"""The checks of a call, before it runs."""
