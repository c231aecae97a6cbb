"""Experiments: whether one description is really better than another."""
