"""Plumbing with no knowledge of books or agents."""
