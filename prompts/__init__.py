"""The built-in prompt sets: NAME/vN.toml, with their hashes in lock.toml."""
