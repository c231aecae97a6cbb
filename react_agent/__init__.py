"""A zero-shot ReAct agent for book questions. Names load on first use, to keep start-up short."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `X as X` tells a type checker that the name is public.
    from react_agent.agent.agent import Agent as Agent
    from react_agent.agent.executor import create_executor as create_executor
    from react_agent.agent.executor import langchain_tools as langchain_tools
    from react_agent.books.book import Book as Book
    from react_agent.books.finder import find as find
    from react_agent.books.lookup import Lookup as Lookup
    from react_agent.books.lookup import lookup as lookup
    from react_agent.core.run import Run as Run
    from react_agent.core.run import Status as Status
    from react_agent.core.run import Step as Step
    from react_agent.core.tool import Evidence as Evidence
    from react_agent.lab.api import run_experiment as run_experiment
    from react_agent.support.errors import ReplayMismatch as ReplayMismatch
    from react_agent.support.errors import UsageError as UsageError
    from react_agent.toolsets.python import Tool as Tool

_MODULES = {
    "Agent": "agent.agent",
    "Book": "books.book",
    "Evidence": "core.tool",
    "Lookup": "books.lookup",
    "ReplayMismatch": "support.errors",
    "Run": "core.run",
    "Status": "core.run",
    "Step": "core.run",
    "Tool": "toolsets.python",
    "UsageError": "support.errors",
    "create_executor": "agent.executor",
    "find": "books.finder",
    "langchain_tools": "agent.executor",
    "lookup": "books.lookup",
    "run_experiment": "lab.api",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
