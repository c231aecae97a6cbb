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
    return any(mentions_book(part) for part in get_args(annotation))


def records_result(value: object) -> Result | None:
    """Turn a function's return value into a Result with records. No books is an empty Result.

    Return None if the value holds anything but `Book`s, so that it is treated as any other.
    """
    if value is None or value == [] or value == ():
        return Result(outcome="empty", message="search_empty", value=value)
    items = value if isinstance(value, list | tuple) else [value]
    books = tuple(_checked(item) for item in items if isinstance(item, Book))
    if len(books) < len(items):
        return None
    records = [full_record(book, among=len(books)) for book in books]
    shown = records if isinstance(value, list | tuple) else records[0]
    return Result(to_json(shown, compact=True), books=books, value=value)


def _checked(book: Book) -> Book:
    """Validate a user's Book, and normalise its ISBN. An error names a field of the wrong type."""
    book = Book.from_dict(msgspec.to_builtins(book))
    isbn = isbns.checked(book.isbn)
    if isinstance(isbn, str):  # Otherwise it is an InvalidIsbn, and the user's value stays.
        return replace(book, isbn=isbn)
    return book
