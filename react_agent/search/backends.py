"""Search back ends. Each turns a query into hits, or raises Unavailable."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from react_agent.search.hit import Hit
from react_agent.support.errors import unknown
from react_agent.support.settings import Settings

if TYPE_CHECKING:
    from react_agent.books.lookup import BookSources

Backend = Callable[[str], list[Hit]]

NAMES = ("google", "serper", "tavily", "searxng", "library")
KEYLESS = "library, then keyless tavily"
_CONFIGURED_BY = {
    "tavily": ("TAVILY_API_KEY",),
    "searxng": ("REACT_AGENT_SEARXNG_URL",),
}


def choose_backend(name: str | None, settings: Settings, *, offline: bool = False) -> str:
    name = name or settings.get("REACT_AGENT_SEARCH")
    if name and name not in (*NAMES, KEYLESS):
        raise unknown("search", name, NAMES)
    if offline:
        return "library"
    configured = (name for name, needs in _CONFIGURED_BY.items() if all(map(settings.has, needs)))
    return name or next(configured, KEYLESS)


def build_backend(name: str, settings: Settings, book_sources: "BookSources") -> Backend:
    from react_agent.search.library import LibrarySearch
    from react_agent.search.searxng import SearXNG
    from react_agent.search.serper import Serper
    from react_agent.search.tavily import Tavily

    match name:
        case "google":
            from react_agent.search.google import Google

            return Google(settings)
        case "serper":
            return Serper(settings)
        case "tavily":
            return Tavily(settings)
        case "searxng":
            return SearXNG(settings)
        case "library":
            return LibrarySearch(book_sources)
        case _:
            return LibrarySearch(book_sources, fallback=Tavily(settings))
