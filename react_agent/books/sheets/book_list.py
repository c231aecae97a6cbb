"""Reading a user's list, table or workbook of books."""

import csv
from collections.abc import Iterator
from functools import partial
from itertools import islice
from urllib.parse import unquote

from react_agent.books import isbn as isbns
from react_agent.books.sheets.layout import (
    SAMPLE_ROWS,
    columns_by_field,
    find_layout,
    is_isbn,
    is_isbn_heading,
    lists_books,
)
from react_agent.sheets import lists
from react_agent.sheets.sheet import Sheet, check_readable, read_sheet
from react_agent.sheets.tables import HEADER_ROWS, Row, TextTable, cell


def read_books(
    data: bytes, name: str, title: str | None, encoding: str | None, *, may_be_titles: bool = False
) -> Sheet:
    def read_list(text: str) -> list[Row] | None:
        if lists.is_markdown(text, name):
            return _from_markdown(text, name)
        return _from_lines(text, name) if may_be_titles else None

    check_readable(name, (".json", ".jsonl"))
    tests = [partial(lists_books, by_title=by_title) for by_title in (False, True)]
    return read_sheet(data, name, title, encoding, tests, read_list)


def _from_markdown(text: str, name: str) -> list[Row]:
    """Return the items of all the lists and tables, with their titles in one column."""
    records = []
    for record in lists.markdown_records(text, name, "title"):
        links = unquote(record.pop(lists.LINKS, ""))
        own = columns_by_field(list(record)).get("title")
        record = {"title" if n == own else key: record[key] for n, key in enumerate(record)}
        linked = isbns.find(links)
        if len(linked) == 1 and not any(is_isbn_heading(key) and record[key] for key in record):
            record["ISBN"] = linked[0]
        records.append(record)
    if any(record.get("ISBN") for record in records):
        for (
            record
        ) in records:  # An item that is an ISBN, or an address with one, joins that column.
            if not record.get("ISBN") and is_isbn(record.get("title", "")):
                record["ISBN"] = record["title"]
    return lists.as_rows(records)


def _from_lines(text: str, name: str) -> list[Row] | None:
    """Return a plain list of titles as a table. A comma in such a list is part of a title."""
    lines = [line.strip() for line in text.splitlines()]
    sample = list(islice(filter(None, lines), SAMPLE_ROWS))
    if not sample or 2 * sum(map(is_isbn, sample)) > len(sample) or name.lower().endswith(".tsv"):
        return None
    table = TextTable("\n".join(line.replace('"', "") for line in sample), name)
    rows = list(table)
    top = rows[:HEADER_ROWS]
    headers = [row for row in top if columns_by_field(row) or any(map(is_isbn_heading, row))]
    has_commas = table.separator == "," and not name.lower().endswith(".csv")
    is_prose = has_commas and all(", " in line for line in sample if "," in line)
    is_split = 2 * sum(len(row) > 1 for row in rows) > len(rows) and not is_prose
    if is_split or any(len(row) > 1 or is_isbn_heading(row[0]) for row in headers):
        return None
    return [["title"]] * (not headers) + [[_title_in(line)] if line else [] for line in lines]


def _title_in(line: str) -> str:
    cells = next(csv.reader([line])) if line.startswith('"') else [line]
    return lists.without_marker(cells[0] if len(cells) == 1 else line)


class IsbnList:
    """The ISBNs of a user's list or table, as they were typed."""

    def __init__(self, sheet: Sheet, name: str, column: str | None = None) -> None:
        self._rows = sheet.rows
        self._layout = find_layout(self._rows, name, {"isbn": column} if column else {})
        self.notes = self._layout.notes
        # Reading it through also finds a broken row, before any output.
        self.count = sum(map(any, self._body()))
        self._is_one_line = self.count == 1 and self._layout.header_index is None and not column
        if self._is_one_line:
            self.count = len(list(filter(None, self.cells())))

    def cells(self) -> Iterator[str | None]:
        """Yield each ISBN as typed, and None for a blank row that has others after it."""
        blanks = 0
        for row in self._body():
            if not any(row):
                blanks += 1
            elif self._is_one_line and "title" not in self._layout.columns:  # a list, not a table
                yield from (cell(row, index) for index in self._layout.isbn_columns)
            else:
                yield from [None] * blanks + [self._layout.isbn(row)]
                blanks = 0

    def _body(self) -> Iterator[Row]:
        return islice(self._rows, self._layout.first_row, None)
