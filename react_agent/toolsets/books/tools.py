"""The tools `search`, `book` and `find`."""

import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from react_agent.books import isbn as isbns
from react_agent.books.book import Book
from react_agent.books.query import keywords
from react_agent.core.tool import Arguments, ReadyTool, Result, built_in_tool
from react_agent.schemas.walking import object_schema
from react_agent.search.hits import MAX_HITS, Hit
from react_agent.support.errors import Unavailable
from react_agent.support.text import one_line, to_json
from react_agent.toolsets.books import records
from react_agent.toolsets.environment import ToolEnvironment

if TYPE_CHECKING:
    from react_agent.books.lookup import Lookup

MAX_QUERY = 400
_TITLE_LENGTH = 100
_SNIPPET_LENGTH = 200
_CHARACTERS_BEFORE = 45  # These two are kept around an ISBN or a mention of the query.
_CHARACTERS_AFTER = 25
_MAX_ISBNS_A_HIT = 8
_SITE_NAME = re.compile(r" \| [^|\d]{1,40}$")  # A model would take a shop for the publisher.

MAX_ISBNS = 10


def search_tool(environment: ToolEnvironment) -> ReadyTool:
    identity = environment.search_name
    if environment.offline:
        identity += ", offline"
    if environment.short_records:
        identity += ", records"
    return built_in_tool(
        "search",
        partial(_run_search, environment),
        object_schema(query="string"),
        identity=identity,
        prepare=lambda: environment.search,
        gives_books=environment.short_records,
    )


def _run_search(environment: ToolEnvironment, arguments: Arguments) -> Result:
    """Search, and return a line for each hit.

    With `short_records`, a prompt set's switch for small models, the hits are looked up here, and
    each line is the record of a book that fits the query.
    """
    query = one_line(arguments.get("query", ""))[:MAX_QUERY]
    if not query:
        return Result.wrong_arguments(cause="query_needed")
    books: tuple[Book, ...] = ()
    try:
        if environment.short_records:
            from react_agent.toolsets.books.book_search import search_records

            books = search_records(query, environment)
            lines = [records.short_record(book) for book in books]
        else:
            from react_agent.search.ranking import ranked

            hits = ranked(environment.search(query), query)
            lines = [_hit_line(hit, query) for hit in hits[:MAX_HITS]]
    except Unavailable as error:
        return Result(str(error), outcome="unavailable", message="search_failed")
    text = "\n".join(lines)
    if not text:
        return Result(query, outcome="empty", message="search_empty")
    return Result(text, books=books)


def _hit_line(hit: Hit, query: str) -> str:
    title = isbns.as_bare_digits(one_line(hit.title))
    title = _SITE_NAME.sub("", title)
    title = _trim(title, _TITLE_LENGTH, wanted="")
    snippet = isbns.as_bare_digits(one_line(hit.snippet))
    snippet = _trim(snippet, _SNIPPET_LENGTH, wanted=" ".join(keywords(query)))
    return f"{title} :: {snippet}"


def _trim(text: str, length: int, wanted: str) -> str:
    """Keep the beginning, and the text around each ISBN and the first mention of `wanted`."""
    sightings = list(isbns.sightings(text))
    spans = [(seen.start, seen.end) for seen in sightings if seen.isbn]
    spans = spans[:_MAX_ISBNS_A_HIT]
    if wanted:
        mention = re.search(re.escape(wanted), text, re.IGNORECASE)
        if mention:
            spans.append(mention.span())

    windows = [(0, length)]
    for start, end in spans:
        if end > length:
            windows.append((start - _CHARACTERS_BEFORE, end + _CHARACTERS_AFTER))
    kept = _merge_windows(windows, sightings)

    trimmed = "…".join(text[start:end] for start, end in kept)
    _, last_end = kept[-1]
    if last_end < len(text):
        trimmed += "…"
    return trimmed


def _merge_windows(
    windows: Sequence[tuple[int, int]], sightings: Sequence[isbns.Sighting]
) -> list[tuple[int, int]]:
    """Widen each window so that it cuts no ISBN in two, and join those that overlap."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted(windows):
        start = max(start, 0)
        for seen in sightings:
            if seen.start < start < seen.end:
                start = seen.start
            if seen.start < end < seen.end:
                end = seen.end
        if merged and start <= merged[-1][1]:
            start, previous_end = merged.pop()
            end = max(end, previous_end)
        merged.append((start, end))
    return merged


def book_tool(environment: ToolEnvironment) -> ReadyTool:
    identity = "offline" if environment.offline else ""
    revision = "short" if environment.short_records else ""
    return built_in_tool(
        "book",
        partial(_run_book, environment),
        object_schema(isbn="string"),
        identity=identity,
        revision=revision,
        prepare=lambda: environment.book_sources,
        gives_books=True,
    )


def _run_book(environment: ToolEnvironment, arguments: Arguments) -> Result:
    """Look up the ISBNs in the argument, and return their records."""
    try:
        wanted = _requested_isbns(arguments.get("isbn", ""))
    except isbns.InvalidIsbn as error:
        message = "isbn_check_digit" if error.cause == "check_digit" else "isbn_invalid"
        return Result(outcome="invalid", message=message, code="invalid_isbn")

    lookups = list(environment.book_sources.lookup(wanted, environment.fields))
    books = tuple(lookup.book for lookup in lookups if lookup.book)
    outages = [lookup for lookup in lookups if lookup.status == "unavailable"]
    if outages and not books:
        cause = str(outages[0].message)
        return Result(cause, outcome="unavailable", message="book_unavailable", code="unavailable")
    if not books:
        listed = ", ".join(wanted)
        return Result(listed, outcome="empty", message="book_not_found", code="not_found")

    text = _lookups_as_json(lookups)
    if environment.short_records:
        text = "\n".join(records.short_record(book) for book in books)
    # The MCP server lists these beside the records.
    misses = [_miss(lookup) for lookup in lookups if not lookup.book]
    if outages:
        return Result(text, outcome="unavailable", books=books, value=misses)
    return Result(text, books=books, value=misses)


def _requested_isbns(text: str) -> list[str]:
    """Return the ISBNs in the text. If there is none, raise InvalidIsbn with the cause."""
    if found := isbns.find(text):
        return found[:MAX_ISBNS]
    return [isbns.parse(text)]


def _lookups_as_json(lookups: Sequence["Lookup"]) -> str:
    """Write a record or an error for each ISBN, in a list only if there are several."""
    entries: list[object] = []
    for lookup in lookups:
        if lookup.book:
            entries.append(records.full_record(lookup.book, among=len(lookups)))
        else:
            entries.append(_miss(lookup))
    shown = entries if len(entries) > 1 else entries[0]
    return to_json(shown, compact=True)


def _miss(lookup: "Lookup") -> dict[str, str]:
    """Describe an ISBN for which no record came back."""
    return {"isbn": lookup.input, "error": lookup.status}


def find_tool(environment: ToolEnvironment) -> ReadyTool:
    identity = "offline" if environment.offline else ""
    return built_in_tool(
        "find",
        partial(_run_find, environment),
        object_schema(title="string", author="string"),
        description=environment.prompts.defaults["tools"]["find"]["description"],
        identity=identity,
        prepare=lambda: environment.book_sources,
        gives_books=True,
        main_argument="title",
    )


def _run_find(environment: ToolEnvironment, arguments: Arguments) -> Result:
    """Search the catalogues by title or author, and return a line for each record."""
    from react_agent.books.finder import DEFAULT_LIMIT, MAX_QUERY, find_in

    title = _text_argument(arguments, "title")[:MAX_QUERY]
    author = _text_argument(arguments, "author")[:MAX_QUERY]
    if not (title or author):
        return Result.wrong_arguments(cause="title_needed")
    lookups = find_in(
        environment.book_sources, title, author or None, DEFAULT_LIMIT, environment.fields
    )
    first = lookups[0]  # A search with no record gives one Lookup, which says why.
    if first.status == "unavailable":
        return Result(str(first.message), outcome="unavailable", message="search_failed")
    books = tuple(lookup.book for lookup in lookups if lookup.book)
    if not books:
        return Result(f"{title} {author}", outcome="empty", message="search_empty")
    lines = [f"{records.short_record(book)} [{book.credit}]" for book in books]
    return Result("\n".join(lines), books=books)


def _text_argument(arguments: Arguments, name: str) -> str:
    value = arguments.get(name) or ""
    return one_line(str(value))
