"""One search result."""

import json
from typing import NamedTuple

from react_agent.books.book import Book

MAX_HITS = 8


class Hit(NamedTuple):
    title: str
    snippet: str
    book: Book | None = None  # from a catalogue, which has the record itself


def read_results(body: bytes) -> list[Hit]:
    """Read a reply in the shape that Tavily and SearXNG share."""
    results = json.loads(body)["results"]
    return [Hit(str(hit.get("title") or ""), str(hit.get("content") or "")) for hit in results]
