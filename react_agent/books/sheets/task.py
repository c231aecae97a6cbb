"""One row on its way through `fill`: what it needs, and what its lookup came to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from react_agent.books.book import Book
from react_agent.books.lookup import Lookup
from react_agent.books.sheets.by_title import Verdict
from react_agent.books.sheets.layout import Layout, is_isbn
from react_agent.books.sheets.row import ROW_FIELDS, BookRow
from react_agent.sheets.ref import Ref
from react_agent.sheets.tables import Row, cell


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

    @property
    def needs_search(self) -> bool:
        """Whether the row's book must be found by its title."""
        if not self.row.title:
            return False
        return not (self.row.has_isbn or self.is_settled)


class FilledRow(NamedTuple):
    task: Task
    status: str
    message: str
    book: Book | None


def read_row(layout: Layout, index: int, cells: Row) -> BookRow:
    """Pick out the cells that describe a row's book."""
    given = {name: cell(cells, layout.columns.get(name)) for name in ROW_FIELDS}
    row = BookRow(index, isbn=layout.isbn(cells), **given)
    if row.title == row.isbn and is_isbn(row.isbn):  # A plain list has both in one column.
        row.title = ""
    return row


def new_status(task: Task, result: Lookup, verdict: Verdict | None, gap: str) -> tuple[str, str]:
    """Return the status and the message of a row that is looked up anew.

    `verdict` is that of the search by title, if there was one. `gap` names the fields that an
    outage has left empty, if any.
    """
    if verdict and not verdict.isbn:
        return verdict.status, verdict.message
    book = result.book
    is_known_to_fit = verdict is not None or task.is_settled
    if book and not is_known_to_fit:
        cause = task.row.disagreement(book)
        if cause:
            return "mismatch", f"ISBN {book.isbn} is that of {book.full_title}: {cause}."
    if gap:
        return "unavailable", gap
    return result.status, result.message or ""
