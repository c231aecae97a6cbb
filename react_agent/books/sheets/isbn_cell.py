"""What has happened to our `isbn` cell since we wrote it."""

from collections.abc import Mapping

from react_agent.books import isbn as isbns
from react_agent.sheets.ref import Ref


def typed_isbn(ours: Mapping[str, str], ref: Ref | None) -> str | None:
    """Return the ISBN with which a person has settled the row, if they have.

    Without a ref, it must be all that our cells hold, or it may have been pasted with them.
    """
    text = ours.get("isbn", "")
    if not text:
        return None
    if ref and text == ref.isbn:
        return None
    has_other_cells = any(value for name, value in ours.items() if name != "isbn")
    if not ref and has_other_cells:
        return None
    isbn = isbns.checked(text)
    if not isinstance(isbn, str):
        return None
    if ref and isbn == ref.isbn:
        return None
    return isbn


def is_rounded(text: str) -> bool:
    """Tell whether a spreadsheet has made an ISBN into something like 9.784E+12."""
    if "E" not in text.upper():
        return False
    result = isbns.checked(text)
    return isinstance(result, isbns.InvalidIsbn) and result.cause == "rounded"
