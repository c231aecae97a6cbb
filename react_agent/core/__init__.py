"""The data that every part shares: a tool, a call, its result, a model's reply, and a Run."""
