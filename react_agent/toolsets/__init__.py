"""Where tools come from. `registry` lists the toolsets, and `protocol` says what each brings."""
