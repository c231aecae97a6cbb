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
    """Check the answer against book records, if the conversation has used a book tool.

    A book tool that was offered and never called leaves the answer to the general check.
    """
    tools = run.settings.get("tools", ())
    book_tools = _built_in_book_tools(run)
    book_tools |= {tool["key"] for tool in tools if tool.get("gives_books")}
    turns: list[Run | Turn] = [*run.history, run]
    has_records = any(turn.books for turn in turns)
    was_called = any(_calls_any(turn, book_tools) for turn in turns)
    offers_books = bool(run.match)  # `match` is None if no tool gives books.
    if not offers_books or not (has_records or was_called):
        return check_values(run, sources)

    # A book tool's text is no source: web snippets may be wrong, and records are checked by field.
    other_steps = [step for step in sources.steps if step.tool_key not in book_tools]
    others = sources._replace(steps=other_steps)
    # A Run records a description only for the user's own tools.
    users_tools = {tool["key"] for tool in tools if "description" in tool}
    is_all_books = not _calls_any(run, users_tools - book_tools)
    if not (is_all_books or has_records):
        return check_values(run, others)
    from react_agent.toolsets.books.grounding.check import check_against_records

    return check_against_records(run, others, is_all_books=is_all_books)


def _calls_any(turn: Run | Turn, tool_keys: set[str]) -> bool:
    return any(step.tool_key in tool_keys for step in turn.steps)


def measures(run: Run) -> dict[str, bool | None]:
    """Tell the lab whether the run called `book`, and whether its first input was well formed.

    A value is None where this run cannot show it.
    """
    is_scored_by_probability = bool(run.chances)  # The model then writes no call.
    if "book" not in _built_in_book_tools(run) or is_scored_by_probability:
        return {}
    calls = [step for step in run.steps if step.tool_key == "book"]
    # A run that stops at its first call might have gone on to call `book`.
    stops_at_first_call = run.settings.get("first_call")
    was_used = None if stops_at_first_call else bool(calls)
    was_valid = None
    if calls:
        # Two kinds of run may rightly have a bare ISBN in place of {"isbn": …}. The graph records a
        # lone argument as its value, and a grammar asks for it as a plain line of text.
        is_graph = run.settings.get("engine") == "graph"
        is_guided = bool(run.settings.get("guide"))
        first_input = calls[0].input or ""
        was_valid = _is_strictly_valid(first_input, may_be_bare=is_graph or is_guided)
    return {"book_tool_used": was_used, "first_input_valid": was_valid}


def _built_in_book_tools(run: Run) -> set[str]:
    """Return the keys of the built-in book tools that the run was offered.

    A user's tool may have the same key, but only a user's tool is recorded with a description.
    """
    if "tools" not in run.settings:
        return set(BOOK_TOOLS)
    recorded = run.settings["tools"]
    built_in = {tool["key"] for tool in recorded if "description" not in tool}
    return built_in & BOOK_TOOLS.keys()


def _is_strictly_valid(sent: str, *, may_be_bare: bool) -> bool:
    """Tell whether the input is {"isbn": …} with a valid ISBN, and no other text in its value.

    With `may_be_bare`, the ISBN alone will do too. The tool itself accepts far more.
    """
    try:
        if may_be_bare and not sent.startswith("{"):
            isbn = sent
        else:
            isbn = json.loads(sent)["isbn"]
        return bool(re.fullmatch("[0-9X-]+", isbn) and isbns.find(isbn))
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
