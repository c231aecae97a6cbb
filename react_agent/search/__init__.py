"""Searches for books: on the web, or in library catalogues."""
