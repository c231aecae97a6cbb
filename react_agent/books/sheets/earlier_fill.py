"""What a row of `fill`'s own output means, after its user may have corrected it."""

from collections.abc import Mapping
from typing import NamedTuple

from react_agent.books import isbn as isbns
from react_agent.books.book import FIELDS, Book, cells
from react_agent.books.lookup import BookSources
from react_agent.sheets.tables import inert

Cells = Mapping[str, str]  # These are a row's added cells, by field.


class EarlierFill(NamedTuple):
    isbn: str  # The ISBN that the row is now about.
    is_done: bool = False
    corrected: tuple[str, ...] = ()  # The fields that the user changed, which stay as they are.
    is_stale: bool = False  # The cells are those of some other book, and we cannot tell which.


def read_earlier_fill(old: Cells, own: str, book_sources: BookSources) -> EarlierFill:
    """Read a row's added cells. `own` is what the user's own ISBN column holds."""
    own_isbn, added = _valid(own), _valid(old.get("isbn", ""))
    filled = [name for name in FIELDS if old.get(name) and name != "isbn"]
    if not old["source"] or not (filled or added):
        # We wrote no record here, so all of it is the user's.
        is_typed = added or (old.get("isbn") and not own_isbn)
        isbn = old["isbn"] if is_typed else own
        return EarlierFill(isbn, old["status"] == "found" and not old["source"], tuple(filled))

    # A message names the ISBN of a mismatch, and the user's own one if theirs was overruled.
    named = isbns.find(old["message"])
    candidates = list(dict.fromkeys(filter(None, [added, *named, own_isbn])))
    records = _records(candidates, book_sources)
    written = min(records, key=lambda book: len(_differing(old, book)), default=None)
    corrected = _differing(old, written) if written else ()
    # Beside an added ISBN, one other value is more likely a correction than another book's.
    is_other_book = 2 * len(corrected) > len(filled) and (len(corrected) > 1 or not added)
    if written and is_other_book and written.isbn not in named:
        return EarlierFill(added or own, is_stale=True)
    was = written.isbn if written else added
    if added and added != was:
        isbn = added
    elif own_isbn and was and own_isbn != was and own_isbn not in named:
        isbn = own_isbn
    else:
        isbn = was if was and old["status"] == "found" else own
    is_done = old["status"] == "found" and (not was or _valid(isbn) == was)
    is_rounded = bool(old.get("isbn") and own_isbn and not added)
    # A cell that the record leaves empty may be from another source, or the user's.
    blank = (name for name in filled if written and cells(written).get(name) in (None, ""))
    is_users = _valid(isbn) == was or ";" not in old["source"]
    return EarlierFill(isbn, is_done and not is_rounded, (*corrected, *(blank if is_users else ())))


def _records(candidates: list[str], book_sources: BookSources) -> list[Book]:
    """Return every source's record in the catalogue, and look up the ISBNs that have none."""
    cached = [kept.book for kept in book_sources.catalogue.get(candidates).values()]
    unknown = set(candidates) - {book.isbn for book in cached}
    found = cached + [result.book for result in book_sources.lookup(unknown) if result.book]
    return sorted(found, key=lambda book: candidates.index(book.isbn))


def _differing(old: Cells, book: Book) -> tuple[str, ...]:
    ours = cells(book)
    filled = (n for n in FIELDS if n != "isbn" and old.get(n) and ours.get(n) not in (None, ""))
    spellings = {n: (str(ours[n]).casefold(), inert(ours[n]).casefold()) for n in filled}
    return tuple(name for name in spellings if old[name].casefold() not in spellings[name])


def _valid(text: str) -> str | None:
    return found if isinstance(found := isbns.checked(text), str) else None
