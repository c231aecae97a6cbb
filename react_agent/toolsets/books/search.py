"""The search tool: a line for each hit or, with short records, for each book that fits."""

import re

from react_agent.books import isbn as isbns
from react_agent.books.query import keywords
from react_agent.core.tool import Arguments, ReadyTool, Result, built_in_tool
from react_agent.schemas.walking import object_schema
from react_agent.search.hit import MAX_HITS, Hit
from react_agent.support.errors import Unavailable
from react_agent.support.text import one_line
from react_agent.toolsets.books import records
from react_agent.toolsets.protocol import ToolEnvironment

MAX_QUERY = 400
_TITLE_LENGTH = 100
_SNIPPET_LENGTH = 200
_AROUND_ISBN = (45, 25)
_MAX_ISBNS_A_HIT = 8
_SITE_NAME = re.compile(r" \| [^|\d]{1,40}$")  # A model would take a shop for the publisher.


def search_tool(environment: ToolEnvironment) -> ReadyTool:
    def run(arguments: Arguments) -> Result:
        query = one_line(arguments.get("query", ""))[:MAX_QUERY]
        if not query:
            return Result.wrong_arguments("query: it must hold the words to search for.")
        try:
            if environment.short_records:
                from react_agent.toolsets.books.book_search import BookSearch

                books = BookSearch(environment).books(query, arguments.get("question"))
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
        query_endings=(" ISBN",),
        quotes_question=environment.quotes_question,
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
