"""A zero-shot ReAct agent for book questions. Names load on first use, to keep start-up short."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from react_agent.agent.agent import Agent
    from react_agent.agent.executor import create_executor, langchain_tools
    from react_agent.books.book import Book
    from react_agent.books.finder import find
    from react_agent.books.lookup import Lookup, lookup
    from react_agent.core.run import Run, Status, Step
    from react_agent.core.tool import Evidence
    from react_agent.lab.api import run_experiment
    from react_agent.support.errors import ReplayMismatch, UsageError
    from react_agent.toolsets.python.toolset import Tool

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
    "create_executor",
    "find",
    "langchain_tools",
    "lookup",
    "run_experiment",
]

_MODULES = {
    "Agent": "agent.agent",
    "Book": "books.book",
    "Evidence": "core.tool",
    "Lookup": "books.lookup",
    "ReplayMismatch": "support.errors",
    "Run": "core.run",
    "Status": "core.run",
    "Step": "core.run",
    "Tool": "toolsets.python.toolset",
    "UsageError": "support.errors",
    "create_executor": "agent.executor",
    "find": "books.finder",
    "langchain_tools": "agent.executor",
    "lookup": "books.lookup",
    "run_experiment": "lab.api",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
