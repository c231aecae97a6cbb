"""The two loops. `session` holds the rules that they share."""
