"""The search tool: a line for each hit, trimmed so that no ISBN is cut or lost."""

import re

from react_agent.books import isbn as isbns
from react_agent.search.hit import MAX_HITS, Hit
from react_agent.search.ranking import keywords
from react_agent.support.errors import Unavailable
from react_agent.support.text import one_line
from react_agent.tools import search_guide
from react_agent.tools.services import Services
from react_agent.tools.tool import ReadyTool, Result, loose_object, schema

MAX_QUERY = 400
_TITLE_LENGTH = 100
_SNIPPET_LENGTH = 200
_AROUND_ISBN = (45, 25)
_MAX_ISBNS_A_HIT = 8


def search_tool(services: Services) -> ReadyTool:
    def run(text: str) -> Result:
        fields = loose_object(text) if text.lstrip().startswith("{") else None
        query = one_line(" ".join(map(str, fields.values())) if fields else text)[:MAX_QUERY]
        try:
            hits = services.search(query)[:MAX_HITS] if query else []
        except Unavailable as error:
            return Result(str(error), "unavailable", "search_failed")
        if not hits:
            return Result(query, "empty", "search_empty")
        return Result("\n".join(_line(hit, query) for hit in hits))

    return ReadyTool(
        "search",
        run,
        parameters=schema(query="string"),
        identity=services.search_name + (", offline" if services.offline else ""),
        prepare=lambda: services.search,
        inputs=search_guide.inputs,
        shorten=search_guide.shorten,
    )


def _line(hit: Hit, query: str) -> str:
    title = _trim(one_line(hit.title), _TITLE_LENGTH, "")
    snippet = _trim(one_line(hit.snippet), _SNIPPET_LENGTH, " ".join(keywords(query)))
    return f"{title}{search_guide.AFTER_TITLE}{snippet}"


def _trim(text: str, length: int, wanted: str) -> str:
    """The beginning, and what surrounds each ISBN and the first mention of `wanted`."""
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
