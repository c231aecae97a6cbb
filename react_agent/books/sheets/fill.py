"""Completing a user's own table of books. No cell that the user filled in is ever changed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from react_agent.books import book as book_fields
from react_agent.books import isbn as isbns
from react_agent.books.book import Book
from react_agent.books.lookup import BookSources
from react_agent.books.sheets.earlier_fill import EarlierFill, read_earlier_fill
from react_agent.books.sheets.layout import find_layout, is_isbn, is_isbn_heading, is_year_heading
from react_agent.books.sheets.row import BookRow, Verdict, find_book
from react_agent.sheets.results import Block, ResultSheet
from react_agent.sheets.sheet import Sheet
from react_agent.sheets.tables import HEADER_ROWS, Row, cell
from react_agent.support.errors import UsageError, warn
from react_agent.support.progress import Progress

_STALE = "The added cells are not those of this ISBN. Empty them to have them filled again."
_STATUSES = {"found", "not_found", "invalid", "unavailable", "ambiguous", "mismatch"}
_ROW_FIELDS = ("title", "author", "publisher", "year", "volume", "edition", "kind")
# These are the names of our fields, where a sheet's own column has another.
_FIELD_OF_COLUMN = {"author": "authors", "year": "published"}


_Values = dict[int, object]  # These are a row's new cells, by column.


class FilledRow(NamedTuple):
    row: BookRow
    status: str
    message: str
    book: Book | None
    source: str


@dataclass
class Filler:
    """One run of `fill`: it looks up each row of a sheet, and writes the result."""

    book_sources: BookSources
    path: Path
    sheet: Sheet
    fields: Sequence[str] = ()
    named: Mapping[str, str] = field(default_factory=dict)  # The user's names for columns.
    into_empty: bool = False

    def __post_init__(self) -> None:
        added = self.fields or (() if self.into_empty else book_fields.USUAL_FIELDS)
        self._earlier = earlier = _find_block(self.sheet.rows, added)
        own_rows = map(earlier.blanked, self.sheet.rows) if earlier else self.sheet.rows
        self.layout = find_layout(own_rows, str(self.path), self.named, needs_isbns=False)
        if not any(self._body()):
            raise UsageError(f"{self.path} lists no books.")
        names = ("status", *(self.fields if earlier else added), "source", "message")
        width = self.sheet.width(self.layout.header_index or 0)
        self.block = (earlier or Block({})).extended(names, width)
        self._out: ResultSheet | None = None
        self.passed_over = 0
        self._earlier_fills: dict[int, EarlierFill] = {}  # By the row's index.
        for note in self.layout.notes:
            warn(note)

    def open_output(self, out: Path) -> None:
        if self.sheet.title and out.suffix.lower() not in (".xlsx", ".xlsm"):
            raise UsageError(f"{self.path} is a workbook, so --out must be one, to keep all of it.")
        self._out = ResultSheet(self.sheet, self.path, out, is_result=bool(self._earlier))

    def columns_used(self) -> str:
        layout = self.layout
        used = [("ISBN", column) for column in layout.isbn_columns]
        used += [(name, layout.columns[name]) for name in _ROW_FIELDS if name in layout.columns]
        headings = ((name, cell(layout.header, c) or f"column {c + 1}") for name, c in used)
        return ", ".join(f"{name}: {heading}" for name, heading in headings)

    def look_up(self, progress: Progress, *, skip_found: bool) -> Iterator[FilledRow]:
        rows = list(self._book_rows(skip_found=skip_found))
        by_title = [row for row in rows if row.title and not row.has_isbn]
        total, verdicts = len(by_title) + len(rows), dict[int, Verdict]()
        for done, row in enumerate(by_title):
            progress(done, total)
            verdicts[row.index] = find_book(self.book_sources, row)
            row.isbn = verdicts[row.index].isbn
        wanted = book_fields.attributes_for(self.fields)
        results = self.book_sources.complete(
            (row.isbn for row in rows), wanted, lambda done: progress(len(by_title) + done, total)
        )
        for row, (result, gathered) in zip(rows, results, strict=True):
            status, message, book = str(result.status), result.message or "", result.book
            if (verdict := verdicts.get(row.index)) and not verdict.isbn:
                status, message, _ = verdict
            elif row.index in self._earlier_fills and self._earlier_fills[row.index].is_stale:
                status, message = "mismatch", _STALE
            elif book and not verdict and (cause := row.disagreement(book)):
                status = "mismatch"
                message = f"ISBN {book.isbn} is that of {book.full_title}: {cause}."
            elif book and (gap := gathered.gap_in(wanted)):
                status, message = "unavailable", gap
            if book:
                message = message or book.further_credits
            yield FilledRow(row, status, message, book, book.sources if book else "")

    def write(self, progress: Progress) -> Counter[str]:
        """Write the filled sheet, and return the number of rows of each status."""
        assert self._out
        cells: dict[int, _Values] = {}
        # These rows' own cells are needed again only to avoid overwriting them.
        typed = dict(self._body()) if self._earlier or self.into_empty else {}
        statuses = Counter[str]()
        for filled in self.look_up(progress, skip_found=not (self.into_empty or self.block.new)):
            index = filled.row.index
            row, earlier = typed.get(index, []), self._earlier_fills.get(index)
            changes = self._added_cells(filled, row, earlier)
            if earlier and earlier.is_done:
                changes = {column: changes[column] for column in changes.keys() & self.block.new}
            else:
                statuses[filled.status] += 1
            cells[index] = changes | self._own_empty_cells(filled, row)
        statuses["found"] += sum(earlier.is_done for earlier in self._earlier_fills.values())
        self._out.write(self.block, self.layout.header_index, cells, self._subject_columns)
        return +statuses

    @property
    def _subject_columns(self) -> list[int]:
        return [self.layout.columns[name] for name in _ROW_FIELDS if name in self.layout.columns]

    def _body(self) -> Iterator[tuple[int, Row]]:
        rows = islice(enumerate(self.sheet.rows), self.layout.first_row, None)
        return ((index, row) for index, row in rows if any(row))

    def _book_rows(self, *, skip_found: bool) -> Iterator[BookRow]:
        layout = self.layout
        for index, cells in self._body():
            given = {name: cell(cells, layout.columns.get(name)) for name in _ROW_FIELDS}
            row = BookRow(index, layout.isbn(cells), **given)
            if row.title == row.isbn and is_isbn(row.isbn):  # A plain list has both in one column.
                row.title = ""
            if row.is_no_book(cells):
                self.passed_over += 1
                continue
            row.isbn = self._one_isbn(row.isbn)
            if self._earlier and not self._is_retitled(row, cells):
                old = self._earlier.values(cells)
                earlier = read_earlier_fill(old, row.isbn, self.book_sources)
                self._earlier_fills[index], row.isbn = earlier, earlier.isbn
                if skip_found and earlier.is_done:
                    continue
            yield row

    def _is_retitled(self, row: BookRow, cells: Row) -> bool:
        """Tell whether a row that was found by its title names another book now."""
        if row.has_isbn or not self._out:
            return False
        is_as_we_left_it = self._out.has_seen(self.block.values(cells).values())
        subject = (cell(cells, column) for column in self._subject_columns)
        return is_as_we_left_it and not self._out.has_seen(subject)

    def _one_isbn(self, text: str) -> str:
        """Of a print and an e-book ISBN in one cell, return the first that has a record."""
        if len(text) < 20 or len(listed := isbns.find(text)) < 2:
            return text
        known = (result.input for result in self.book_sources.lookup(listed) if result.book)
        return next(known, listed[0])

    def _added_cells(self, filled: FilledRow, row: Row, earlier: EarlierFill | None) -> _Values:
        values = book_fields.cells(filled.book)
        values |= {"status": filled.status, "source": filled.source, "message": filled.message}
        kept: Sequence[str] = ()
        if earlier:
            kept = (*book_fields.FIELDS, "source") if earlier.is_stale else earlier.corrected
            values["isbn"] = values.get("isbn") or self.block.values(row).get("isbn")
            own = isbns.find(self.layout.isbn(row))
            if own and filled.book and filled.book.isbn not in own:
                values["message"] = f"{filled.message} The added ISBN overrules {own[0]}.".strip()
        return {at: values.get(name) for name, at in self.block.places.items() if name not in kept}

    def _own_empty_cells(self, filled: FilledRow, row: Row) -> _Values:
        if not (self.into_empty and filled.book and filled.status == "found"):
            return {}
        record, layout = book_fields.cells(filled.book), self.layout
        record |= {column: record[name] for column, name in _FIELD_OF_COLUMN.items()}
        values = {column: record.get(name) for name, column in layout.columns.items()}
        year = layout.columns.get("year")
        if year is not None and values[year] and is_year_heading(cell(layout.header, year)):
            values[year] = filled.book.year
        for column in layout.isbn_columns:
            heading = cell(layout.header, column)
            takes_13_digits = is_isbn_heading(heading) and "10" not in heading
            values[column] = filled.book.isbn if takes_13_digits else None
        return {at: value for at, value in values.items() if value and not cell(row, at)}


def _find_block(rows: Iterable[Row], fields: Sequence[str]) -> Block | None:
    """Find the added columns by their headings or, in a sheet with no header, by the statuses."""
    top = list(islice(filter(any, rows), HEADER_ROWS))
    for index, row in enumerate(top):
        block = Block.find(row, ("status", "source", "message"), book_fields.FIELDS)
        if {block.values(other).get("status") for other in top[index + 1 :]} & _STATUSES:
            return block
    width = max(map(len, top), default=0)
    for start in range(1, width):
        block = Block({}).extended(("status", *fields, "source", "message"), start)
        has_statuses = cell(top[0], start) and {cell(row, start) for row in top} - {""} <= _STATUSES
        if has_statuses and start + len(fields) < width <= block.new.stop:
            return Block(block.places)
    return None
