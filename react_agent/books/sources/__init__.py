"""The bibliographic services, one module each."""
