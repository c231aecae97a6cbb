"""The books of a batch's rows as the cells of a sheet."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from react_agent.books.book import Book, attributes_for, cells
from react_agent.books.lookup import BookSources, is_about_a_gap
from react_agent.books.sheets import isbn_cell
from react_agent.books.sheets.row import listed
from react_agent.core.run import Run
from react_agent.sheets.ref import Ref
from react_agent.sheets.results import BookOfRow


class BookCells:
    """Makes a row's cells. They are copied from records, so no model can have miscopied them."""

    def __init__(
        self, fields: Sequence[str], book_sources: BookSources, *, has_match: bool
    ) -> None:
        """`has_match` adds the columns `match` and `message`, which say how the search ended."""
        self._fields = fields
        self._book_sources = book_sources
        names = [*fields, "source"] if fields else []
        if has_match:
            names += ["match", "message"]
        self.names: Collection[str] = names

    def of_runs(self, runs: Iterable[Run]) -> list[BookOfRow]:
        """Return the cells of the book or books that each run was about."""
        subjects = []
        chosen: set[Book] = set()
        for run in runs:
            books = [run.book] if run.book else run.books
            subjects.append((run.match, books))
            if run.match in ("found", "several"):
                chosen.update(books)
        records = self._cells_by_book(chosen)

        rows = []
        for match, books in subjects:
            if match == "found":
                rows.append(records[books[0]])
            elif match == "several":
                rows.append(_a_line_for_each([records[book] for book in books]))
            else:
                message = f"It may be: {listed(books)}" if books else None
                rows.append(BookOfRow({"match": match, "message": message}))
        return rows

    def of_isbns(self, isbns: Sequence[str]) -> list[BookOfRow]:
        """Look up each ISBN, and return its record's cells or why it has none."""
        results = list(self._book_sources.lookup(isbns))
        records = self._cells_by_book({result.book for result in results if result.book})
        rows = []
        for result in results:
            if result.book:
                rows.append(records[result.book])
                continue
            missing = {"isbn": result.input, "match": "not_found", "message": result.message}
            pending = self._fields if result.status == "unavailable" else ()
            rows.append(BookOfRow(missing, pending=pending))
        return rows

    def typed_isbn(self, ours: Mapping[str, str], ref: Ref | None) -> str | None:
        """Return the ISBN that a person has typed into the row's `isbn` cell, if there is one.

        `ours` is what the row now holds in the columns that the batch writes.
        """
        if "isbn" not in self._fields:
            return None
        return isbn_cell.typed_isbn(ours, ref)

    def spoilt(self, ours: Mapping[str, str]) -> list[str]:
        """Return the columns to write again in a finished row.

        They hold an ISBN that a spreadsheet rounded (9.784E+12), or say that a source was down.
        """
        names = []
        if "isbn" in self._fields and isbn_cell.is_rounded(ours["isbn"]):
            names.append("isbn")
        if self._fields and is_about_a_gap(ours.get("message", "")):
            names += ["source", "message"]
        return names

    def _cells_by_book(self, books: Collection[Book]) -> dict[Book, BookOfRow]:
        """Return each record's cells. A catalogue's record that lacks a field is looked up again.

        A field that is still blank because a source was down is marked as pending.
        """
        rows = {book: BookOfRow(_cells_of(book), book.isbn) for book in books}
        incomplete = []
        for book, row in rows.items():
            has_every_field = all(row.cells.get(name) for name in self._fields)
            if book.is_from_a_catalogue and not has_every_field:
                incomplete.append(book)

        wanted = attributes_for(self._fields)
        results = self._book_sources.complete([book.isbn for book in incomplete], wanted)
        for book, (result, gathered) in zip(incomplete, results, strict=True):
            fuller = result.book or book
            values = dict(rows[book].cells)
            for name, value in _cells_of(fuller).items():
                if not _is_blank(value):
                    values[name] = value
            pending = []
            gap = gathered.gap_in(wanted, fuller)
            if gap and not self._book_sources.offline:
                values["message"] = gap
                pending = [name for name in self._fields if _is_blank(values.get(name))]
            rows[book] = BookOfRow(values, book.isbn, pending)
        return rows


def _is_blank(value: object) -> bool:
    return value in (None, "")


def _cells_of(book: Book) -> dict[str, object]:
    return cells(book) | {"match": "found", "message": book.further_credits}


def _a_line_for_each(books: Sequence[BookOfRow]) -> BookOfRow:
    """Join several books' cells, with an empty line where a record lacks the field."""
    joined: dict[str, object] = {}
    for name in books[0].cells:
        lines = [_as_line(book.cells.get(name)) for book in books]
        text = "\n".join(lines)
        joined[name] = text if text.strip() else None
    joined["match"] = "several"
    pending: set[str] = set()
    for book in books:
        pending.update(book.pending)
    return BookOfRow(joined, pending=pending)


def _as_line(value: object) -> str:
    if value is None:
        return ""
    return " ".join(str(value).split())
