"""The embedded model as an agent."""
