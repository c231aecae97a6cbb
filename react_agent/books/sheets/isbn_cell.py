"""What has happened to our `isbn` cell since we wrote it."""

from collections.abc import Mapping

from react_agent.books import isbn as isbns
from react_agent.sheets.ref import Ref


def typed_isbn(ours: Mapping[str, str], ref: Ref | None) -> str | None:
    """Return the ISBN with which a person has settled the row, if they have.

    Without a ref, it must be all that our cells hold, or it may have been pasted with them.
    """
    text = ours.get("isbn", "")
    if not text or (ref and text == ref.isbn):
        return None
    if not ref and any(value for name, value in ours.items() if name != "isbn"):
        return None
    isbn = isbns.checked(text)
    return isbn if isinstance(isbn, str) and not (ref and isbn == ref.isbn) else None


def is_rounded(text: str) -> bool:
    """Tell whether a spreadsheet has made an ISBN into something like 9.784E+12."""
    failure = "E" in text.upper() and isbns.checked(text)
    return isinstance(failure, isbns.InvalidIsbn) and failure.cause == "rounded"
