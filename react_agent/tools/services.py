"""The outside world as one agent's tools share it, connected on first use."""

from functools import cached_property
from typing import TYPE_CHECKING

from react_agent import search
from react_agent.support.settings import Settings

if TYPE_CHECKING:
    from react_agent.books.library import Library


class Services:
    def __init__(self, settings: Settings, search_name: str | None, offline: bool) -> None:
        self.settings, self.offline = settings, offline
        self.search_name = search.choose(search_name, settings, offline=offline)

    @cached_property
    def library(self) -> "Library":
        from react_agent.books.library import Library

        return Library(self.settings, offline=self.offline)

    @cached_property
    def search(self) -> search.Backend:
        return search.build(self.search_name, self.settings, self.library)
