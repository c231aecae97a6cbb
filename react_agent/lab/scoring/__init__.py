"""Scoring stored runs against their labels, and the statistics on those scores."""
