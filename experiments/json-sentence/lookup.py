"""A lookup of the user's own that takes only JSON, as the one of 2023 did."""

import json

from react_agent import Book, Tool, lookup


def get_book(text: str) -> Book | None:
    """Gives the title, author, publisher and date for an ISBN."""
    try:
        isbn = json.loads(text)["isbn"]
    except (ValueError, TypeError, KeyError):
        raise ValueError('Send JSON such as {"isbn": "<ISBN>"}.') from None
    (found,) = lookup([isbn], offline=True)
    return found.book


TOOLS = [Tool(get_book, effect="reads")]
