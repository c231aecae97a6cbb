"""The rows that `fill` wrote before each row had a ref."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from react_agent.books import isbn as isbns
from react_agent.books.book import FIELDS, Book, cells
from react_agent.books.lookup import BookSources
from react_agent.books.sheets.by_title import find_book
from react_agent.books.sheets.row import BookRow
from react_agent.files.output import was_written_here
from react_agent.sheets.block import Block
from react_agent.sheets.ref import spelling
from react_agent.sheets.tables import HEADER_ROWS, Row, cell

_STATUSES = {"found", "not_found", "invalid", "unavailable", "ambiguous", "mismatch"}


def block_without_refs(rows: Iterable[Row], fields: Sequence[str]) -> Block | None:
    """Find the added columns by their headings or, in a sheet with no header, by the statuses."""
    filled = (row for row in rows if any(row))
    top = list(islice(filled, HEADER_ROWS))
    for index, row in enumerate(top):
        block = Block.from_headings(row, required=("status", "source", "message"), optional=FIELDS)
        statuses = {block.values(below).get("status") for below in top[index + 1 :]}
        if statuses & _STATUSES:
            return block

    width = max(map(len, top), default=0)
    for start in range(1, width):
        block = Block().extended(("status", *fields, "source", "message"), start)
        ends_the_rows = start + len(fields) < width <= block.new.stop
        if ends_the_rows and _holds_statuses(top, start):
            return Block(block.places)
    return None


def isbn_if_unchanged(
    row: BookRow, ours: Mapping[str, str], book_sources: BookSources, path: Path
) -> str | None:
    """Return the ISBN of a `found` row, which may be unknown and empty, or None to fill it afresh.

    Such a row does not say what it was made from. On the machine that filled it, the catalogue can
    tell whether its inputs have changed. Anywhere else, only its two ISBNs can.
    """
    own_isbns = isbns.find(row.isbn)
    added_isbns = isbns.find(ours.get("isbn", ""))
    own = own_isbns[0] if own_isbns else ""
    added = added_isbns[0] if added_isbns else ""
    if "overrules" in ours["message"] or not ours["source"]:  # A person has settled it.
        return added or own
    if own and added and added not in own_isbns:
        return None
    if not was_written_here(path):
        return added or own

    if own:
        isbn = added or own
    else:
        isbn = find_book(book_sources, row).isbn or added
    (result,) = book_sources.lookup([isbn])
    if not result.book:
        return isbn if result.status == "unavailable" else None
    if _mostly_differs(ours, result.book):
        return None
    return result.book.isbn


def _holds_statuses(rows: list[Row], column: int) -> bool:
    """Tell whether a column begins with a status, and holds nothing but statuses and blanks."""
    texts = {cell(row, column) for row in rows}
    texts.discard("")
    return bool(cell(rows[0], column)) and texts <= _STATUSES


def _mostly_differs(ours: Mapping[str, str], book: Book) -> bool:
    """Tell whether our cells and a record differ in most of the fields that both have."""
    record = cells(book)
    compared = [name for name in FIELDS if ours.get(name) and record.get(name)]
    differing = [name for name in compared if spelling(ours[name]) != spelling(record[name])]
    return 2 * len(differing) > len(compared)
