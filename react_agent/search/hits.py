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
    title, snippet = str(title or ""), str(snippet or "")
    shown = isbns.find(f"{title} {snippet}")
    unseen = [f"ISBN {isbn}" for isbn in isbns.find(unquote(str(address))) if isbn not in shown]
    return Hit(title, " ".join(filter(None, [*unseen[:1], snippet])))
