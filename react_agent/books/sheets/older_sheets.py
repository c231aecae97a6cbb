"""The rows that `fill` wrote before each row had a ref."""

from collections.abc import Mapping
from pathlib import Path

from react_agent.books import isbn as isbns
from react_agent.books.book import FIELDS, cells
from react_agent.books.lookup import BookSources
from react_agent.books.sheets.row import BookRow, find_book
from react_agent.files.output import was_written_here
from react_agent.sheets.ref import spelling


def isbn_if_unchanged(
    row: BookRow, ours: Mapping[str, str], book_sources: BookSources, path: Path
) -> str | None:
    """Return the ISBN of a `found` row, which may be unknown and empty, or None to fill it afresh.

    Such a row does not say what it was made from. On the machine that filled it, the catalogue can
    tell whether its inputs have changed. Anywhere else, only its two ISBNs can.
    """
    own = next(iter(isbns.find(row.isbn)), "")
    added = next(iter(isbns.find(ours.get("isbn", ""))), "")
    if "overrules" in ours["message"] or not ours["source"]:  # A person has settled it.
        return added or own
    if own and added and added not in isbns.find(row.isbn):
        return None
    if not was_written_here(path):
        return added or own
    isbn = added if own and added else own or find_book(book_sources, row).isbn
    (result,) = book_sources.lookup([isbn or added])
    if not result.book:
        return None if result.status != "unavailable" else isbn or added
    record = cells(result.book)
    compared = [name for name in FIELDS if ours.get(name) and record.get(name)]
    differing = [name for name in compared if spelling(ours[name]) != spelling(record[name])]
    return None if 2 * len(differing) > len(compared) else result.book.isbn
