"""Searching for better descriptions."""
