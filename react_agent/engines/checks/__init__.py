"""The one place before a call, and the one after an answer."""
