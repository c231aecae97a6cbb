"""What a guided model may write next. The rules are the same for every tool."""

from collections.abc import Iterable
from typing import Any

from react_agent.core.model import Grammar, Move
from react_agent.core.tool import Evidence, ReadyTool
from react_agent.engines.session import Session
from react_agent.support.errors import UsageError
from react_agent.support.text import one_line


def next_grammar(session: Session, names: Iterable[str]) -> Grammar | None:
    """`names` are the tools' names, as this engine spells them."""
    setup, evidence = session.setup, session.evidence
    if not setup.guide:
        return None
    moves, whole = [], list(setup.prompts.guide_words)
    for name, listing in zip(names, setup.listings, strict=True):
        tool = listing.tool
        done = [step.input or "" for step in session.still_true(tool)]
        inputs = _offer(tool, "inputs", evidence)
        if inputs is not None:
            inputs = [text for text in map(one_line, inputs) if text not in done]
        if inputs != [] and not session.limit_reached:
            moves.append(Move(name, tool.parameters, tool.text_argument, inputs, done))
        values = (_offer(tool, "values", evidence) or {}).values()
        whole += [name, *(one_line(str(value)) for value in values if value)]

    # A tool that lists its values is quoted through them, so that no name is cut short.
    listed = {tool.key for tool, *_ in setup.listings if tool.values}
    quotable = [
        *(text for run in session.history for text in (run.question, run.answer or "")),
        session.question,
        *(step.observation or "" for step in session.steps if step.tool_key not in listed),
        *(text for listing in setup.listings for text in listing.descriptions.values()),
    ]
    return Grammar(moves, whole, quotable)


def _offer(tool: ReadyTool, what: str, evidence: Evidence) -> Any:
    offer = getattr(tool, what)
    try:
        return offer and offer(evidence)
    except Exception as error:
        raise UsageError(
            f"The {what} of the tool {tool.key} raised {type(error).__name__}: {error}"
        ) from error
