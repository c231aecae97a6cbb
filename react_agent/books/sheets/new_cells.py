"""The cells that `fill` writes for a row once it has been looked up."""

from react_agent.books import book as book_fields
from react_agent.books.book import Book
from react_agent.books.sheets.headings import is_isbn_heading, is_year_heading
from react_agent.books.sheets.layout import Layout
from react_agent.books.sheets.task import FilledRow, read_row
from react_agent.sheets.block import Block
from react_agent.sheets.ref import REF
from react_agent.sheets.results import RowResult
from react_agent.sheets.tables import Row, cell, with_cells

# Our name for a field, where a layout has another for its column.
_FIELD_OF_COLUMN = {"author": "authors", "year": "published"}


def row_result(filled: FilledRow, layout: Layout, block: Block, *, into_empty: bool) -> RowResult:
    """Return what goes into our columns and, with `into_empty`, into the user's empty cells."""
    task = filled.task
    record = book_fields.cells(filled.book)
    record["status"] = filled.status
    record["message"] = filled.message
    has_outage = filled.status == "unavailable"

    own_cells = {}
    if into_empty and filled.book and filled.status == "found":
        own_cells = _for_empty_cells(filled.book, task.cells, layout)
    inputs = task.inputs
    if own_cells:  # Next time, these are among the row's inputs.
        after = [str(value or "") for value in with_cells(task.cells, own_cells)]
        inputs = read_row(layout, task.row.index, after).digest

    if task.done:
        record["isbn"] = task.done.isbn
        values = {name: record.get(name) for name in task.unfilled if name != REF}
        if filled.book and filled.book.also_from:
            values["source"] = filled.book.sources
        pending = []
        if has_outage:
            pending = [name for name, value in values.items() if value is None]
        return RowResult(values, inputs, task.done.isbn, pending=pending, own_cells=own_cells)

    isbn = filled.book.isbn if filled.book else ""
    if task.is_settled and filled.status != "found":
        record["isbn"] = task.row.isbn
        isbn = ""  # The typed one then differs from the ref's, and is tried again.
    values = {name: record.get(name) for name in block.places if name != REF}
    return RowResult(values, inputs, isbn, has_outage=has_outage, own_cells=own_cells)


def _for_empty_cells(book: Book, cells: Row, layout: Layout) -> dict[int, object]:
    """Return the book's value for each of the user's cells that is empty, by column."""
    record = book_fields.cells(book)
    values = {}
    for name, column in layout.columns.items():
        values[column] = record.get(_FIELD_OF_COLUMN.get(name, name))

    year_column = layout.columns.get("year")
    if year_column is not None and values[year_column]:
        heading = cell(layout.header, year_column)
        if is_year_heading(heading):
            values[year_column] = book.year
    for column in layout.isbn_columns:
        heading = cell(layout.header, column)
        takes_13_digits = is_isbn_heading(heading) and "10" not in heading
        values[column] = book.isbn if takes_13_digits else None

    known = {column: value for column, value in values.items() if value}
    return {column: value for column, value in known.items() if not cell(cells, column)}
