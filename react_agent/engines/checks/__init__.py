"""The checks of a call before it runs, and of an answer against the results."""
