"""A user's sheet as a file: reading its rows, and writing it back with some cells set."""

import csv
import io
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import IO

from react_agent.books.sheets.headings import columns_by_field, is_isbn_heading
from react_agent.books.sheets.isbn_list import choose_sheet
from react_agent.books.sheets.layout import SAMPLE_ROWS, is_isbn
from react_agent.support.errors import UsageError
from react_agent.support.files import decode, read_bytes
from react_agent.support.tables import (
    HEADER_ROWS,
    Row,
    TextTable,
    csv_line,
    inert,
    is_workbook,
    with_cells,
    workbook_sheets,
)
from react_agent.support.workbook import Cells, Worksheet, write_workbook


class Sheet:
    def __init__(
        self, path: Path, sheet: str | None, encoding: str | None, *, may_be_list: bool
    ) -> None:
        data, name = read_bytes(path), str(path)
        self.rows: Iterable[Row]
        self.worksheet: Worksheet | None = None
        if is_workbook(data, name):
            sheets = workbook_sheets(data, name)
            sheet = choose_sheet(sheets, name, sheet, cure="Pick one with --sheet.")
            self.rows, self.worksheet = sheets[sheet], Worksheet(data, sheet)
        elif sheet:
            raise UsageError(f"{name} is not a workbook, so it has no sheets. Drop --sheet.")
        else:
            text = decode(data, name, encoding)
            self.rows = TextTable((may_be_list and _list_as_table(text, path)) or text, name)

    def width(self, first_row: int) -> int:
        """Count the columns in use, so that the added ones come right beside them."""
        if self.worksheet:
            return self.worksheet.used_width(first_row)
        return max(map(len, self.rows))

    def write(self, file: IO[bytes], cells: Cells, new_columns: range, *, as_xlsx: bool) -> None:
        if self.worksheet:
            self.worksheet.write(file, cells, new_columns)
            return
        assert isinstance(self.rows, TextTable)
        rows = enumerate(self.rows.as_written())
        if as_xlsx:
            write_workbook(
                file, (with_cells(row, cells.get(index, {})) for index, (row, _) in rows)
            )
            return
        file.write(f"\ufeff{self.rows.hint}".encode())
        for index, (row, written) in rows:
            line = written.rstrip("\r\n")
            if changes := cells.get(index):
                # Where cells are only added, the user's own text stays as it was, quotes and all.
                kept = len(row) if min(changes) >= len(row) else 0
                values = with_cells(
                    row, {column: inert(value) for column, value in changes.items()}
                )
                added = _joined(values[kept:], self.rows.separator)
                written = (line + self.rows.separator) * bool(kept) + added + written[len(line) :]
            file.write(written.encode(errors="replace"))


def _list_as_table(text: str, path: Path) -> str | None:
    """Return a plain list of titles as a table. A comma in such a list is part of a title."""
    lines = [line.strip() for line in text.splitlines()]
    sample = list(islice(filter(None, lines), SAMPLE_ROWS))
    if not sample or 2 * sum(map(is_isbn, sample)) > len(sample) or path.suffix.lower() == ".tsv":
        return None
    table = TextTable("\n".join(line.replace('"', "") for line in sample), path.name)
    rows = list(table)
    headers = [
        row for row in rows[:HEADER_ROWS] if columns_by_field(row) or any(map(is_isbn_heading, row))
    ]
    is_prose = (
        table.separator == ","
        and path.suffix.lower() != ".csv"
        and all(", " in line for line in sample if "," in line)
    )
    is_split = 2 * sum(len(row) > 1 for row in rows) > len(rows) and not is_prose
    if is_split or any(len(row) > 1 or is_isbn_heading(row[0]) for row in headers):
        return None
    cells = (next(csv.reader([line])) if line.startswith('"') else [line] for line in lines)
    titles = [
        parts[0] if len(parts) == 1 else line for parts, line in zip(cells, lines, strict=True)
    ]
    return "".join(
        csv_line([title]) if title else "\r\n" for title in ["title"] * (not headers) + titles
    )


def _joined(values: Iterable[object], separator: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=separator).writerow(values)
    return line.getvalue().removesuffix("\r\n")
