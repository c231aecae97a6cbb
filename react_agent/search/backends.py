"""Choosing a search back end. Each turns a query into hits, or raises Unavailable."""

from functools import partial
from typing import TYPE_CHECKING

from react_agent.search.hits import Backend
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import unknown

if TYPE_CHECKING:
    from react_agent.books.lookup import BookSources

NAMES = ("google", "google-books", "serper", "tavily", "searxng", "library")
KEYLESS = "library, then keyless tavily"
_CONFIGURED_BY = {"tavily": "TAVILY_API_KEY", "searxng": "REACT_AGENT_SEARXNG_URL"}


def choose_backend(name: str | None, env_vars: EnvVars, *, offline: bool = False) -> str:
    """Return the search that was named, or else one that is configured, or else the keyless one."""
    name = name or env_vars.get("REACT_AGENT_SEARCH")
    if name and name not in (*NAMES, KEYLESS):
        raise unknown("search", name, NAMES)
    if offline:
        return "library"
    if name:
        return name
    for backend, variable in _CONFIGURED_BY.items():
        if env_vars.has(variable):
            return backend
    return KEYLESS


def build_backend(name: str, env_vars: EnvVars, book_sources: "BookSources") -> Backend:
    from react_agent.search.library import library_search, source_search
    from react_agent.search.web import BACKENDS

    if name == "google":
        from react_agent.search.google import Google

        return Google(env_vars)
    if name == "google-books":
        from react_agent.books.sources.google_books import GoogleBooks

        return partial(source_search, GoogleBooks(env_vars))
    if name in BACKENDS:
        return BACKENDS[name](env_vars)
    web = None
    if name == KEYLESS:
        web = BACKENDS["tavily"](env_vars)
    return partial(library_search, book_sources, web)
