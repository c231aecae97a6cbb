"""ISBNs, bibliographic records, and where they come from."""
