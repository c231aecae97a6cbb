"""A batch's answers as columns of the sheet that its questions came from."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from react_agent.batch import columns
from react_agent.batch.jobs import run_id
from react_agent.batch.journal import Journal
from react_agent.batch.questions import QuestionFile
from react_agent.core.run import Run
from react_agent.sheets.block import Block
from react_agent.sheets.ref import REF, Ref, digest_of_inputs
from react_agent.sheets.results import BookOfRow, ResultSheet, RowResult, with_columns
from react_agent.sheets.tables import cell, inert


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
        names = (*columns.ANSWER_COLUMNS, *typed, *books.names)
        self.block = with_columns(found, names, file.sheet, file.header_index)
        self.done: dict[int, DoneRow] = {}  # By the index of the row.
        self.run_ids: set[str] = set()  # Of every ref, whether its row is done or not.
        self.statuses = Counter[str]()  # These two count the rows as they were written.
        self.matches = Counter[str]()
        self._file = file
        self._books = books
        self._results = ResultSheet(file.sheet, file.path, out, kind="b", is_result=self.is_result)
        for index in self._body_indexes():
            ours = self.cells_of(index)
            if ref := Ref.read(ours[REF], kind="b"):
                self.take_as_done(index, ref)

    def cells_of(self, index: int) -> dict[str, str]:
        """Return the row's cells in our columns, by name."""
        return self.block.values(self._file.rows[index])

    def digest_of(self, index: int) -> str:
        """Return the digest of the row's question."""
        question = cell(self._file.rows[index], self._file.column)
        return digest_of_inputs([question])

    def take_as_done(self, index: int, ref: Ref) -> None:
        """Leave the row alone, if the ref fits its question."""
        self.run_ids.add(ref.run)
        if ref.inputs == self.digest_of(index):
            ours = self.cells_of(index)
            typed_isbn = self._books.typed_isbn(ours, ref)
            self.done[index] = DoneRow(ref, ours, typed_isbn)

    def write(self, keys: Mapping[int, str], journal: Journal) -> None:
        """Write each new run into its row, and complete the rows that are done."""
        renewed = {}
        for index, key in keys.items():
            if index not in self.done or not journal.entries[key].is_in_a_sheet:
                renewed[index] = key
        results: dict[int, RowResult | None] = {}
        books = self._books.of_runs(journal.read(key) for key in renewed.values())
        for index, book in zip(renewed, books, strict=True):
            run = journal.read(renewed[index])
            results[index] = self._new_result(index, run, book)
        kept = self.done.keys() - renewed.keys()
        results |= self._completed(kept, keys, journal)
        self._settle(results)
        for index in self._body_indexes():
            ours = self.cells_of(index)
            if result := results.get(index):
                self._count(ours | dict(result.values))
            elif index in self.done:
                self._count(ours)
            elif ours[REF] or ours["status"]:
                results[index] = None  # A row that has lost its question loses its answer too.
        self._results.write(self.block, self._file.header_index, results, self._guarded_cells())

    def _body_indexes(self) -> range:
        return range(self._file.header_index + 1, len(self._file.rows))

    def _new_result(self, index: int, run: Run, book: BookOfRow) -> RowResult:
        cells = {
            **book.cells,
            **columns.output_cells(run, self.typed),
            **columns.answer_cells(run),
        }
        values = {name: cells.get(name) for name in self.block.places if name != REF}
        return RowResult(
            values,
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
            unfilled = self.block.unfilled(row.ref)
            spoilt = self._books.spoilt(row.cells)
            if unfilled or spoilt:
                lacking[index] = [*unfilled, *spoilt]
        runs = {index: journal.read(keys[index]) for index in lacking if index in keys}
        books = self._books_of_done_rows(lacking, runs)

        results: dict[int, RowResult | None] = {}
        for index, names in lacking.items():
            book = books.get(index, BookOfRow({}))
            cells = dict(book.cells)
            if index in runs:
                cells |= columns.answer_cells(runs[index])
            values = {name: cells.get(name) for name in names if name != REF}
            # A typed result takes a new run, which this row has not had.
            still_to_fill = {*book.pending, *self.typed}
            pending = [name for name in names if name in still_to_fill]
            results[index] = self._with_the_same_run(index, values, pending)
        return results

    def _books_of_done_rows(
        self, lacking: Mapping[int, list[str]], runs: Mapping[int, Run]
    ) -> dict[int, BookOfRow]:
        """Return the book of each row that lacks a book's column, from its run or its ISBN."""
        bookless_columns = {REF, *columns.ANSWER_COLUMNS}
        wants_a_book = []
        for index, names in lacking.items():
            if not bookless_columns.issuperset(names):
                wants_a_book.append(index)
        by_run = {}
        for index in wants_a_book:
            run = runs.get(index)
            row_isbn = self.done[index].ref.isbn
            # A row that a person has settled is about another book than its run.
            if run is not None and _isbn_of(run) == row_isbn:
                by_run[index] = run
        by_isbn = {}
        for index in set(wants_a_book) - set(by_run):
            if isbn := self.done[index].ref.isbn:
                by_isbn[index] = isbn
        books_of_runs = self._books.of_runs(by_run.values())
        books = dict(zip(by_run, books_of_runs, strict=True))
        return books | self._look_up(by_isbn)

    def _look_up(self, isbns: Mapping[int, str]) -> dict[int, BookOfRow]:
        """Return the book of each row's ISBN, by the index of the row."""
        books = self._books.of_isbns(list(isbns.values()))
        return dict(zip(isbns, books, strict=True))

    def _with_the_same_run(
        self, index: int, values: Mapping[str, object], pending: Collection[str] = ()
    ) -> RowResult:
        ref = self.done[index].ref
        return RowResult(
            values,
            inputs=ref.inputs,
            isbn=ref.isbn,
            run=ref.run,
            has_outage=ref.has_outage,
            has_written=ref.has_written,
            pending=pending,
        )

    def _settle(self, results: dict[int, RowResult | None]) -> None:
        """Fill the book's cells of each row into which a person has typed an ISBN."""
        typed = {index: row.typed_isbn for index, row in self.done.items()}
        for index in results.keys() - typed.keys():
            ours = self.cells_of(index)
            ref = Ref.read(ours[REF], kind="b")
            typed[index] = self._books.typed_isbn(ours, ref)
        isbns = {index: isbn for index, isbn in typed.items() if isbn}
        names = [name for name in self.block.places if name in self._books.names]
        for index, book in self._look_up(isbns).items():
            result = results.get(index) or self._with_the_same_run(index, {})
            book_cells = {name: book.cells.get(name) for name in names}
            result.values = {**result.values, **book_cells}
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
        guarded: dict[int, dict[int, object]] = {}
        for index, row in enumerate(self._file.rows):
            guarded[index] = {}
            for column, text in enumerate(row):
                if inert(text) != text:
                    guarded[index][column] = text
        return guarded


def _isbn_of(run: Run) -> str:
    return run.book.isbn if run.book else ""
