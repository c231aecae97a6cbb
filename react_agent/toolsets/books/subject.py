"""The books that a run is about, as its fields and as the cells of a sheet."""

from collections.abc import Iterable, Iterator, Sequence

from react_agent.books import isbn as isbns
from react_agent.books.book import attributes_for, cells
from react_agent.books.lookup import BookSources
from react_agent.books.question import Search, Subject, subject_of
from react_agent.books.sheets.row import listed
from react_agent.core.run import Run

_SEARCHES = ("search", "find")


def subject_of_run(run: Run) -> Subject:
    """Resolve a run's question. A follow-up that names no book is about the last one that did."""
    steps = [*(step for turn in run.history for step in turn.steps), *run.steps]
    searches = [
        Search(step.input or "", (step.observation or "").splitlines())
        for step in steps
        if step.tool_key in _SEARCHES
    ]
    read = [*run.books, *run.wrong_hits]
    earlier = [book for turn in run.history for book in turn.books]
    subject = subject_of(run.question, [*read, *earlier], searches)
    for turn in reversed(run.history):
        if subject.match == "ambiguous" and set(subject.possible) >= set(earlier) >= set(read):
            subject = subject_of(turn.question, turn.books or earlier, searches)
    # A book that another tool has named, such as one on loan, may be spoken of too.
    results = (s.observation or "" for s in steps if s.tool_key not in (*_SEARCHES, "book", None))
    given = isbns.find("\n".join(results))
    possible = [*subject.possible, *(book for book in read if book.isbn in given)]
    return subject._replace(possible=list(dict.fromkeys(possible)))


def is_miss(run: Run) -> bool:
    return subject_of_run(run).match in ("ambiguous", "not_found")


def sheet_cells(
    runs: Iterable[Run], fields: Sequence[str], book_sources: BookSources
) -> Iterator[dict[str, object]]:
    """Yield each run's cells. They are copied from records, so no model can have miscopied them."""
    subjects = [subject_of_run(run) for run in runs]
    named = {book for s in subjects if s.match in ("found", "several") for book in s.books}
    records = {book.isbn: cells(book) for book in named}
    thin = [isbn for isbn, record in records.items() if not all(map(record.get, fields))]
    wanted = attributes_for(fields)
    for result, gathered in book_sources.complete(thin, wanted):
        own = {name: value for name, value in cells(result.book).items() if value not in (None, "")}
        message = "" if book_sources.offline else gathered.gap_in(wanted)
        records[result.input] |= own | {"message": message or gathered.credits}
        if result.book:
            records[result.input]["source"] = gathered.sources(result.book)
    for match, books, _ in subjects:
        if match == "found":
            yield records[books[0].isbn] | {"match": match}
        elif match == "several":
            lines = [records[book.isbn] for book in books]
            yield {name: _joined(lines, name) for name in lines[0]} | {"match": match}
        else:
            yield {"match": match, "message": f"It may be: {listed(books)}" if books else None}


def _joined(records: Sequence[dict[str, object]], name: str) -> str | None:
    """Return a line for each book, empty where its record lacks the field."""
    lines = ("" if record.get(name) is None else str(record[name]) for record in records)
    text = "\n".join(" ".join(line.split()) for line in lines)
    return text if text.strip() else None
