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
        self._fields = fields
        self._book_sources = book_sources
        names = [*fields, "source"] if fields else []
        self.names: Collection[str] = [*names, "match", "message"] if has_match else names

    def of_runs(self, runs: Iterable[Run]) -> list[BookOfRow]:
        subjects = [(run.match, [run.book] if run.book else run.books) for run in runs]
        chosen = (books for match, books in subjects if match in ("found", "several"))
        records = self._completed({book for books in chosen for book in books})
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
        results = list(self._book_sources.lookup(isbns))
        records = self._completed({result.book for result in results if result.book})
        rows = []
        for result in results:
            missing = {"isbn": result.input, "match": "not_found", "message": result.message}
            pending = self._fields if result.status == "unavailable" else ()
            rows.append(records[result.book] if result.book else BookOfRow(missing, "", pending))
        return rows

    def typed_isbn(self, ours: Mapping[str, str], ref: Ref | None) -> str | None:
        return isbn_cell.typed_isbn(ours, ref) if "isbn" in self._fields else None

    def spoilt(self, ours: Mapping[str, str]) -> list[str]:
        names = []
        if "isbn" in self._fields and isbn_cell.is_rounded(ours["isbn"]):
            names.append("isbn")
        if self._fields and is_about_a_gap(ours.get("message", "")):
            names += ["source", "message"]
        return names

    def _completed(self, books: Collection[Book]) -> dict[Book, BookOfRow]:
        """Return each record's cells. One of ours that lacks a field is looked up for it again."""
        rows = {book: BookOfRow(_cells_of(book), book.isbn) for book in books}
        thin = [
            book
            for book, row in rows.items()
            if book.is_from_a_catalogue and not all(map(row.cells.get, self._fields))
        ]
        wanted = attributes_for(self._fields)
        results = self._book_sources.complete([book.isbn for book in thin], wanted)
        for book, (result, gathered) in zip(thin, results, strict=True):
            fuller = _cells_of(result.book or book)
            known = {name: value for name, value in fuller.items() if value not in (None, "")}
            values = {**rows[book].cells, **known}
            pending = []
            gap = gathered.gap_in(wanted, result.book or book)
            if gap and not self._book_sources.offline:
                values["message"] = gap
                pending = [name for name in self._fields if values.get(name) in (None, "")]
            rows[book] = BookOfRow(values, book.isbn, pending)
        return rows


def _cells_of(book: Book) -> dict[str, object]:
    return cells(book) | {"match": "found", "message": book.further_credits}


def _a_line_for_each(books: Sequence[BookOfRow]) -> BookOfRow:
    """Join several books' cells, with an empty line where a record lacks the field."""
    joined: dict[str, object] = {}
    for name in books[0].cells:
        values = (book.cells.get(name) for book in books)
        lines = ("" if value is None else " ".join(str(value).split()) for value in values)
        text = "\n".join(lines)
        joined[name] = text if text.strip() else None
    pending = {name for book in books for name in book.pending}
    return BookOfRow(joined | {"match": "several"}, pending=pending)
