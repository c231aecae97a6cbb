"""Finding the ISBN of each row in a user's list or spreadsheet."""

import re
from collections.abc import Sequence

from react_agent.books import isbn as isbns
from react_agent.support.errors import UsageError, unknown
from react_agent.support.files import decode
from react_agent.support.tables import (
    HEADER_ROWS,
    Row,
    cell,
    is_workbook,
    text_rows,
    workbook_sheets,
)
from react_agent.support.text import fold

_HEADING = re.compile(r"\D{0,20}isbn(10|13)?\D{0,20}|(jan|ean|ean13|bar)(code|コード)?|バーコード")
_SAMPLE_ROWS = 500


def read_isbns(
    data: bytes, name: str, *, column: str | None = None, encoding: str | None = None
) -> list[str]:
    """The ISBN cell of every row that is not empty, as typed."""
    if is_workbook(data, name):
        rows = _workbook_rows(data, name)
    else:
        rows = text_rows(decode(data, name, encoding), name)
    header, body = _split_header(rows, column)
    if not body:
        return []
    columns = [_named_column(column, header, body)] if column else _isbn_columns(header, body, name)
    if not header and not column and len(body) == 1:
        return [body[0][at] for at in columns]  # one line of ISBNs is a list, not a table
    _check_agreement(columns, header, body, name)
    return [_best_cell(row, columns) for row in body]


def _workbook_rows(data: bytes, name: str) -> list[Row]:
    sheets = workbook_sheets(data, name)
    listing = [title for title, rows in sheets.items() if any(map(_has_isbn, rows[:_SAMPLE_ROWS]))]
    if len(listing) > 1:
        raise UsageError(f"{name} has ISBNs on several sheets ({', '.join(listing)}). Keep one.")
    return sheets[listing[0]] if listing else next(iter(sheets.values()), [])


def _split_header(rows: list[Row], column: str | None) -> tuple[Row, list[Row]]:
    first_data = next((at for at, row in enumerate(rows[:HEADER_ROWS]) if _has_isbn(row)), None)
    above = rows[: HEADER_ROWS if first_data is None else first_data]
    # From the bottom up, since a title above the header may say "ISBN" too.
    for is_heading in (
        lambda text: column and not column.isdecimal() and fold(text) == fold(column),
        lambda text: fold(text).startswith("isbn") and _is_heading(text),
        _is_heading,
    ):
        for at in reversed(range(len(above))):
            if any(map(is_heading, above[at])):
                return above[at], rows[at + 1 :]
    if first_data and len(rows[first_data]) > 1 and len(above[-1]) > 1:
        data_column = next(at for at, text in enumerate(rows[first_data]) if _is_isbn(text))
        if not re.search(r"\d{3}|^$", cell(above[-1], data_column)):
            return above[-1], rows[first_data:]
    return [], rows


def _named_column(column: str, header: Row, body: list[Row]) -> int:
    headings = [fold(text) for text in header]
    if fold(column) in headings:
        return headings.index(fold(column))
    width = max(map(len, [header, *body]))
    if column.isdecimal() and 1 <= int(column) <= width:
        return int(column) - 1
    raise unknown("column", column, [text for text in header if text] or [f"1 to {width}"])


def _isbn_columns(header: Row, body: list[Row], name: str) -> list[int]:
    sample = body[:_SAMPLE_ROWS]
    width = max(map(len, sample))
    counts = [sum(_is_isbn(cell(row, at)) for row in sample) for at in range(width)]
    headed = [at for at, text in enumerate(header) if _is_heading(text)]
    # One ten-digit number in eleven passes for an ISBN, so a few hits do not make a column.
    filled = [at for at, count in enumerate(counts) if count and count * 2 >= max(counts)]
    columns = [at for at in headed if at < width and counts[at]] or filled or headed
    if not columns and width > 1:
        raise UsageError(f"{name} has no column of ISBNs. Name one with --column.")
    return columns or [0]


def _check_agreement(columns: Sequence[int], header: Row, body: list[Row], name: str) -> None:
    """Several columns are fine when they spell the same book, as ISBN-10 and ISBN-13 do."""
    if len(columns) == 1:
        return
    for row in body:
        if len({isbn for at in columns for isbn in isbns.find(cell(row, at))}) > 1:
            names = " and ".join(repr(cell(header, at) or at + 1) for at in columns)
            raise UsageError(
                f"{name} has different ISBNs in columns {names}. Pick one with --column."
            )


def _best_cell(row: Row, columns: Sequence[int]) -> str:
    cells = [cell(row, at) for at in columns]
    if len(cells) == 1:
        return cells[0]
    return max(cells, key=lambda text: (_is_isbn(text), len(text)))


def _is_heading(text: str) -> bool:
    return bool(_HEADING.fullmatch(fold(text)))


def _has_isbn(row: Row) -> bool:
    return any(map(_is_isbn, row))


def _is_isbn(text: str) -> bool:
    try:
        isbns.parse(text)
    except isbns.InvalidIsbn:
        return False
    return True
