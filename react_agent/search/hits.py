"""What every search back end gives."""

from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

from react_agent.books import isbn as isbns
from react_agent.books.book import Book

MAX_HITS = 8


class Hit(NamedTuple):
    """One search result."""

    title: str
    snippet: str
    book: Book | None = None  # from a catalogue, which has the record itself


Backend = Callable[[str], list[Hit]]


def web_hit(title: object, snippet: object, address: object) -> Hit:
    """Make a page's hit. A shop's address often holds the ISBN that its snippet lacks."""
    title = str(title or "")
    snippet = str(snippet or "")
    shown = isbns.find(f"{title} {snippet}")
    in_address = isbns.find(unquote(str(address)))
    unseen = [isbn for isbn in in_address if isbn not in shown]
    parts = []
    if unseen:
        parts.append(f"ISBN {unseen[0]}")
    if snippet:
        parts.append(snippet)
    return Hit(title, " ".join(parts))
