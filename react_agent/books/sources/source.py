"""What the library asks of a service."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from react_agent.books.book import Book


class Record(NamedTuple):
    book: Book
    raw: str  # as the service sent it


class Source(Protocol):
    batch_size: int

    def fetch(self, isbns: Sequence[str]) -> list[Record]:
        """The records that the service has. Raises Unavailable when it cannot say."""
