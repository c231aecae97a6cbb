"""The book tool: from an ISBN, however it is written, to its record."""

from collections.abc import Iterator

from react_agent.books import isbn as isbns
from react_agent.books.book import Book
from react_agent.support.text import to_json
from react_agent.tools import book_guide
from react_agent.tools.services import Services
from react_agent.tools.tool import MAX_INPUT, ReadyTool, Result, loose_object, schema

MAX_ISBNS = 10


def book_tool(services: Services) -> ReadyTool:
    def run(text: str) -> Result:
        try:
            wanted = _read_isbns(text)
        except isbns.InvalidIsbn as error:
            message = "isbn_check_digit" if error.cause == "check_digit" else "isbn_invalid"
            return Result(outcome="invalid", message=message, code="invalid_isbn")
        results = list(services.library.lookup(wanted))
        books = tuple(result.book for result in results if result.book)
        failure = next((result for result in results if result.status == "unavailable"), None)
        if not books and failure:
            return Result(str(failure.message), "unavailable", "book_unavailable", "unavailable")
        if not books:
            return Result(", ".join(wanted), "empty", "book_not_found", "not_found")
        shown = [
            _shown(result.book) if result.book else {"isbn": result.input, "error": result.status}
            for result in results
        ]
        text = to_json(shown if len(shown) > 1 else shown[0], compact=True)
        return Result(text, "unavailable" if failure else "ok", books=books)

    return ReadyTool(
        "book",
        run,
        parameters=schema(isbn="string"),
        identity="offline" if services.offline else "",
        prepare=lambda: services.library,
        inputs=book_guide.inputs,
        values=book_guide.values,
        fields=book_guide.fields,
    )


def _read_isbns(text: str) -> list[str]:
    fields = loose_object(text) or {}
    given = [value for key, value in fields.items() if "isbn" in key]
    text = " / ".join(_flatten(given)) or text[:MAX_INPUT]
    return isbns.find(text)[:MAX_ISBNS] or [isbns.parse(text)]


def _flatten(values: list[object]) -> Iterator[str]:
    for value in values:
        yield from _flatten(value) if isinstance(value, list) else [str(value)]


def _shown(book: Book) -> dict[str, object]:
    fields = book.to_dict()
    return {
        name: value for name, value in fields.items() if value and name not in ("cover", "source")
    }
