"""The books of runs as the cells of a sheet."""

from collections.abc import Iterable, Iterator, Sequence

from react_agent.books.book import Book, attributes_for, cells
from react_agent.books.lookup import BookSources
from react_agent.books.sheets.row import listed
from react_agent.core.run import Run


def sheet_cells(
    runs: Iterable[Run], fields: Sequence[str], book_sources: BookSources
) -> Iterator[dict[str, object]]:
    """Yield each run's cells. They are copied from records, so no model can have miscopied them."""
    subjects = [(run.match, [run.book] if run.book else run.books) for run in runs]
    chosen = {book for match, books in subjects if match in ("found", "several") for book in books}
    records = _completed(chosen, fields, book_sources)
    for match, books in subjects:
        if match == "found":
            yield records[books[0]] | {"match": match}
        elif match == "several":
            lines = [records[book] for book in books]
            yield {name: _joined(lines, name) for name in lines[0]} | {"match": match}
        else:
            yield {"match": match, "message": f"It may be: {listed(books)}" if books else None}


def _completed(
    books: Iterable[Book], fields: Sequence[str], book_sources: BookSources
) -> dict[Book, dict[str, object]]:
    """Return each record's cells. One of ours that lacks a field is looked up for it again."""
    records = {book: _credited_cells(book) for book in books}
    thin = [
        book
        for book, record in records.items()
        if book.is_from_a_catalogue and not all(map(record.get, fields))
    ]
    wanted = attributes_for(fields)
    results = book_sources.complete([book.isbn for book in thin], wanted)
    for book, (result, gathered) in zip(thin, results, strict=True):
        if result.book:
            fuller = _credited_cells(result.book)
            records[book] |= {
                name: value for name, value in fuller.items() if value not in (None, "")
            }
        if not book_sources.offline and (gap := gathered.gap_in(wanted)):
            records[book]["message"] = gap
    return records


def _credited_cells(book: Book) -> dict[str, object]:
    return cells(book) | {"message": book.further_credits}


def _joined(records: Sequence[dict[str, object]], name: str) -> str | None:
    """Return a line for each book, empty where its record lacks the field."""
    lines = ("" if record.get(name) is None else str(record[name]) for record in records)
    text = "\n".join(" ".join(line.split()) for line in lines)
    return text if text.strip() else None
