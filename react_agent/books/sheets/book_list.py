"""Reading a user's list, table or workbook of books."""

import csv
from collections.abc import Iterator
from functools import partial
from itertools import islice, repeat
from urllib.parse import unquote

from react_agent.books import isbn as isbns
from react_agent.books.sheets.headings import columns_by_field, is_isbn_heading
from react_agent.books.sheets.layout import SAMPLE_ROWS, find_layout, is_isbn, lists_books
from react_agent.sheets import lists
from react_agent.sheets.sheet import Sheet, check_readable, read_sheet
from react_agent.sheets.tables import HEADER_ROWS, Row, TextTable, cell


def read_books(
    data: bytes, name: str, title: str | None, encoding: str | None, *, may_be_titles: bool = False
) -> Sheet:
    """Read a file as a sheet. With `may_be_titles`, plain lines may be titles and not ISBNs."""

    def read_list(text: str) -> list[Row] | None:
        if lists.is_markdown(text, name):
            return _from_markdown(text, name)
        if may_be_titles:
            return _from_lines(text, name)
        return None

    check_readable(name, (".json", ".jsonl"))
    tests = [partial(lists_books, by_title=False), partial(lists_books, by_title=True)]
    return read_sheet(data, name, title, encoding, tests, read_list)


def _from_markdown(text: str, name: str) -> list[Row]:
    """Return the items of all the lists and tables, with their titles in one column."""
    records = []
    for record in lists.markdown_records(text, name, "title"):
        links = unquote(record.pop(lists.LINKS, ""))
        record = _with_title_heading(record)
        linked = isbns.find(links)
        has_isbn = any(value for heading, value in record.items() if is_isbn_heading(heading))
        if len(linked) == 1 and not has_isbn:
            record["ISBN"] = linked[0]
        records.append(record)
    if any(record.get("ISBN") for record in records):
        # An item that is an ISBN, or an address with one, joins that column.
        for record in records:
            if not record.get("ISBN") and is_isbn(record.get("title", "")):
                record["ISBN"] = record["title"]
    return lists.as_rows(records)


def _with_title_heading(record: dict[str, str]) -> dict[str, str]:
    """Rename the heading of a record's title, such as 書名, to "title"."""
    headings = list(record)
    column = columns_by_field(headings).get("title")
    if column is not None:
        headings[column] = "title"
    return dict(zip(headings, record.values(), strict=True))


def _from_lines(text: str, name: str) -> list[Row] | None:
    """Return a plain list of titles as a table. A comma in such a list is part of a title."""
    lines = [line.strip() for line in text.splitlines()]
    filled = (line for line in lines if line)
    sample = list(islice(filled, SAMPLE_ROWS))
    isbn_lines = [line for line in sample if is_isbn(line)]
    is_mostly_isbns = 2 * len(isbn_lines) > len(sample)
    if not sample or is_mostly_isbns or name.lower().endswith(".tsv"):
        return None

    without_quotes = "\n".join(sample).replace('"', "")
    table = TextTable(without_quotes, name)
    rows = list(table)
    split_rows = [row for row in rows if len(row) > 1]
    is_mostly_split = 2 * len(split_rows) > len(rows)
    if is_mostly_split and not _is_prose(sample, table.separator, name):
        return None
    headers = [row for row in rows[:HEADER_ROWS] if _is_header(row)]
    if any(len(row) > 1 or is_isbn_heading(row[0]) for row in headers):
        return None

    title_rows = [_title_row(line) for line in lines]
    if not headers:
        title_rows.insert(0, ["title"])
    return title_rows


def _is_prose(lines: list[str], separator: str, name: str) -> bool:
    """Tell whether the commas that seem to separate cells are only those of ordinary writing."""
    if separator != "," or name.lower().endswith(".csv"):
        return False
    return all(", " in line for line in lines if "," in line)


def _is_header(row: Row) -> bool:
    return bool(columns_by_field(row)) or any(is_isbn_heading(text) for text in row)


def _title_row(line: str) -> Row:
    """Make a row of a line's title, without its CSV quotes or its list marker."""
    if not line:
        return []
    if line.startswith('"'):
        cells = next(csv.reader([line]))
        if len(cells) == 1:
            line = cells[0]
    return [lists.without_marker(line)]


class IsbnList:
    """The ISBNs of a user's list or table, as they were typed."""

    def __init__(self, sheet: Sheet, name: str, column: str | None = None) -> None:
        self._rows = sheet.rows
        named = {"isbn": column} if column else {}
        self._layout = find_layout(self._rows, name, named)
        self.notes = self._layout.notes
        # Reading it through also finds a broken row, before any output.
        self.count = sum(1 for row in self._body() if any(row))
        has_header = self._layout.header_index is not None
        self._is_one_line = self.count == 1 and not has_header and not column
        if self._is_one_line:
            self.count = sum(1 for text in self.cells() if text)

    def cells(self) -> Iterator[str | None]:
        """Yield each ISBN as typed, and None for a blank row that has others after it."""
        blanks = 0
        for row in self._body():
            if not any(row):
                blanks += 1
            elif self._is_one_line and "title" not in self._layout.columns:  # a list, not a table
                yield from (cell(row, index) for index in self._layout.isbn_columns)
            else:
                yield from repeat(None, blanks)
                yield self._layout.isbn(row)
                blanks = 0

    def _body(self) -> Iterator[Row]:
        return islice(self._rows, self._layout.first_row, None)
