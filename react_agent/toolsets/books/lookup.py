"""The book tool: from an ISBN, however it is written, to its record."""

from collections.abc import Sequence

from react_agent.books import isbn as isbns
from react_agent.books.book import Book
from react_agent.core.tool import Arguments, Evidence, ReadyTool, Result, built_in_tool
from react_agent.schemas.walking import object_schema
from react_agent.support.text import to_json
from react_agent.toolsets.books import records
from react_agent.toolsets.protocol import ToolEnvironment

MAX_ISBNS = 10


def book_tool(environment: ToolEnvironment) -> ReadyTool:
    def run(arguments: Arguments) -> Result:
        text = arguments.get("isbn", "")
        try:
            wanted = isbns.find(text)[:MAX_ISBNS] or [isbns.parse(text)]
        except isbns.InvalidIsbn as error:
            message = "isbn_check_digit" if error.cause == "check_digit" else "isbn_invalid"
            return Result(outcome="invalid", message=message, code="invalid_isbn")
        results = list(environment.book_sources.lookup(wanted))
        books = tuple(result.book for result in results if result.book)
        failure = next((result for result in results if result.status == "unavailable"), None)
        if not books and failure:
            return Result(str(failure.message), "unavailable", "book_unavailable", "unavailable")
        if not books:
            return Result(", ".join(wanted), "empty", "book_not_found", "not_found")
        misses = [{"isbn": each.input, "error": each.status} for each in results if not each.book]
        missing, count = iter(misses), len(results)
        shown = [records.full_record(r.book, count) if r.book else next(missing) for r in results]
        text = to_json(shown if len(shown) > 1 else shown[0], compact=True)
        if environment.short_records:
            text = "\n".join(map(records.short_record, books))
        return Result(text, "unavailable" if failure else "ok", books=books, value=misses)

    return built_in_tool(
        "book",
        run,
        object_schema(isbn="string"),
        identity="offline" if environment.offline else "",
        revision="short" if environment.short_records else "",
        prepare=lambda: environment.book_sources,
        inputs=_isbns_unread if environment.quotes_question else _isbns_to_try,
    )


def _isbns_to_try(evidence: Evidence, *, read: Sequence[Book] = ()) -> list[str]:
    """List the ISBNs seen so far that have not been tried, both bare and as they were written.

    A model that may not copy one as it stands takes another. Mistyped ones are listed too, so that
    the model learns of the slip.
    """
    observations = (step.observation or "" for step in evidence.steps if step.outcome == "ok")
    text = "\n".join([evidence.question, *observations, *(b.isbn for b in evidence.earlier_books)])
    sent = " ".join(step.input or "" for step in evidence.steps if step.tool_key == "book")
    done = {*isbns.find(sent), *(book.isbn for book in read)}
    seen = ((isbn, text[a:b]) for isbn, a, b in isbns.sightings(text) if isbn not in done)
    return list(dict.fromkeys(spelling for pair in seen for spelling in pair if spelling))


def _isbns_unread(evidence: Evidence) -> list[str]:
    """Leave out the ISBNs whose records the model has in front of it."""
    return _isbns_to_try(evidence, read=[*evidence.books, *evidence.earlier_books])
