"""The book tools, and what only they can say about a run."""

import json
import re
from dataclasses import replace

from react_agent.books import isbn as isbns
from react_agent.core.run import Grounding, Run, Turn
from react_agent.core.tool import ReadyTool
from react_agent.engines.checks.answer import check_values
from react_agent.engines.checks.given import Sources
from react_agent.toolsets.books.find import find_tool
from react_agent.toolsets.books.lookup import book_tool
from react_agent.toolsets.books.search import search_tool
from react_agent.toolsets.protocol import ToolEnvironment, Toolset

_TOOLS = {"search": search_tool, "book": book_tool, "find": find_tool}


class BookToolset(Toolset):
    """The tools `search`, `book` and `find`, with the check of answers about books."""

    kinds = tuple(_TOOLS)

    def load(self, item: object, environment: ToolEnvironment) -> list[ReadyTool] | None:
        return [_TOOLS[str(item)](environment)] if item in self.kinds else None

    def add_subject(self, run: Run) -> Run:
        if not (run.books or any(turn.books for turn in run.history)):
            return replace(run, match="not_found")
        from react_agent.toolsets.books.subject import subject_of_run

        match, named, possible = subject_of_run(run)
        book = named[0] if match == "found" else None
        wrong_hits = [each for each in run.books if each not in possible]
        return replace(run, match=match, book=book, books=possible, wrong_hits=wrong_hits)

    def check(self, run: Run, sources: Sources) -> Grounding | None:
        """Check by the records if a book tool was called. That it was on offer changes nothing."""
        book_tools, turns = _book_tools_of(run), list[Run | Turn]([*run.history, run])
        if not any(t.books or any(s.tool_key in book_tools for s in t.steps) for t in turns):
            return None
        # Search results are hearsay, and the book tool speaks through its records.
        others = sources._replace(steps=[s for s in sources.steps if s.tool_key not in book_tools])
        users_tools = {
            tool["key"] for tool in run.settings.get("tools", ()) if "description" in tool
        }
        is_all_books = not any(step.tool_key in users_tools for step in run.steps)
        if not (is_all_books or any(turn.books for turn in turns)):
            return check_values(run, others)
        from react_agent.toolsets.books.grounding.check import check_against_records

        return check_against_records(run, others, is_all_books)

    def measures(self, run: Run) -> dict[str, bool | None]:
        """`first_input_valid` means that a book tool with no tolerance would have taken it."""
        if not _book_tools_of(run) or run.chances:
            return {}
        sent = next((step.input or "" for step in run.steps if step.tool_key == "book"), None)
        may_be_bare = run.settings.get("engine") == "graph" or bool(run.settings.get("guide"))
        return {
            "book_tool_used": None if run.settings.get("first_call") else sent is not None,
            "sent_json": None
            if run.settings.get("engine") == "graph"
            else (sent or "").startswith("{"),
            "first_input_valid": None if sent is None else _is_strictly_valid(sent, may_be_bare),
        }

    def canonical(self, text: str) -> str:
        return isbns.as_bare_digits(text)


def _book_tools_of(run: Run) -> set[str]:
    """Return which of ours the run had. A user's tool of the same name has a description."""
    recorded = run.settings.get("tools", [{"key": key} for key in _TOOLS])
    return {tool["key"] for tool in recorded if "description" not in tool} & _TOOLS.keys()


def _is_strictly_valid(sent: str, may_be_bare: bool) -> bool:
    try:
        isbn = sent if may_be_bare and not sent.startswith("{") else json.loads(sent)["isbn"]
        return bool(re.fullmatch("[0-9X-]+", isbn) and isbns.find(isbn))
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
