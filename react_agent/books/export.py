"""Lookups as JSON Lines, and as the rows of a table. Every input keeps its place."""

from collections.abc import Iterable, Iterator, Sequence

from react_agent.books.fields import cells
from react_agent.books.lookup import Lookup
from react_agent.sheets.tables import csv_line
from react_agent.support.text import to_json

# New columns go at the end, as scripts may count them.
COLUMNS = (
    *("input", "status", "isbn", "title", "authors", "publisher", "published"),
    *("price", "currency", "tax_included", "pages", "series", "volume", "source", "message"),
    *("title_reading", "ndc", "subjects", "edition", "description", "translators"),
    *("year", "cover", "price_with_tax"),
)


def as_jsonl(results: Iterable[Lookup], fields: Sequence[str] = ()) -> Iterator[str]:
    for result in results:
        line = result.to_dict()
        if fields and result.book:
            values = cells(result.book)
            line["book"] = {name: values.get(name) for name in (*fields, "source")}
        yield to_json(line) + "\n"


def as_csv(results: Iterable[Lookup | None], fields: Sequence[str] = ()) -> Iterator[str]:
    columns = ("input", "status", *fields, "source", "message") if fields else COLUMNS
    yield "\ufeff" + csv_line(columns)  # Without the mark, Japanese Excel assumes Shift_JIS.
    for result in results:
        values = vars(result) | cells(result.book) if result else {}
        yield csv_line(values.get(column) for column in columns)
