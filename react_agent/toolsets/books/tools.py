"""The tools `search`, `book` and `find`."""

import re

from react_agent.books import isbn as isbns
from react_agent.books.query import keywords
from react_agent.core.tool import Arguments, ReadyTool, Result, built_in_tool
from react_agent.schemas.walking import object_schema
from react_agent.search.hits import MAX_HITS, Hit
from react_agent.support.errors import Unavailable
from react_agent.support.text import one_line, to_json
from react_agent.toolsets.books import records
from react_agent.toolsets.environment import ToolEnvironment

MAX_QUERY = 400
_TITLE_LENGTH = 100
_SNIPPET_LENGTH = 200
_AROUND_ISBN = (45, 25)
_MAX_ISBNS_A_HIT = 8
_SITE_NAME = re.compile(r" \| [^|\d]{1,40}$")  # A model would take a shop for the publisher.

MAX_ISBNS = 10


def search_tool(environment: ToolEnvironment) -> ReadyTool:
    def run(arguments: Arguments) -> Result:
        query = one_line(arguments.get("query", ""))[:MAX_QUERY]
        if not query:
            return Result.wrong_arguments(cause="query_needed")
        try:
            if environment.short_records:
                from react_agent.toolsets.books.book_search import search_records

                books = search_records(query, environment)
                lines = list(map(records.short_record, books))
            else:
                from react_agent.search.ranking import ranked

                books, hits = (), ranked(environment.search(query), query)[:MAX_HITS]
                lines = [_line(hit, query) for hit in hits]
        except Unavailable as error:
            return Result(str(error), "unavailable", "search_failed")
        text = "\n".join(lines)
        return Result(text, books=books) if text else Result(query, "empty", "search_empty")

    modes = ", offline" * environment.offline + ", records" * environment.short_records
    return built_in_tool(
        "search",
        run,
        object_schema(query="string"),
        identity=environment.search_name + modes,
        prepare=lambda: environment.search,
        gives_books=environment.short_records,
    )


def _line(hit: Hit, query: str) -> str:
    title, snippet = (isbns.as_bare_digits(one_line(text)) for text in (hit.title, hit.snippet))
    title = _trim(_SITE_NAME.sub("", title), _TITLE_LENGTH, "")
    return f"{title} :: {_trim(snippet, _SNIPPET_LENGTH, ' '.join(keywords(query)))}"


def _trim(text: str, length: int, wanted: str) -> str:
    """Keep the beginning, and the text around each ISBN and the first mention of `wanted`."""
    seen = list(isbns.sightings(text))
    spans = [(start, end) for isbn, start, end in seen if isbn][:_MAX_ISBNS_A_HIT]
    if wanted and (mention := re.search(re.escape(wanted), text, re.IGNORECASE)):
        spans.append(mention.span())
    before, after = _AROUND_ISBN
    kept: list[list[int]] = []
    windows = [(start - before, end + after) for start, end in spans if end > length]
    for start, end in sorted([(0, length), *windows]):
        start = next((s for _, s, e in seen if s < start < e), max(start, 0))
        end = next((e for _, s, e in seen if s < end < e), end)
        if kept and start <= kept[-1][1]:
            kept[-1][1] = max(end, kept[-1][1])
        else:
            kept.append([start, end])
    return "…".join(text[start:end] for start, end in kept) + "…" * (kept[-1][1] < len(text))


def book_tool(environment: ToolEnvironment) -> ReadyTool:
    def run(arguments: Arguments) -> Result:
        text = arguments.get("isbn", "")
        try:
            wanted = isbns.find(text)[:MAX_ISBNS] or [isbns.parse(text)]
        except isbns.InvalidIsbn as error:
            message = "isbn_check_digit" if error.cause == "check_digit" else "isbn_invalid"
            return Result(outcome="invalid", message=message, code="invalid_isbn")
        results = list(environment.book_sources.lookup(wanted, environment.fields))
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
        gives_books=True,
    )


def find_tool(environment: ToolEnvironment) -> ReadyTool:
    def run(arguments: Arguments) -> Result:
        from react_agent.books.finder import DEFAULT_LIMIT, MAX_QUERY, find_in

        texts = (one_line(str(arguments.get(name) or "")) for name in ("title", "author"))
        title, author = (text[:MAX_QUERY] for text in texts)
        if not (title or author):
            return Result.wrong_arguments(cause="title_needed")
        results = find_in(
            environment.book_sources, title, author or None, DEFAULT_LIMIT, environment.fields
        )
        if results[0].status == "unavailable":
            return Result(str(results[0].message), "unavailable", "search_failed")
        if not (books := tuple(result.book for result in results if result.book)):
            return Result(f"{title} {author}", "empty", "search_empty")
        lines = (f"{records.short_record(book)} [{book.credit}]" for book in books)
        return Result("\n".join(lines), books=books)

    return built_in_tool(
        "find",
        run,
        object_schema(title="string", author="string"),
        description=environment.prompts.defaults["tools"]["find"]["description"],
        identity="offline" if environment.offline else "",
        prepare=lambda: environment.book_sources,
        gives_books=True,
        main_argument="title",
    )
