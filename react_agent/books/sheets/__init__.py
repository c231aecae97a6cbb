"""Users' own lists and spreadsheets of books."""
