"""The search and book tools, and the check of an answer against their records."""
