"""The interface of a service that has book records."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from react_agent.books.book import Book


class Record(NamedTuple):
    book: Book
    raw: str  # as the service sent it


class Unreadable(NamedTuple):
    """One record of a reply that is of the wrong shape. It does not spoil the others."""

    isbn: str
    cause: str


class Source(Protocol):
    """A service that gives records by ISBN."""

    url: str
    batch_size: int
    silence_is_a_miss: bool  # whether a reply with no record at all proves that it has none

    def fetch(self, isbns: Sequence[str]) -> Sequence[Record | Unreadable]:
        """Return the records that the service has. Raises Unavailable when it cannot say."""


class Searchable(Protocol):
    """A service that also finds books by words."""

    def search(self, words: Sequence[str]) -> list[Book]:
        """Return candidates in any order. One from before ISBNs has an empty `isbn`.

        Raises Unavailable when it cannot say."""
