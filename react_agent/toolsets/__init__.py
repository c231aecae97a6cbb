"""Where tools come from. `registry` loads them, with one module for each kind."""
