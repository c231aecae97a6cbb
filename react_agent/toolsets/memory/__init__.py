"""Long-term notes about a user."""
