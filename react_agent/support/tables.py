"""Lists and tables as users save them: text, CSV, TSV or xlsx."""

import csv
import io
import re
import zipfile
from collections import Counter
from datetime import datetime

from react_agent.support.errors import UsageError
from react_agent.support.files import MAX_BYTES

Row = list[str]

# A title and a few notes may stand above the header.
HEADER_ROWS = 20
_SEPARATORS = "\t,;|"
_SEPARATOR_HINT = re.compile(r"sep=(.)\r?\n", re.IGNORECASE)


def is_workbook(data: bytes, name: str) -> bool:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UsageError(f"{name} is an old or encrypted Excel file. Save it as .xlsx or CSV.")
    return data.startswith(b"PK\x03\x04")


def workbook_sheets(data: bytes, name: str) -> dict[str, list[Row]]:
    from openpyxl import load_workbook

    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked > 5 * MAX_BYTES:
            raise ValueError(f"it unpacks to more than {5 * MAX_BYTES // 1_000_000} MB")
        sheets = {}
        for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some programs record a wrong size
            rows = [[_cell_text(cell) for cell in row] for row in sheet.iter_rows(values_only=True)]
            sheets[sheet.title] = [row for row in rows if any(row)]
    except Exception as error:  # openpyxl lets through whatever its XML and zip readers raise
        raise UsageError(f"{name} is not a readable .xlsx workbook: {error}.") from None
    return sheets


def text_rows(text: str, name: str) -> list[Row]:
    """The rows that are not empty, their cells trimmed."""
    if hint := _SEPARATOR_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _regularity(text[:50_000], candidate))
    rows: list[Row] = []
    reader = csv.reader(
        _lines_then_mark(text), delimiter=separator, skipinitialspace=separator != " "
    )
    try:
        rows = [[cell.strip() for cell in row] for row in reader]
    except csv.Error as error:
        raise UsageError(f"{name}, line {reader.line_num}: {error}. Check its quotes.") from None
    if rows.pop() != ["end"]:
        raise UsageError(f"{name}: a quote in row {len(rows) + 1} is never closed.")
    return [row for row in rows if any(row)]


def cell(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def _lines_then_mark(text: str) -> io.StringIO:
    # An open quote swallows every later row without complaint, and so it swallows this mark.
    return io.StringIO(text + "\nend", newline="")


def _regularity(sample: str, separator: str) -> int:
    """How many rows this separator splits into the same number of cells."""
    rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else str(value).strip()
