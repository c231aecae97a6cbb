"""Completing a user's own table of books. No cell of the user's columns is ever changed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from react_agent.books import book as book_fields
from react_agent.books import isbn as isbns
from react_agent.books.lookup import BookSources, Lookup
from react_agent.books.sheets.by_title import Verdict, find_book
from react_agent.books.sheets.isbn_cell import is_rounded, typed_isbn
from react_agent.books.sheets.layout import find_layout
from react_agent.books.sheets.new_cells import row_result
from react_agent.books.sheets.older_sheets import block_without_refs, isbn_if_unchanged
from react_agent.books.sheets.row import ROW_FIELDS
from react_agent.books.sheets.task import FilledRow, Task, new_status, read_row
from react_agent.sheets.block import Block
from react_agent.sheets.ref import REF, Ref, write_columns
from react_agent.sheets.results import ResultSheet, RowResult, with_columns
from react_agent.sheets.sheet import Sheet
from react_agent.sheets.tables import Row, cell
from react_agent.support.errors import UsageError, warn
from react_agent.support.progress import Progress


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
        added = self.fields
        if not added and not self.into_empty:
            added = book_fields.USUAL_FIELDS
        rows = self.sheet.rows
        earlier = Block.from_refs(rows, "f") or block_without_refs(rows, added)
        self._earlier = earlier
        own_rows = map(earlier.blanked, rows) if earlier else rows
        self.layout = find_layout(own_rows, str(self.path), self.named, needs_isbns=False)
        if not any(self._body()):
            raise UsageError(f"{self.path} lists no books.")

        if earlier:  # A sheet that has our columns gets only those that --fields names.
            added = self.fields
        names = ("status", *added, "source", "message")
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
        """Say which of the sheet's columns is read as which field."""
        layout = self.layout
        used = [("ISBN", column) for column in layout.isbn_columns]
        used += [(name, layout.columns[name]) for name in ROW_FIELDS if name in layout.columns]
        descriptions = []
        for name, column in used:
            heading = cell(layout.header, column) or f"column {column + 1}"
            descriptions.append(f"{name}: {heading}")
        return ", ".join(descriptions)

    def look_up_all(self, progress: Progress) -> list[FilledRow]:
        """Return every row's book, also of those that are done."""
        tasks = []
        for index, cells in self._body():
            if task := self._task(index, cells):
                tasks.append(task)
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
            if filled.task.is_retry and filled.status == "unavailable":
                continue  # The earlier result says more than an outage does.
            result = row_result(filled, self.layout, self.block, into_empty=self.into_empty)
            results[filled.task.row.index] = result
        self._out.write(self.block, self.layout.header_index, results)
        return statuses

    def _body(self) -> Iterator[tuple[int, Row]]:
        rows = islice(enumerate(self.sheet.rows), self.layout.first_row, None)
        return ((index, row) for index, row in rows if any(row))

    def _task(self, index: int, cells: Row) -> Task | None:
        """Decide what a row needs. Return None for one that is no book."""
        row = read_row(self.layout, index, cells)
        ours = self.block.values(cells) if self._earlier else {}
        ref = Ref.read(ours.get(REF, ""), "f")
        if ref and ref.isbn and is_rounded(row.isbn):
            restored = replace(row, isbn=ref.isbn)
            if restored.digest == ref.inputs:
                row.isbn = ref.isbn
        task = Task(row, cells, inputs=row.digest)
        ref = ref or self._ref_of_an_older_row(task, ours)
        typed = typed_isbn(ours, ref)
        if ref and ref.inputs != task.inputs:
            ref = None  # The row has changed since its result was made.

        if not (ref or typed):
            own_cells = self.block.blanked(cells) if self._earlier else cells
            if not any(own_cells):
                return None
            if row.is_no_book(own_cells):
                self.passed_over += 1
                return None
        self._plan(task, ours, ref, typed)
        return task

    def _plan(
        self, task: Task, ours: Mapping[str, str], ref: Ref | None, typed: str | None
    ) -> None:
        """Set the task to take a typed ISBN, start afresh, retry, or keep the result of `ref`."""
        row = task.row
        if typed and not self.fresh:
            row.isbn = typed
            task.is_settled = True
        elif not ref or self.fresh or ours["status"] in ("", "unavailable"):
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

    def _ref_of_an_older_row(self, task: Task, ours: Mapping[str, str]) -> Ref | None:
        """Make a ref for a `found` row of a sheet from before refs, so that it stays as it is."""
        earlier = self._earlier
        if not earlier or REF in earlier.places or ours["status"] != "found":
            return None
        isbn = isbn_if_unchanged(task.row, ours, self.book_sources, self.path)
        if isbn is None:
            return None
        columns = write_columns(self.block.columns(pending=[REF]))
        return Ref(kind="f", columns=columns, isbn=isbn, run="", inputs=task.inputs, cells="")

    def _one_isbn(self, text: str) -> str:
        """Of a print and an e-book ISBN in one cell, return the first that has a record."""
        if len(text) < 20:
            return text
        listed = isbns.find(text)
        if len(listed) < 2:
            return text
        for result in self.book_sources.lookup(listed):
            if result.book:
                return result.input
        return listed[0]

    def _old_status(self, task: Task) -> str:
        return self.block.values(task.cells)["status"]

    def _look_up(self, tasks: Sequence[Task], progress: Progress) -> Iterator[FilledRow]:
        """Find the ISBN of each row that has only a title, and then look up every row's ISBN."""
        by_title = [task.row for task in tasks if task.needs_search]
        total = len(by_title) + len(tasks)
        verdicts: dict[int, Verdict] = {}
        for done, row in enumerate(by_title):
            progress(done, total)
            verdict = find_book(self.book_sources, row)
            verdicts[row.index] = verdict
            row.isbn = verdict.isbn

        def report_lookups(done: int) -> None:
            progress(len(by_title) + done, total)

        wanted = book_fields.attributes_for(self._named_fields(tasks))
        asked = (self._isbn_to_look_up(task) for task in tasks)
        results = self.book_sources.complete(asked, wanted, report_lookups)
        for task, (result, gathered) in zip(tasks, results, strict=True):
            gap = gathered.gap_in(wanted, result.book) if result.book else ""
            yield self._filled_row(task, result, verdicts.get(task.row.index), gap)

    def _filled_row(
        self, task: Task, result: Lookup, verdict: Verdict | None, gap: str
    ) -> FilledRow:
        if task.done:
            has_outage = gap or result.status == "unavailable"
            status = "unavailable" if has_outage else self._old_status(task)
            message = result.message or ""
        else:
            status, message = new_status(task, result, verdict, gap)
        if not message and result.book:
            message = result.book.further_credits
        return FilledRow(task, status, message, result.book)

    def _named_fields(self, tasks: Sequence[Task]) -> set[str]:
        """Return the fields that --fields has named, in this run or in an earlier one."""
        columns = set(book_fields.FIELDS) & set(self.block.places)
        if not columns.issuperset(book_fields.USUAL_FIELDS):
            return columns
        named = set(self.fields)
        for task in tasks:
            named |= columns.intersection(task.unfilled)
        return named

    def _isbn_to_look_up(self, task: Task) -> str:
        """Return the row's ISBN, or an empty text for a row that needs no record."""
        wants_records = self.into_empty or not self._out
        only_gets_its_ref = task.done and set(task.unfilled) <= {REF, "isbn"}
        if only_gets_its_ref and not wants_records:
            return ""
        return task.row.isbn
