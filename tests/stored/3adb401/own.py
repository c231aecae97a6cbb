def shelf(isbn: str) -> str:
    """Tells the shelf.

    Args:
        isbn: Of the book.
    """
    return "12"
