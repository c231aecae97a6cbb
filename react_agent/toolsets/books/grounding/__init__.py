"""Checking each name and number of an answer against the right field of the right book."""
