"""The text engine: Thought, Action, Observation."""
