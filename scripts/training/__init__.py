"""Training the adapter of the embedded model."""
