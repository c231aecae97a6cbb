"""A zero-shot ReAct agent for book questions. Names load on first use, to keep start-up short."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from react_agent.agent import Agent
    from react_agent.books.book import Book
    from react_agent.books.library import Lookup, lookup
    from react_agent.run import Run, Status, Step
    from react_agent.support.errors import ReplayMismatch, UsageError
    from react_agent.tools.own import Tool
    from react_agent.tools.tool import Evidence

__all__ = [
    "Agent",
    "Book",
    "Evidence",
    "Lookup",
    "ReplayMismatch",
    "Run",
    "Status",
    "Step",
    "Tool",
    "UsageError",
    "lookup",
]

_MODULES = {
    "Agent": "agent",
    "Book": "books.book",
    "Evidence": "tools.tool",
    "Lookup": "books.library",
    "ReplayMismatch": "support.errors",
    "Run": "run",
    "Status": "run",
    "Step": "run",
    "Tool": "tools.own",
    "UsageError": "support.errors",
    "lookup": "books.library",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
