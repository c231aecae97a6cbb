"""The grammar of the next step, built from what the tools offer. It knows nothing of books."""

import re
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from typing import Any

from react_agent.engines.session import Session
from react_agent.models.model import Choice, FreeLine, Grammar
from react_agent.support.errors import UsageError
from react_agent.support.text import has_kana, one_line, quotations
from react_agent.tools.tool import Evidence, ReadyTool

_INPUT_TOKENS = 64
_ANSWER_TOKENS = 120
_MAX_FIELDS = 4
_INPUT = "\nAction Input:"
_ANSWER = "\nFinal Answer:"


def next_step(session: Session) -> Grammar:
    """A move is a thought with the lines that follow from it, and the model chooses one."""
    wording = session.setup.prompts.content["guide"]
    tools, evidence, language = session.setup.tools, session.evidence, _language(session)
    asks_for = f" {wording['asks_for']}"
    offers = {tool.key: _offer(tool, "inputs", evidence) for tool in tools}
    values = {
        name: value
        for tool in tools
        for name, value in (_offer(tool, "values", evidence) or {}).items()
    }

    def answer(fields: Sequence[str]) -> str:
        sentences = (_sentence(field, values[field], wording, language) for field in fields)
        return f"{_ANSWER} {('' if language == 'ja' else ' ').join(sentences)}"

    moves = [] if session.limit_reached else list(_actions(session, offers, wording))
    planned = _named_fields(session.steps[0].thought, values, wording) if session.steps else []
    if values:
        moves.append(f" {wording['knows']}{answer(planned)}" if planned else asks_for)
    if _has_unlisted_facts(session):
        moves.append(f" {wording['knows']}{_ANSWER}")
    nothing_left = session.steps and (values or not any(offers.values()))
    if session.limit_reached or nothing_left or not moves:
        reason = "unavailable" if session.tool_is_down else "not_found"
        moves.append(f" {wording['gives_up']}{_ANSWER} {wording[language][reason]}")

    written = ""
    fields = [name for tool in tools for name in _offer(tool, "fields", evidence) or ()]
    if fields and not session.steps and not values:
        # A small model tells best what is asked while the question is the last thing it has read.
        # Asked again after a record, it drifts; so its answer is held to what it says here.
        written = yield Choice([asks_for, *(move for move in moves if move.endswith(_INPUT))])
        if written == asks_for:
            yield from _choose_fields(fields, wording)
            written = ""
    written = written or (yield Choice(moves))

    if written == asks_for:
        yield Choice([answer((yield from _choose_fields(values, wording)))])
    elif written.endswith(_ANSWER):
        yield FreeLine(_ANSWER_TOKENS)
    elif written.endswith(_INPUT):
        yield FreeLine(_INPUT_TOKENS)


def _actions(
    session: Session, offers: Mapping[str, Any], wording: Mapping[str, Any]
) -> Iterator[str]:
    for key, name, _ in session.setup.listings:
        lines = f"\nAction: {name}{_INPUT}"
        thought = wording["thoughts"].get(key, wording["thoughts"]["other"]).replace("{tool}", name)
        if offers[key] is None:
            yield f" {thought.replace('{input}', '')}{lines}"
        for text in map(one_line, offers[key] or ()):
            if not any((step.tool_key, step.input) == (key, text) for step in session.steps):
                yield f" {thought.replace('{input}', text)}{lines} {text}\n"


def _choose_fields(
    fields: Collection[str], wording: Mapping[str, Any]
) -> Generator[Choice | FreeLine, str, list[str]]:
    """The model names what the question asks for, one field after another."""
    chosen: list[str] = []
    while True:
        by_phrase = _by_phrase([field for field in fields if field not in chosen], wording)
        more = len(chosen) + 1 < min(len(fields), _MAX_FIELDS)
        endings = dict.fromkeys(wording["last_field"], False)
        endings |= {ending: True for ending in wording["next_field"] if more}
        options = {
            f" {phrase}{end}": (by_phrase[phrase], endings[end])
            for phrase in by_phrase
            for end in endings
        }
        field, goes_on = options[(yield Choice(list(options)))]
        chosen.append(field)
        if not goes_on:
            return chosen


def _named_fields(thought: str, fields: Collection[str], wording: Mapping[str, Any]) -> list[str]:
    """Reads back what `_choose_fields` wrote."""
    by_phrase = _by_phrase(fields, wording)
    if not by_phrase or not thought.startswith(wording["asks_for"]):
        return []
    sentence = thought.removeprefix(wording["asks_for"]).partition(". ")[0]
    phrases = "|".join(map(re.escape, sorted(by_phrase, key=len, reverse=True)))
    return [by_phrase[phrase] for phrase in re.findall(rf"(?<= )(?:{phrases})", sentence)]


def _by_phrase(fields: Collection[str], wording: Mapping[str, Any]) -> dict[str, str]:
    return {
        phrase: field
        for field in fields
        for phrase in wording["fields"].get(field, {}).get("called", [field])
    }


def _sentence(field: str, value: str | None, wording: Mapping[str, Any], language: str) -> str:
    label = wording["fields"].get(field, {}).get(language, field)
    template: str = wording[language]["value" if value else "no_value"]
    return template.replace("{field}", label).replace("{value}", one_line(str(value)))


def _has_unlisted_facts(session: Session) -> bool:
    """A tool that lists no values can be quoted only in free text."""
    tools = session.setup.tools
    # Search results are leads, to be answered from only when no tool could confirm them.
    quotable = {
        tool.key
        for tool in tools
        if not tool.values and not (tool.shorten and any(t.values for t in tools))
    }
    return any(step.outcome == "ok" and step.tool_key in quotable for step in session.steps)


def _language(session: Session) -> str:
    """That of the question, leaving aside the names in it."""
    text = session.question
    for name in (*quotations(text), *(step.input or "" for step in session.steps)):
        text = text.replace(name, "") or text
    return "ja" if has_kana(text if re.search("[a-z]", text) else session.question) else "en"


def _offer(tool: ReadyTool, what: str, evidence: Evidence) -> Any:
    offer = getattr(tool, what)
    try:
        return offer and offer(evidence)
    except Exception as error:
        raise UsageError(
            f"The {what} of the tool {tool.key} raised {type(error).__name__}: {error}"
        ) from error
