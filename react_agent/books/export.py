"""Lookups as JSON Lines, and as the rows of a table. Every input keeps its place."""

from collections.abc import Iterable, Iterator

from react_agent.books.book import Book
from react_agent.books.lookup import Lookup
from react_agent.support.tables import csv_line
from react_agent.support.text import to_json

# New columns go at the end, as scripts may count them.
COLUMNS = (
    *("input", "status", "isbn", "title", "authors", "publisher", "published"),
    *("price", "currency", "tax_included", "pages", "series", "volume", "source", "message"),
    *("title_reading", "ndc", "subjects", "edition", "description", "translators"),
)


def as_jsonl(results: Iterable[Lookup]) -> Iterator[str]:
    for result in results:
        yield to_json(result.to_dict()) + "\n"


def as_csv(results: Iterable[Lookup | None]) -> Iterator[str]:
    yield "\ufeff" + csv_line(COLUMNS)  # without the mark, Japanese Excel assumes Shift_JIS
    for result in results:
        values = vars(result) | cells(result.book) if result else {}
        yield csv_line(values.get(column) for column in COLUMNS)


def cells(book: Book | None) -> dict[str, object]:
    if not book:
        return {}
    translators = book.translators
    lists = {"authors": book.authors, "subjects": book.subjects, "translators": translators}
    price = vars(book.price) | {"price": book.price.amount} if book.price else {}
    return vars(book) | {name: "; ".join(texts) for name, texts in lists.items()} | price
