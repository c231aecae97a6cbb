"""Completing a user's own table of books. No cell of the user's columns is ever changed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from react_agent.books import book as book_fields
from react_agent.books import isbn as isbns
from react_agent.books.book import Book
from react_agent.books.lookup import BookSources
from react_agent.books.sheets.isbn_cell import is_rounded, typed_isbn
from react_agent.books.sheets.layout import find_layout, is_isbn, is_isbn_heading, is_year_heading
from react_agent.books.sheets.older_sheets import isbn_if_unchanged
from react_agent.books.sheets.row import ROW_FIELDS, BookRow, Verdict, find_book
from react_agent.sheets.block import Block
from react_agent.sheets.ref import REF, Ref, write_columns
from react_agent.sheets.results import ResultSheet, RowResult, with_columns
from react_agent.sheets.sheet import Sheet
from react_agent.sheets.tables import HEADER_ROWS, Row, cell, with_cells
from react_agent.support.errors import UsageError, warn
from react_agent.support.progress import Progress

_STATUSES = {"found", "not_found", "invalid", "unavailable", "ambiguous", "mismatch"}
# These are the names of our fields, where a sheet's own column has another.
_FIELD_OF_COLUMN = {"author": "authors", "year": "published"}


@dataclass(slots=True)
class Task:
    """A row to look up."""

    row: BookRow
    cells: Row
    inputs: str
    is_settled: bool = False  # Its ISBN is known to be its book's, so its title is not compared.
    is_retry: bool = False
    done: Ref | None = None  # The row has its result, and only needs `unfilled`.
    unfilled: Sequence[str] = ()


class FilledRow(NamedTuple):
    task: Task
    status: str
    message: str
    book: Book | None


@dataclass
class Filler:
    """One run of `fill`: it looks up the rows of a sheet that need it, and writes the result."""

    book_sources: BookSources
    path: Path
    sheet: Sheet
    fields: Sequence[str] = ()
    named: Mapping[str, str] = field(default_factory=dict)  # The user's names for columns.
    into_empty: bool = False
    retry: bool = False
    fresh: bool = False

    def __post_init__(self) -> None:
        added = self.fields or (() if self.into_empty else book_fields.USUAL_FIELDS)
        earlier = Block.from_refs(self.sheet.rows, "f") or _without_refs(self.sheet.rows, added)
        self._earlier = earlier
        own_rows = map(earlier.blanked, self.sheet.rows) if earlier else self.sheet.rows
        self.layout = find_layout(own_rows, str(self.path), self.named, needs_isbns=False)
        if not any(self._body()):
            raise UsageError(f"{self.path} lists no books.")
        names = ("status", *(self.fields if earlier else added), "source", "message")
        self.block = with_columns(earlier or Block(), names, self.sheet, self.layout.header_index)
        self._out: ResultSheet | None = None
        self.passed_over = 0
        for note in self.layout.notes:
            warn(note)

    def open_output(self, out: Path) -> None:
        if self.sheet.title and out.suffix.lower() not in (".xlsx", ".xlsm"):
            raise UsageError(f"{self.path} is a workbook, so --out must be one, to keep all of it.")
        self._out = ResultSheet(self.sheet, self.path, out, "f", is_result=bool(self._earlier))

    def columns_used(self) -> str:
        layout = self.layout
        used = [("ISBN", column) for column in layout.isbn_columns]
        used += [(name, layout.columns[name]) for name in ROW_FIELDS if name in layout.columns]
        headings = ((name, cell(layout.header, c) or f"column {c + 1}") for name, c in used)
        return ", ".join(f"{name}: {heading}" for name, heading in headings)

    def look_up_all(self, progress: Progress) -> list[FilledRow]:
        """Return every row's book, also of those that are done."""
        tasks = [task for index, cells in self._body() if (task := self._task(index, cells))]
        return list(self._look_up(tasks, progress))

    def write(self, progress: Progress) -> Counter[str]:
        """Write the filled sheet, and return the number of rows of each status."""
        assert self._out
        statuses = Counter[str]()
        results: dict[int, RowResult | None] = {}
        tasks = []
        for index, cells in self._body():
            task = self._task(index, cells)
            if not task:
                if self._earlier and cell(cells, self.block.places[REF]):
                    results[index] = None  # The row has lost its book.
            elif task.done and not (task.unfilled or self.into_empty):
                statuses[self._old_status(task)] += 1
            else:
                tasks.append(task)
        for filled in self._look_up(tasks, progress):
            statuses[filled.status] += 1
            if not (filled.task.is_retry and filled.status == "unavailable"):
                results[filled.task.row.index] = self._result(filled)
        self._out.write(self.block, self.layout.header_index, results)
        return statuses

    def _body(self) -> Iterator[tuple[int, Row]]:
        rows = islice(enumerate(self.sheet.rows), self.layout.first_row, None)
        return ((index, row) for index, row in rows if any(row))

    def _book_row(self, index: int, cells: Row) -> BookRow:
        given = {name: cell(cells, self.layout.columns.get(name)) for name in ROW_FIELDS}
        row = BookRow(index, self.layout.isbn(cells), **given)
        if row.title == row.isbn and is_isbn(row.isbn):  # A plain list has both in one column.
            row.title = ""
        return row

    def _task(self, index: int, cells: Row) -> Task | None:
        """Decide what a row needs. Return None for one that is no book."""
        row = self._book_row(index, cells)
        ours = self.block.values(cells) if self._earlier else {}
        ref = Ref.read(ours.get(REF, ""), "f")
        if ref and ref.isbn and is_rounded(row.isbn):
            row.isbn = ref.isbn if replace(row, isbn=ref.isbn).digest == ref.inputs else row.isbn
        task = Task(row, cells, row.digest)
        ref = ref or self._ref_of_an_older_row(task, ours)
        fits = ref is not None and ref.inputs == task.inputs
        typed = typed_isbn(ours, ref)
        own = self.block.blanked(cells) if self._earlier and not fits else cells
        if not (fits or typed) and (not any(own) or row.is_no_book(own)):
            self.passed_over += any(own)
            return None
        if typed and not self.fresh:
            row.isbn = typed
            task.is_settled = True
        elif not (ref and fits) or self.fresh or ours["status"] in ("", "unavailable"):
            row.isbn = self._one_isbn(row.isbn)
        elif self.retry and ours["status"] != "found":
            task.is_retry = True
        else:
            row.isbn = ref.isbn
            task.is_settled = True
            task.done = ref
            task.unfilled = self.block.unfilled(ref)
            if is_rounded(ours.get("isbn", "")):
                task.unfilled = [*task.unfilled, "isbn"]
        return task

    def _ref_of_an_older_row(self, task: Task, ours: Mapping[str, str]) -> Ref | None:
        """Make a ref for a `found` row of a sheet from before refs, so that it stays as it is."""
        earlier = self._earlier
        if not earlier or REF in earlier.places or ours["status"] != "found":
            return None
        isbn = isbn_if_unchanged(task.row, ours, self.book_sources, self.path)
        if isbn is None:
            return None
        columns = write_columns(self.block.columns(pending=[REF]))
        return Ref("f", columns, isbn, run="", inputs=task.inputs, cells="")

    def _one_isbn(self, text: str) -> str:
        """Of a print and an e-book ISBN in one cell, return the first that has a record."""
        if len(text) < 20 or len(listed := isbns.find(text)) < 2:
            return text
        known = (result.input for result in self.book_sources.lookup(listed) if result.book)
        return next(known, listed[0])

    def _old_status(self, task: Task) -> str:
        return self.block.values(task.cells)["status"]

    def _look_up(self, tasks: Sequence[Task], progress: Progress) -> Iterator[FilledRow]:
        by_title = [t.row for t in tasks if t.row.title and not (t.row.has_isbn or t.is_settled)]
        total = len(by_title) + len(tasks)
        verdicts: dict[int, Verdict] = {}
        for done, row in enumerate(by_title):
            progress(done, total)
            verdicts[row.index] = find_book(self.book_sources, row)
            row.isbn = verdicts[row.index].isbn
        wanted = book_fields.attributes_for(self._named_fields(tasks))
        # A row that only gets its ref needs no record.
        asked = ("" if self._needs_no_record(task) else task.row.isbn for task in tasks)
        results = self.book_sources.complete(
            asked, wanted, lambda done: progress(len(by_title) + done, total)
        )
        for task, (result, gathered) in zip(tasks, results, strict=True):
            status = str(result.status)
            message = result.message or ""
            book = result.book
            verdict = verdicts.get(task.row.index)
            gap = book and gathered.gap_in(wanted, book)
            if task.done:
                is_out = gap or status == "unavailable"
                status = "unavailable" if is_out else self._old_status(task)
            elif verdict and not verdict.isbn:
                status, message, _ = verdict
            elif (
                book and not (verdict or task.is_settled) and (cause := task.row.disagreement(book))
            ):
                status = "mismatch"
                message = f"ISBN {book.isbn} is that of {book.full_title}: {cause}."
            elif gap:
                status = "unavailable"
                message = gap
            yield FilledRow(task, status, message or (book.further_credits if book else ""), book)

    def _named_fields(self, tasks: Sequence[Task]) -> set[str]:
        """Return the fields that --fields has named, in this run or in an earlier one."""
        columns = set(book_fields.FIELDS) & set(self.block.places)
        if not columns >= set(book_fields.USUAL_FIELDS):
            return columns
        return {*self.fields, *(columns & {name for task in tasks for name in task.unfilled})}

    def _needs_no_record(self, task: Task) -> bool:
        wants_records = self.into_empty or not self._out
        return bool(task.done) and not wants_records and set(task.unfilled) <= {REF, "isbn"}

    def _result(self, filled: FilledRow) -> RowResult:
        task = filled.task
        record = book_fields.cells(filled.book) | {
            "status": filled.status,
            "message": filled.message,
        }
        has_outage = filled.status == "unavailable"
        own_cells = self._own_empty_cells(filled)
        inputs = task.inputs
        if own_cells:  # Next time, these are among the row's inputs.
            after = [str(value or "") for value in with_cells(task.cells, own_cells)]
            inputs = self._book_row(task.row.index, after).digest
        if task.done:
            record["isbn"] = task.done.isbn
            values = {name: record.get(name) for name in task.unfilled if name != REF}
            if filled.book and filled.book.also_from:
                values["source"] = filled.book.sources
            pending = [name for name, value in values.items() if has_outage and value is None]
            return RowResult(values, inputs, task.done.isbn, pending=pending, own_cells=own_cells)
        isbn = filled.book.isbn if filled.book else ""
        if task.is_settled and filled.status != "found":
            record["isbn"] = task.row.isbn
            isbn = ""  # The typed one then differs from the ref's, and is tried again.
        values = {name: record.get(name) for name in self.block.places if name != REF}
        return RowResult(values, inputs, isbn, has_outage=has_outage, own_cells=own_cells)

    def _own_empty_cells(self, filled: FilledRow) -> dict[int, object]:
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
        return {at: new for at, new in values.items() if new and not cell(filled.task.cells, at)}


def _without_refs(rows: Iterable[Row], fields: Sequence[str]) -> Block | None:
    """Find the added columns by their headings or, in a sheet with no header, by the statuses."""
    top = list(islice(filter(any, rows), HEADER_ROWS))
    for index, row in enumerate(top):
        block = Block.from_headings(row, ("status", "source", "message"), book_fields.FIELDS)
        if {block.values(other).get("status") for other in top[index + 1 :]} & _STATUSES:
            return block
    width = max(map(len, top), default=0)
    for start in range(1, width):
        block = Block().extended(("status", *fields, "source", "message"), start)
        has_statuses = cell(top[0], start) and {cell(row, start) for row in top} - {""} <= _STATUSES
        if has_statuses and start + len(fields) < width <= block.new.stop:
            return Block(block.places)
    return None
