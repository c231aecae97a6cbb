"""A batch's answers as columns of the sheet that its questions came from."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from react_agent.batch.jobs import run_id
from react_agent.batch.journal import Journal
from react_agent.batch.questions import QuestionFile
from react_agent.core.output import OutputType
from react_agent.core.run import Run
from react_agent.sheets.block import Block
from react_agent.sheets.ref import REF, Ref, digest_of_inputs
from react_agent.sheets.results import BookOfRow, ResultSheet, RowResult, with_columns
from react_agent.sheets.tables import cell, inert
from react_agent.support.text import to_json

_ALWAYS = ("answer", "status", "grounded")
_COLUMNS = (*_ALWAYS, "unsupported", "outage", "error")


class BookColumns(Protocol):
    """The columns that are copied from a book's record."""

    names: Collection[str]

    def of_runs(self, runs: Iterable[Run]) -> list[BookOfRow]: ...

    def of_isbns(self, isbns: Sequence[str]) -> list[BookOfRow]: ...

    def typed_isbn(self, ours: Mapping[str, str], ref: Ref | None) -> str | None: ...

    def spoilt(self, ours: Mapping[str, str]) -> list[str]:
        """Return the columns whose values are to be written again, though the row is done."""


class DoneRow(NamedTuple):
    """A row whose question is still the one that its result was made from."""

    ref: Ref
    cells: Mapping[str, str]
    typed_isbn: str | None


def find_answers(file: QuestionFile, further: Sequence[str]) -> Block:
    """Return the columns that an earlier batch has added, among which `further` ones may be."""
    by_refs = Block.from_refs(file.rows, "b")
    return by_refs or Block.from_headings(file.header, _ALWAYS, (*_COLUMNS, *further))


def output_columns(wanted: OutputType | None, taken: Collection[str]) -> dict[str, str | None]:
    """Return a heading for each property of a typed result. Any other type gets one column."""
    if not wanted:
        return {}
    ours = {*_COLUMNS, REF, *taken}
    names = wanted.schema.get("properties", ())
    return {f"output_{name}" if name in ours else name: name for name in names} or {"output": None}


class AnswerSheet:
    """The sheet that a batch writes. Making one refuses at once if it could not be written."""

    def __init__(
        self,
        file: QuestionFile,
        found: Block,
        out: Path,
        *,
        typed: Mapping[str, str | None],
        books: BookColumns,
    ) -> None:
        self.is_result = bool(found.places)
        self.is_from_before_refs = self.is_result and REF not in found.places
        self.typed = typed
        self.block = with_columns(
            found, (*_COLUMNS, *typed, *books.names), file.sheet, file.header_index
        )
        self.done: dict[int, DoneRow] = {}  # By the index of the row.
        self.run_ids: set[str] = set()  # Of every ref, be its row done or not.
        self.statuses = Counter[str]()  # These two count the rows as they were written.
        self.matches = Counter[str]()
        self._file = file
        self._books = books
        self._results = ResultSheet(file.sheet, file.path, out, "b", is_result=self.is_result)
        for index in range(file.header_index + 1, len(file.rows)):
            if ref := Ref.read(self.cells_of(index)[REF], "b"):
                self.take_as_done(index, ref)

    def cells_of(self, index: int) -> dict[str, str]:
        return self.block.values(self._file.rows[index])

    def digest_of(self, index: int) -> str:
        return digest_of_inputs([cell(self._file.rows[index], self._file.column)])

    def take_as_done(self, index: int, ref: Ref) -> None:
        """Leave the row alone, if the ref fits its question."""
        self.run_ids.add(ref.run)
        if ref.inputs == self.digest_of(index):
            ours = self.cells_of(index)
            self.done[index] = DoneRow(ref, ours, self._books.typed_isbn(ours, ref))

    def write(self, keys: Mapping[int, str], journal: Journal) -> None:
        """Write each new run into its row, and complete the rows that are done."""
        renewed = {
            index: key
            for index, key in keys.items()
            if index not in self.done or not journal.entries[key].is_in_a_sheet
        }
        results: dict[int, RowResult | None] = {}
        books = self._books.of_runs(map(journal.read, renewed.values()))
        for (index, key), book in zip(renewed.items(), books, strict=True):
            results[index] = self._afresh(index, journal.read(key), book)
        results |= self._completed(self.done.keys() - renewed.keys(), keys, journal)
        self._settle(results)
        for index in range(self._file.header_index + 1, len(self._file.rows)):
            ours = self.cells_of(index)
            if result := results.get(index):
                self._count(ours | dict(result.values))
            elif index in self.done:
                self._count(ours)
            elif ours[REF] or ours["status"]:
                results[index] = None  # A row that has lost its question loses its answer too.
        self._results.write(self.block, self._file.header_index, results, self._guarded_cells())

    def _afresh(self, index: int, run: Run, book: BookOfRow) -> RowResult:
        cells = {**book.cells, **_output_cells(run, self.typed), **_answer_cells(run)}
        return RowResult(
            {name: cells.get(name) for name in self.block.places if name != REF},
            inputs=self.digest_of(index),
            isbn=book.isbn,
            run=run_id(str(run.key)),
            has_outage=run.outage,
            has_written=run.has_written,
            pending=book.pending,
        )

    def _completed(
        self, indexes: Collection[int], keys: Mapping[int, str], journal: Journal
    ) -> dict[int, RowResult | None]:
        """Give done rows the columns that they lack, and change none of their other cells."""
        lacking = {}
        for index in indexes:
            row = self.done[index]
            if names := [*self.block.unfilled(row.ref), *self._books.spoilt(row.cells)]:
                lacking[index] = names
        runs = {index: journal.read(keys[index]) for index in lacking if index in keys}
        wants_a_book = [index for index in lacking if set(lacking[index]) - {REF, *_COLUMNS}]
        # A row that a person has settled is about another book than its run.
        by_run = [
            i for i in wants_a_book if i in runs and _isbn_of(runs[i]) == self.done[i].ref.isbn
        ]
        by_isbn = [i for i in set(wants_a_book) - set(by_run) if self.done[i].ref.isbn]
        books = dict(zip(by_run, self._books.of_runs(map(runs.__getitem__, by_run)), strict=True))
        isbns = [self.done[index].ref.isbn for index in by_isbn]
        books |= dict(zip(by_isbn, self._books.of_isbns(isbns), strict=True))

        results: dict[int, RowResult | None] = {}
        for index, names in lacking.items():
            book = books.get(index, BookOfRow({}))
            cells = {**book.cells, **(_answer_cells(runs[index]) if index in runs else {})}
            values = {name: cells.get(name) for name in names if name != REF}
            # A typed result takes a new run, which this row has not had.
            pending = [name for name in names if name in book.pending or name in self.typed]
            results[index] = self._with_the_same_run(index, values, pending)
        return results

    def _with_the_same_run(
        self, index: int, values: Mapping[str, object], pending: Collection[str] = ()
    ) -> RowResult:
        ref = self.done[index].ref
        return RowResult(
            values, ref.inputs, ref.isbn, ref.run, ref.has_outage, ref.has_written, pending
        )

    def _settle(self, results: dict[int, RowResult | None]) -> None:
        """Fill the book's cells of each row into which a person has typed an ISBN."""
        typed = {index: row.typed_isbn for index, row in self.done.items()}
        for index in results.keys() - typed.keys():
            ours = self.cells_of(index)
            typed[index] = self._books.typed_isbn(ours, Ref.read(ours[REF], "b"))
        isbns = {index: isbn for index, isbn in typed.items() if isbn}
        names = [name for name in self.block.places if name in self._books.names]
        for index, book in zip(isbns, self._books.of_isbns(list(isbns.values())), strict=True):
            result = results.get(index) or self._with_the_same_run(index, {})
            result.values = {**result.values, **{name: book.cells.get(name) for name in names}}
            result.isbn = book.isbn
            result.pending = book.pending
            results[index] = result

    def _count(self, ours: Mapping[str, object]) -> None:
        self.statuses[str(ours["status"])] += 1
        if ours.get("match"):
            self.matches[str(ours["match"])] += 1

    def _guarded_cells(self) -> dict[int, dict[int, object]]:
        """Return the cells to write again, since a question from a stranger may be a formula."""
        if self._file.sheet.title or self.is_result:
            return {}
        return {
            index: {column: text for column, text in enumerate(row) if inert(text) != text}
            for index, row in enumerate(self._file.rows)
        }


def _isbn_of(run: Run) -> str:
    return run.book.isbn if run.book else ""


def _answer_cells(run: Run) -> dict[str, object]:
    unsupported = to_json(run.unsupported) if run.unsupported else None
    cells = {name: getattr(run, name) for name in _COLUMNS}
    return cells | {"status": str(run.status), "unsupported": unsupported}


def _output_cells(run: Run, columns: Mapping[str, str | None]) -> dict[str, object]:
    cells = {}
    for heading, name in columns.items():
        value = run.output.get(name) if name and isinstance(run.output, dict) else run.output
        cells[heading] = to_json(value) if isinstance(value, dict | list) else value
    return cells
