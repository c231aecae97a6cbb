"""The records that a conversation has read. A step lists its own by their ISBNs."""

from collections.abc import Iterable, Sequence

from react_agent.books.book import Book
from react_agent.core.run import Step


class Records:
    """Each record that has been read, in its latest form."""

    def __init__(self, books: Iterable[Book] = ()) -> None:
        self._by_isbn: dict[str, Book] = {}
        self.add(books)

    def add(self, books: Iterable[Book]) -> None:
        self._by_isbn.update({book.isbn: book for book in books})

    def add_from(self, step: Step, books: Sequence[Book]) -> None:
        """Add the records that a step returned, and set its `isbns` unless it has them already."""
        self.add(books)
        step.isbns = step.isbns or [book.isbn for book in books]

    def returned_by(self, steps: Iterable[Step]) -> tuple[Book, ...]:
        """Return the records of these steps, each once, in the order in which they were read."""
        isbns = dict.fromkeys(isbn for step in steps for isbn in step.isbns)
        return tuple(self._by_isbn[isbn] for isbn in isbns if isbn in self._by_isbn)
