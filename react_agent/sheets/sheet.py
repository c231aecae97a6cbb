"""A user's sheet as a file: reading its rows, and writing it back with some cells set."""

import csv
import io
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import IO

from react_agent.files.reading import decode
from react_agent.sheets.tables import (
    Row,
    TextTable,
    csv_line,
    inert,
    is_workbook,
    unguarded,
    with_cells,
    workbook_sheets,
)
from react_agent.sheets.workbook import Cells, Worksheet, write_workbook
from react_agent.support.errors import UsageError, unknown
from react_agent.support.text import fold

_OTHER_FORMATS = (
    ".bib .bibtex .ris .enw .nbib .mrc .marc .opf .rdf .xml .html .htm .yaml .yml .toml .tex .rtf "
    ".pdf .doc .docx .odt .ods .numbers .pages .epub .zip .xlsb .sqlite .db"
).split()

Tests = Sequence[Callable[[list[Row]], object]]


@dataclass
class Sheet:
    """The rows of a file, blank ones too. `title` names the sheet, if the file is a workbook."""

    data: bytes
    rows: Iterable[Row]
    title: str | None = None

    @cached_property
    def worksheet(self) -> Worksheet | None:
        return Worksheet(self.data, self.title) if self.title else None

    def width(self, first_row: int) -> int:
        """Count the columns in use, so that the added ones come right beside them."""
        if self.worksheet:
            return self.worksheet.used_width(first_row)
        return max(len(row) for row in self.rows)

    def write(self, file: IO[bytes], cells: Cells, new_columns: range, *, as_xlsx: bool) -> None:
        if isinstance(self.rows, TextTable) and not as_xlsx:
            _write_as_it_was(file, self.rows, cells)
        elif self.worksheet and as_xlsx:
            self.worksheet.write(file, cells, new_columns)
        elif as_xlsx:
            write_workbook(file, (map(_as_typed, row) for row in self._filled_rows(cells)))
        else:
            text = "".join(csv_line(row) for row in self._filled_rows(cells))
            file.write(text.encode("utf-8-sig"))

    def _filled_rows(self, cells: Cells) -> Iterator[list[object]]:
        rows = self.rows
        if isinstance(rows, TextTable):
            rows = (row for row, _ in rows.as_written())
        for index, row in enumerate(rows):
            yield with_cells(row, cells.get(index, {}))


def read_sheet(
    data: bytes,
    name: str,
    title: str | None,
    encoding: str | None,
    tests: Tests,
    read_list: Callable[[str], list[Row] | None],
) -> Sheet:
    """Read a workbook, a table or a list.

    With no `title`, a workbook's sheet is the one that passes the first test that any passes.
    `read_list` returns the rows of a text that is a list, or None for a table.
    """
    check_readable(name, _OTHER_FORMATS)
    if is_workbook(data, name):
        sheets = workbook_sheets(data, name)
        title = _named(sheets, title) if title else _chosen(sheets, name, tests)
        return Sheet(data, sheets[title], title)
    if title:
        raise UsageError(f"{name} is not a workbook, so it has no sheets. Drop --sheet.")
    text = decode(data, name, encoding)
    return Sheet(data, read_list(text) or TextTable(text, name))


def check_readable(name: str, refused_suffixes: Collection[str]) -> None:
    """Refuse a format by its name, since each of its lines would pass for an item of a list."""
    suffix = PurePath(name).suffix.lower()
    if suffix in refused_suffixes:
        raise UsageError(
            f"{name} is a {suffix} file, which is not read. Save it as CSV, xlsx, Markdown or a "
            "plain list."
        )


def column_named(column: str, header: Row, body: Sequence[Row]) -> int:
    """Return the place of the column that a user names by its heading or its number."""
    headings = [fold(text) for text in header]
    if fold(column) in headings:
        return headings.index(fold(column))
    width = max(map(len, [header, *body]))
    if column.isdecimal() and 1 <= int(column) <= width:
        return int(column) - 1
    known = [text for text in header or body[0] if text]
    raise unknown("column", column, known or [f"1 to {width}"])


def _named(sheets: Mapping[str, object], wanted: str) -> str:
    if wanted in sheets:
        return wanted
    for title in sheets:
        if fold(title) == fold(wanted):
            return title
    raise unknown("sheet", wanted, sheets)


def _chosen(sheets: Mapping[str, list[Row]], name: str, tests: Tests) -> str:
    for test in tests:
        passing = [title for title, rows in sheets.items() if test(rows)]
        if len(passing) > 1:
            titles = ", ".join(passing)
            raise UsageError(
                f"{name} has several sheets to read ({titles}). Pick one with --sheet."
            )
        if passing:
            return passing[0]
    if not sheets:
        raise UsageError(f"{name} has no sheet.")
    return next(iter(sheets))


def _as_typed(value: object) -> object:
    """Return a CSV's value for a workbook, where text needs no guard against being a formula."""
    return unguarded(value) if isinstance(value, str) else value


def _write_as_it_was(file: IO[bytes], table: TextTable, cells: Cells) -> None:
    file.write(f"\ufeff{table.hint}".encode())
    for index, (row, written) in enumerate(table.as_written()):
        if changes := cells.get(index):
            written = _changed_line(row, written, changes, table.separator)
        file.write(written.encode(errors="replace"))


def _changed_line(row: Row, written: str, changes: Mapping[int, object], separator: str) -> str:
    line = written.rstrip("\r\n")
    ending = written[len(line) :]
    values = with_cells(row, {column: inert(value) for column, value in changes.items()})
    kept = ""
    if row and min(changes) >= len(row):
        # Where cells are only added, the user's own text stays as it was, quotes and all.
        kept = line + separator
        values = values[len(row) :]
    added = io.StringIO()
    csv.writer(added, delimiter=separator).writerow(values)
    return kept + added.getvalue().removesuffix("\r\n") + ending
