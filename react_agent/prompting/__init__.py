"""Prompt sets: every sentence that a model sees, in versioned files."""
