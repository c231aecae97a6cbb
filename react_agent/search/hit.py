"""One search result."""

import json
from typing import NamedTuple

MAX_HITS = 8


class Hit(NamedTuple):
    title: str
    snippet: str


def read_results(body: bytes) -> list[Hit]:
    """The reply shape that Tavily and SearXNG share."""
    results = json.loads(body)["results"]
    return [Hit(str(hit.get("title") or ""), str(hit.get("content") or "")) for hit in results]
