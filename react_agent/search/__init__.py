"""Search back ends. Each turns a query into hits, or raises Unavailable."""

import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from react_agent.search.hit import Hit
from react_agent.support.errors import Unavailable, unknown
from react_agent.support.settings import Settings

if TYPE_CHECKING:
    from react_agent.books.library import Library

Backend = Callable[[str], list[Hit]]

NAMES = ("google", "tavily", "searxng", "library")
KEYLESS = "library, then keyless tavily"
_CONFIGURED_BY = {
    "tavily": ("TAVILY_API_KEY",),
    "searxng": ("REACT_AGENT_SEARXNG_URL",),
    "google": ("GOOGLE_API_KEY", "GOOGLE_CSE_ID"),
}


def choose(name: str | None, settings: Settings, *, offline: bool = False) -> str:
    name = name or settings.get("REACT_AGENT_SEARCH")
    if name and name not in (*NAMES, KEYLESS):
        raise unknown("search", name, NAMES)
    if offline:
        return "library"
    configured = (name for name, needs in _CONFIGURED_BY.items() if all(map(settings.has, needs)))
    return name or next(configured, KEYLESS)


def build(name: str, settings: Settings, library: "Library", *, was_asked_for: bool) -> Backend:
    from react_agent.search.library import LibrarySearch
    from react_agent.search.searxng import SearXNG
    from react_agent.search.tavily import Tavily

    match name:
        case "google":
            from react_agent.search.google import Google

            google = Google(settings)
            keyless = LibrarySearch(library, fallback=Tavily(settings))
            return google if was_asked_for else _Succeeded(google, keyless)
        case "tavily":
            return Tavily(settings)
        case "searxng":
            return SearXNG(settings)
        case "library":
            return LibrarySearch(library)
        case _:
            return LibrarySearch(library, fallback=Tavily(settings))


class _Succeeded:
    """Google's API is closing, and how it will fail is not known. So any failure hands over."""

    def __init__(self, google: Backend, successor: Backend) -> None:
        self._google: Backend | None = google
        self._successor, self._lock = successor, threading.Lock()

    def __call__(self, query: str) -> list[Hit]:
        try:
            if google := self._google:
                return google(query)
        except Unavailable as error:
            with self._lock:
                if self._google:
                    logging.getLogger("react_agent").warning("%s Using %s.", error, KEYLESS)
                self._google = None
        return self._successor(query)
