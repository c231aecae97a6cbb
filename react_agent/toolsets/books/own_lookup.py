"""A user's own function that returns `Book`s, whose records count as those of `book` do."""

from dataclasses import replace
from typing import Any, get_args

import msgspec

from react_agent.books import isbn as isbns
from react_agent.books.book import Book
from react_agent.core.tool import Result
from react_agent.support.text import to_json
from react_agent.toolsets.books.records import full_record


def mentions_book(annotation: Any) -> bool:
    """Tell whether a return type is `Book`, or is made of it, as `list[Book] | None` is."""
    if isinstance(annotation, type) and issubclass(annotation, Book):
        return True
    return any(map(mentions_book, get_args(annotation)))


def records_result(value: object) -> Result | None:
    """Return what such a function gave as records, or None if it gave something else."""
    if value is None or value == [] or value == ():
        return Result(outcome="empty", message="search_empty", value=value)
    given = value if isinstance(value, list | tuple) else [value]
    books = tuple(_checked(each) for each in given if isinstance(each, Book))
    if len(books) < len(given):
        return None
    shown = [full_record(book, len(books)) for book in books]
    text = to_json(shown if given is value else shown[0], compact=True)
    return Result(text, books=books, value=value)


def _checked(book: Book) -> Book:
    """Return the record in the form of ours. A field of the wrong type raises, and is named."""
    book = Book.from_dict(msgspec.to_builtins(book))
    isbn = isbns.checked(book.isbn)
    return replace(book, isbn=isbn) if isinstance(isbn, str) else book
