"""Finding where things are in a user's table of books: its header, and its columns."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from react_agent.books import isbn as isbns
from react_agent.books.sheets.headings import (
    NO_ISBN,
    columns_by_field,
    is_barcode_heading,
    is_isbn_heading,
)
from react_agent.sheets.sheet import column_named
from react_agent.sheets.tables import HEADER_ROWS, Row, cell
from react_agent.support.errors import UsageError
from react_agent.support.text import clip, fold

SAMPLE_ROWS = 500


@dataclass(frozen=True)
class Layout:
    """Where a table has its header, its ISBNs and its other fields."""

    header_index: int | None  # Counted from 0, with the blank rows.
    isbn_columns: tuple[int, ...]  # The most trusted comes first.
    columns: Mapping[str, int] = field(default_factory=dict)  # The others, by their field.
    header: Row = field(default_factory=list)
    notes: tuple[str, ...] = ()  # Warnings for the user.

    @property
    def first_row(self) -> int:
        return 0 if self.header_index is None else self.header_index + 1

    def isbn(self, row: Row) -> str:
        """Return the row's ISBN as it was typed."""
        cells = [cell(row, column) for column in self.isbn_columns]
        if len(cells) == 1:
            return cells[0]
        for text in cells:
            if is_isbn(text):
                return text
        return max(cells, key=len, default="")


class _HeaderScore(NamedTuple):
    """How much a row looks like the header. An earlier field outweighs a later one."""

    named_headings: int  # Those that the user gave.
    known_headings: int
    has_plain_isbn_heading: bool
    has_several_cells: bool  # A title above the header may say "ISBN" too, but has fewer cells.


# Booklog's export has no header.
_BOOKLOG = Layout(
    header_index=None,
    isbn_columns=(2, 1),
    columns={"title": 11, "author": 12, "publisher": 13, "year": 14},
)


def find_layout(
    rows: Iterable[Row], name: str, named: Mapping[str, str], *, needs_isbns: bool = True
) -> Layout:
    """Find the layout. `named` holds the headings or numbers that the user gave, by field."""
    numbered = ((index, row) for index, row in enumerate(rows) if any(row))
    sample = list(islice(numbered, SAMPLE_ROWS))
    filled = [row for _, row in sample]
    if filled and all(_is_booklog(row) for row in filled):
        return _booklog_layout(filled, named)

    header_index = None
    header: Row = []
    body = filled
    notes: tuple[str, ...] = ()
    place = _header_place(filled[:HEADER_ROWS], named)
    if place is not None:
        header_index, header = sample[place]
        body = filled[place + 1 :]
        notes = tuple(_note_on_skipped_row(name, index, row) for index, row in sample[:place])

    columns = columns_by_field(header) | _named_columns(named, header, body)
    if "isbn" in columns:
        isbn_columns = [columns.pop("isbn")]
    else:
        isbn_columns = _isbn_columns(header, body)

    is_one_column = not any(any(row[1:]) for row in body)
    can_go_by_title = "title" in columns and not needs_isbns
    if not isbn_columns and not can_go_by_title:
        if not is_one_column:
            raise _no_column_error(name, needs_isbns=needs_isbns)
        isbn_columns = [0]
    if is_one_column and not header and not needs_isbns:
        columns.setdefault("title", 0)  # A row of a plain list may be an ISBN or a title.
    if header or len(body) > 1:
        _check_agreement(isbn_columns, header, body, name)
    return Layout(
        header_index=header_index,
        isbn_columns=tuple(isbn_columns),
        columns=columns,
        header=header,
        notes=notes,
    )


def lists_books(rows: Iterable[Row], *, by_title: bool) -> bool:
    """Tell whether a table holds an ISBN or, with `by_title`, has a heading for titles."""
    filled = (row for row in rows if any(row))
    sample = list(islice(filled, SAMPLE_ROWS))
    if by_title:
        return any("title" in columns_by_field(row) for row in sample[:HEADER_ROWS])
    return _first_row_with_isbn(sample) is not None


def is_isbn(text: str) -> bool:
    """Tell whether a cell holds a valid ISBN, or several."""
    found = isbns.checked(text)
    return isinstance(found, str) or found.cause == "several"


def _is_booklog(row: Row) -> bool:
    if len(row) != 17:
        return False
    return row[0].isdecimal() and bool(re.fullmatch(r"(\d{13})?", row[2]))


def _booklog_layout(rows: list[Row], named: Mapping[str, str]) -> Layout:
    columns = dict(_BOOKLOG.columns) | _named_columns(named, header=[], body=rows)
    isbn_columns = _BOOKLOG.isbn_columns
    if "isbn" in columns:
        isbn_columns = (columns.pop("isbn"),)
    return replace(_BOOKLOG, isbn_columns=isbn_columns, columns=columns)


def _named_columns(named: Mapping[str, str], header: Row, body: list[Row]) -> dict[str, int]:
    return {name: column_named(text, header, body) for name, text in named.items()}


def _note_on_skipped_row(name: str, index: int, row: Row) -> str:
    text = clip(" ".join(row).strip(), 40)
    return f"{name}: row {index + 1} is above the header, so it is not looked up: {text}"


def _no_column_error(name: str, *, needs_isbns: bool) -> UsageError:
    if needs_isbns:
        return UsageError(f"{name} has no column of ISBNs. Name one with --column.")
    return UsageError(
        f"{name} has no column of ISBNs or titles that is known by its heading. Name the "
        "titles' with --title-column, or the ISBNs' with --column."
    )


def _first_row_with_isbn(rows: list[Row]) -> int | None:
    for index, row in enumerate(rows):
        if any(is_isbn(text) for text in row):
            return index
    return None


def _header_place(rows: list[Row], named: Mapping[str, str]) -> int | None:
    """Return the index of the header among the rows, or None if they have none."""
    first_data = _first_row_with_isbn(rows)
    above = rows[:first_data]
    if not above:
        return None
    wanted = {fold(text) for text in named.values() if not text.isdecimal()}
    scores = [_header_score(row, wanted) for row in above]
    best = max(scores)
    if best.named_headings or best.known_headings:
        return scores.index(best)
    if first_data is not None and len(rows[first_data]) > 1:
        return _unknown_header_place(above, rows[first_data])
    return None


def _header_score(row: Row, wanted: set[str]) -> _HeaderScore:
    texts = [fold(text) for text in row]
    known = len(columns_by_field(row).keys() & {"title", "author"})
    if any(is_isbn_heading(text) or is_barcode_heading(text) for text in row):
        known += 1
    is_plain = any(re.fullmatch("isbn(1[03])?(コード|番号)?", text) for text in texts)
    filled = [text for text in texts if text]
    return _HeaderScore(
        named_headings=len(wanted.intersection(texts)),
        known_headings=known,
        has_plain_isbn_heading=is_plain,
        has_several_cells=len(filled) > 1,
    )


def _unknown_header_place(above: list[Row], first_data: Row) -> int | None:
    """Find a header with no known heading: the first full row that has words above the ISBNs."""
    isbn_column = next(column for column, text in enumerate(first_data) if is_isbn(text))
    for index, row in enumerate(above):
        heading = cell(row, isbn_column)
        is_number_or_blank = re.search(r"\d{3}|^\W*$", heading)
        if len(row) < 2 or is_number_or_blank or NO_ISBN.search(fold(heading)):
            continue
        is_like_data = any(re.fullmatch(r"[\d./: -]+", text) for text in row)
        return None if is_like_data else index
    return None


def _isbn_columns(header: Row, body: list[Row]) -> list[int]:
    """Find the columns of ISBNs by their headings and cells. One headed "13" comes first."""
    width = max(map(len, body), default=0)
    cells = []
    counts = []
    for column in range(width):
        texts = [cell(row, column) for row in body]
        cells.append(texts)
        counts.append(sum(1 for text in texts if is_isbn(text)))
    headed = [column for column, text in enumerate(header) if is_isbn_heading(text)]

    def holds_isbns(column: int) -> bool:
        # One short number in eleven passes for an ISBN, so a few hits do not make a column.
        short_numbers = [text for text in cells[column] if re.fullmatch(r"\d{7,10}", text)]
        is_barcode = is_barcode_heading(cell(header, column))
        if is_barcode or (headed and short_numbers):
            return any(is_isbn(text) and len(text) > 10 for text in cells[column])
        most = max(counts)
        if width > 1:
            most = max(most, len(short_numbers))
        return counts[column] > 0 and counts[column] * 2 >= most

    filled = [column for column in range(width) if holds_isbns(column)]
    named = [column for column in headed if column < width and counts[column]]
    named += [column for column in filled if is_barcode_heading(cell(header, column))]
    columns = named or filled or headed
    return sorted(columns, key=lambda column: "13" not in fold(cell(header, column)))


def _check_agreement(columns: list[int], header: Row, body: list[Row], name: str) -> None:
    """Refuse columns with different ISBNs, unless they are an export's ISBN and ISBN13."""
    if len(columns) < 2:
        return
    headings = [fold(cell(header, column)) for column in columns]
    if all(re.fullmatch(r"isbn(1[03]|s)?", heading) for heading in headings):
        return
    if any(len(_isbns_in(row, columns)) > 1 for row in body):
        labels = [cell(header, column) or column + 1 for column in columns]
        names = " and ".join(repr(label) for label in labels)
        raise UsageError(f"{name} has different ISBNs in columns {names}. Pick one with --column.")


def _isbns_in(row: Row, columns: list[int]) -> set[str]:
    found = set()
    for column in columns:
        found.update(isbns.find(cell(row, column)))
    return found
