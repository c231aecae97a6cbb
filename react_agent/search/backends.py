"""Search back ends. Each turns a query into hits, or raises Unavailable."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from react_agent.search.hit import Hit
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import unknown

if TYPE_CHECKING:
    from react_agent.books.lookup import BookSources

Backend = Callable[[str], list[Hit]]

NAMES = ("google", "serper", "tavily", "searxng", "library")
KEYLESS = "library, then keyless tavily"
_CONFIGURED_BY = {
    "tavily": ("TAVILY_API_KEY",),
    "searxng": ("REACT_AGENT_SEARXNG_URL",),
}


def choose_backend(name: str | None, env_vars: EnvVars, *, offline: bool = False) -> str:
    name = name or env_vars.get("REACT_AGENT_SEARCH")
    if name and name not in (*NAMES, KEYLESS):
        raise unknown("search", name, NAMES)
    if offline:
        return "library"
    configured = (name for name, needs in _CONFIGURED_BY.items() if all(map(env_vars.has, needs)))
    return name or next(configured, KEYLESS)


def build_backend(name: str, env_vars: EnvVars, book_sources: "BookSources") -> Backend:
    from react_agent.search.library import LibrarySearch
    from react_agent.search.searxng import SearXNG
    from react_agent.search.serper import Serper
    from react_agent.search.tavily import Tavily

    match name:
        case "google":
            from react_agent.search.google import Google

            return Google(env_vars)
        case "serper":
            return Serper(env_vars)
        case "tavily":
            return Tavily(env_vars)
        case "searxng":
            return SearXNG(env_vars)
        case "library":
            return LibrarySearch(book_sources)
        case _:
            return LibrarySearch(book_sources, fallback=Tavily(env_vars))
