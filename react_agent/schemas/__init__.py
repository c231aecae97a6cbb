"""The JSON schemas of tools' arguments: reading, expanding and validating against them."""
