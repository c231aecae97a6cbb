"""The book tools, and what only they can say about a run."""

import json
import re

from react_agent.books import isbn as isbns
from react_agent.core.run import Grounding, Run, Turn
from react_agent.engines.grounding.answer import check_values
from react_agent.engines.grounding.answer_checks import AnswerChecks, RecordsQuestion
from react_agent.engines.grounding.given import TrustedTexts
from react_agent.engines.transcript import Transcript
from react_agent.toolsets.books.subject import add_subject, which_records_question
from react_agent.toolsets.books.tools import book_tool, find_tool, search_tool

BOOK_TOOLS = {"search": search_tool, "book": book_tool, "find": find_tool}


class BookChecks(AnswerChecks):
    """The checks for tools that give books."""

    def records_question(self, transcript: Transcript) -> RecordsQuestion | None:
        return which_records_question(transcript)

    def with_subject(self, run: Run) -> Run:
        return add_subject(run)

    def check_grounding(self, run: Run, sources: TrustedTexts) -> Grounding:
        return check_grounding(run, sources)


def check_grounding(run: Run, sources: TrustedTexts) -> Grounding:
    """Check by the records if a book tool was called. That it was on offer changes nothing."""
    tools = run.settings.get("tools", ())
    book_tools = _book_tools_of(run) | {tool["key"] for tool in tools if tool.get("gives_books")}
    turns: list[Run | Turn] = [*run.history, run]
    has_records = any(turn.books for turn in turns)
    was_called = any(step.tool_key in book_tools for turn in turns for step in turn.steps)
    if not run.match or not (has_records or was_called):
        return check_values(run, sources)
    # Search results are hearsay, and a book tool speaks through its records.
    others = sources._replace(steps=[s for s in sources.steps if s.tool_key not in book_tools])
    users_tools = {tool["key"] for tool in tools if "description" in tool} - book_tools
    is_all_books = not any(step.tool_key in users_tools for step in run.steps)
    if not (is_all_books or has_records):
        return check_values(run, others)
    from react_agent.toolsets.books.grounding.check import check_against_records

    return check_against_records(run, others, is_all_books)


def measures(run: Run) -> dict[str, bool | None]:
    """Return the lab's figures on the book tool, with None where one does not apply."""
    if "book" not in _book_tools_of(run) or run.chances:
        return {}
    sent = next((step.input or "" for step in run.steps if step.tool_key == "book"), None)
    is_graph = run.settings.get("engine") == "graph"
    may_be_bare = is_graph or bool(run.settings.get("guide"))
    return {
        "book_tool_used": None if run.settings.get("first_call") else sent is not None,
        "first_input_valid": None if sent is None else _is_strictly_valid(sent, may_be_bare),
    }


def _book_tools_of(run: Run) -> set[str]:
    """Return which of ours the run had. A user's tool of the same name has a description."""
    recorded = run.settings.get("tools", [{"key": key} for key in BOOK_TOOLS])
    return {tool["key"] for tool in recorded if "description" not in tool} & BOOK_TOOLS.keys()


def _is_strictly_valid(sent: str, may_be_bare: bool) -> bool:
    """Tell whether a book tool with no tolerance would have taken this input."""
    try:
        isbn = sent if may_be_bare and not sent.startswith("{") else json.loads(sent)["isbn"]
        return bool(re.fullmatch("[0-9X-]+", isbn) and isbns.find(isbn))
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
