"""The search tool: a line for each hit or, with short records, for each book that fits."""

import re

from react_agent.books import isbn as isbns
from react_agent.books.book import Book
from react_agent.core.schema import object_schema
from react_agent.core.tool import Arguments, ReadyTool, Result
from react_agent.search.hit import MAX_HITS, Hit
from react_agent.support.errors import Unavailable
from react_agent.support.text import mentions, one_line
from react_agent.toolsets.books import records
from react_agent.toolsets.environment import ToolEnvironment

MAX_QUERY = 400
_TITLE_LENGTH = 100
_SNIPPET_LENGTH = 200
_AROUND_ISBN = (45, 25)
_MAX_ISBNS_A_HIT = 8
_MAX_CANDIDATES = 20
_MAX_RECORDS = 3


def search_tool(environment: ToolEnvironment) -> ReadyTool:
    def run(arguments: Arguments) -> Result:
        query = one_line(arguments.get("query", ""))[:MAX_QUERY]
        try:
            hits = environment.search(query)[:MAX_HITS] if query else []
            books = tuple(_fitting(query, hits, environment)) if environment.short_records else ()
        except Unavailable as error:
            return Result(str(error), "unavailable", "search_failed")
        lines = (
            map(records.short_record, books)
            if environment.short_records
            else (_line(hit, query) for hit in hits)
        )
        text = "\n".join(lines)
        return Result(text, books=books) if text else Result(query, "empty", "search_empty")

    return ReadyTool(
        "search",
        run,
        object_schema(query="string"),
        identity=environment.search_name
        + ", offline" * environment.offline
        + ", records" * environment.short_records,
        prepare=lambda: environment.search,
        query_endings=(" ISBN",),
    )


def _fitting(query: str, hits: list[Hit], environment: ToolEnvironment) -> list[Book]:
    from react_agent.books.finder import with_full_records
    from react_agent.books.resolver import Fit, resolve

    pages = [f"{hit.title} {hit.snippet}" for hit in hits if not hit.book]
    asked = isbns.find(query)
    named = asked or isbns.find("\n".join(pages))[:_MAX_CANDIDATES]
    results = list(environment.book_sources.lookup(named))
    books = [*(hit.book for hit in hits if hit.book), *(each.book for each in results if each.book)]
    resolution = resolve(query, books)
    if asked:
        best = [result.book for result in results if result.book]
    elif resolution.matches and resolution.matches[0].fit > Fit.RELATED:
        best = resolution.best
    else:  # a nickname: the page is headed by the book's title, and uses the words sought
        best = [
            book
            for book in books
            for hit in hits
            if mentions(hit.title, book.main_title)
            and mentions(hit.snippet, query)
            and not mentions(query, book.main_title)
        ][:1]
    if not best and (failures := [str(r.message) for r in results if r.status == "unavailable"]):
        raise Unavailable(failures[0])
    return with_full_records(environment.book_sources, best[:_MAX_RECORDS])


def _line(hit: Hit, query: str) -> str:
    from react_agent.books.query import keywords

    title = _trim(one_line(hit.title), _TITLE_LENGTH, "")
    snippet = _trim(one_line(hit.snippet), _SNIPPET_LENGTH, " ".join(keywords(query)))
    return f"{title} :: {snippet}"


def _trim(text: str, length: int, wanted: str) -> str:
    """Keep the beginning, and the text around each ISBN and the first mention of `wanted`."""
    seen = list(isbns.sightings(text))
    spans = [(start, end) for isbn, start, end in seen if isbn][:_MAX_ISBNS_A_HIT]
    if wanted and (mention := re.search(re.escape(wanted), text, re.IGNORECASE)):
        spans.append(mention.span())
    before, after = _AROUND_ISBN
    kept: list[list[int]] = []
    for start, end in sorted(
        [(0, length), *((s - before, e + after) for s, e in spans if e > length)]
    ):
        start = next((s for _, s, e in seen if s < start < e), max(start, 0))
        end = next((e for _, s, e in seen if s < end < e), end)
        if kept and start <= kept[-1][1]:
            kept[-1][1] = max(end, kept[-1][1])
        else:
            kept.append([start, end])
    return "…".join(text[start:end] for start, end in kept) + "…" * (kept[-1][1] < len(text))
