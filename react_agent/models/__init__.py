"""Language models: what they are sent, what they reply, and how they are loaded."""
