"""The search and book tools, and what only they can say about a run."""

import json
import re
from collections.abc import Sequence

from react_agent.books import isbn as isbns
from react_agent.core.run import Run
from react_agent.core.tool import ReadyTool
from react_agent.toolsets.books.lookup import book_tool
from react_agent.toolsets.books.search import search_tool
from react_agent.toolsets.context import Context

_TOOLS = {"search": search_tool, "book": book_tool}
KINDS = tuple(_TOOLS)


def tools(item: object, context: Context) -> list[ReadyTool] | None:
    return [_TOOLS[str(item)](context)] if item in KINDS else None


def check_answer(run: Run, history: Sequence[Run] = ()) -> Run:
    """The run with `grounded`, `unsupported` and the order of its books settled."""
    from react_agent.toolsets.books.grounding import checked

    own = {tool["key"] for tool in run.settings.get("tools", ()) if "description" in tool}
    # Search results are hearsay, and the book tool speaks through its records.
    return checked(run, history, silent=set(KINDS) - own)


def canonical(text: str) -> str:
    """With each ISBN in one spelling."""
    for isbn, start, end in reversed(list(isbns.sightings(text))):
        text = f"{text[:start]}{isbn or text[start:end]}{text[end:]}"
    return text


def measures(run: Run) -> dict[str, bool | None]:
    """For the lab. `first_input_valid`: a tool with no tolerance would have taken it."""
    sent = next((step.input or "" for step in run.steps if step.tool_key == "book"), None)
    is_bare = run.settings.get("engine") == "graph" or run.settings.get("guide")
    try:
        isbn = sent if is_bare and not str(sent).startswith("{") else json.loads(sent or "")["isbn"]
        is_valid = bool(isbn and re.fullmatch("[0-9X-]+", isbn) and isbns.find(isbn))
    except (ValueError, LookupError, TypeError, RecursionError):
        is_valid = False
    return {
        "book_tool_used": None if run.settings.get("first_call") else sent is not None,
        "first_input_valid": None if sent is None else is_valid,
    }
