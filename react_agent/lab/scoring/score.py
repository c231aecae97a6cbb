"""Scoring one run. Nothing here calls a model, so stored runs can be scored again."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any, NamedTuple

from react_agent.core.calls import Fault
from react_agent.core.run import NO_TOOL, Run, Status, Step
from react_agent.engines.react.parser import parse
from react_agent.lab.labels import NOT_FOUND, Label
from react_agent.lab.scoring.matching import holds, is_same
from react_agent.models.messages import Reply
from react_agent.schemas.validation import with_defaults
from react_agent.schemas.walking import types_of
from react_agent.support.text import json_or_text, to_json
from react_agent.toolsets.books.toolset import measures

UNREADABLE = "(unreadable)"
HELD = "(held)"
ANY_TOOL = "(any)"

SENT_JSON = "sent_json"


class Choice(NamedTuple):
    expected: tuple[str, ...]
    taken: dict[str, float]  # The chance of each tool. A generated call has the chance 1.
    wrong_arguments: tuple[str, ...] = ()

    @property
    def likeliest(self) -> str:
        return max(self.taken, key=self.taken.__getitem__)

    @property
    def chance(self) -> float:
        return min(1.0, sum(self.taken.get(tool, 0) for tool in self.expected))


def choice_of(run: Run, label: Label) -> Choice:
    """Return the call that comes nearest to the label. With `first_call`, only the first counts."""
    if run.chances is not None:
        keys = {name: key for key, name in run.settings.get("listed_as", {}).items()}
        chances = {keys.get(name, name): chance for name, chance in run.chances.items()}
        return Choice(tuple(keys.get(tool, tool) for tool in label.tools), chances)
    calls = [step for step in run.steps if step.tool]
    if not calls:
        taken = NO_TOOL if run.status == Status.ANSWERED else _unknown_name(run) or UNREADABLE
        is_held = any(step.held for step in run.steps)
        return Choice(label.tools or (ANY_TOOL,), {HELD if is_held else taken: 1})
    choices = []
    for step in calls[: 1 if run.settings.get("first_call") else None]:
        expected = label.tools or (str(step.tool_key),)
        if taken_as := [tool for tool in expected if tool in (step.tool_key, step.tool)]:
            choices.append(Choice(expected, {taken_as[0]: 1}, _wrong_arguments(run, step, label)))
    other = Choice(label.tools, {str(calls[0].tool_key): 1})
    return min(choices, key=lambda choice: len(choice.wrong_arguments), default=other)


def _unknown_name(run: Run) -> str | None:
    """Return the name of the tool that the model asked for, where there is no such tool."""
    for step in run.steps:
        if step.error == "unknown_function":
            return Reply.from_record(step.completion).calls[0].name
        if step.error == "unknown_tool" and isinstance(fault := parse(step.completion, []), Fault):
            return fault.detail
    return None


def _wrong_arguments(run: Run, step: Step, label: Label) -> tuple[str, ...]:
    given = {"input": step.input} if step.arguments is None else step.arguments
    if list(given) == ["input"]:  # The first prompt sets call any lone argument that.
        given = dict.fromkeys(label.arguments, given["input"])
    schemas = {tool["key"]: tool.get("parameters") for tool in run.settings.get("tools", ())}
    given, wanted = with_defaults(given, schemas.get(step.tool_key)), label.arguments
    return tuple(name for name in wanted if not is_same(given.get(name), wanted[name]))


class Score(NamedTuple):
    value: float  # This is 1 or 0 for a generated run, and else the chance of what is expected.
    faults: tuple[str, ...]  # These say what was wrong, in sentences.
    choice: Choice | None  # This is None if the row expects no call in particular.
    measures: dict[str, float | None]  # A measure that does not apply is None.

    @property
    def right(self) -> bool:
        return not self.faults


def score(run: Run, label: Label, *, approved: float = 1) -> Score:
    """Score a run. `approved` is what the user's scorer gave it, from 0 to 1."""
    choice = choice_of(run, label) if label.tools or label.arguments else None
    faults = [*_call_faults(choice, label), *_answer_faults(run, label)]
    value = (not faults) * approved
    if approved < 1:
        verdict = f"gave it {approved:g}" if approved else "did not accept it"
        faults.append(f"The scorer {verdict}.")
    right_tool = choice and choice.likeliest in choice.expected
    figures: dict[str, float | None] = {
        "right_tool": right_tool,
        "right_arguments": None,
        "grounded": run.grounded,
        "wrong_yet_grounded": run.grounded and bool(faults),
        **measures(run),
        **_json_shares(run),
        "format_errors": sum(step.is_format_error for step in run.steps),
        "failed_calls": sum(step.outcome in ("invalid", "failed") for step in run.steps),
        "steps": len(run.steps),
        "tokens": run.usage.total_tokens,
        "seconds": run.usage.seconds,
    }
    if run.settings.get("first_call"):  # No tool ran, so nothing could be grounded.
        figures |= dict.fromkeys(("grounded", "wrong_yet_grounded", "failed_calls", "steps"))
    if choice and run.chances is not None:
        value, figures["format_errors"] = choice.chance * approved, None
    elif choice and right_tool and label.arguments:
        figures["right_arguments"] = not choice.wrong_arguments
    return Score(float(value), tuple(faults), choice, figures)


def _call_faults(choice: Choice | None, label: Label) -> Iterator[str]:
    if choice and choice.likeliest == HELD:
        yield "A check held its call, so no tool was taken."
    elif choice and choice.likeliest not in choice.expected:
        yield f"It took {choice.likeliest}, not {' or '.join(choice.expected)}."
    for name in choice.wrong_arguments if choice else ():
        yield f"The argument {name} is not {to_json(label.arguments[name])}."


def _answer_faults(run: Run, label: Label) -> Iterator[str]:
    if not label.is_about_the_answer:
        return
    if not run.answer:
        yield f"It gave no answer. {run.error or ''}".strip()
        return
    if label.expects_not_found:
        yield from _faults_of_not_found(run)
    else:
        missing = (text for text in label.texts if not holds(run.answer or "", text))
        yield from (f"The answer does not hold {to_json(text)}." for text in missing)
    for text in label.rejected:
        if holds(run.answer, text):
            yield f"The answer holds {to_json(text)}, which it must not."
    if label.isbns and set(_chosen_isbns(run)) != set(label.isbns):
        yield _wrong_book(run, label)


def _chosen_isbns(run: Run) -> list[str]:
    return [book.isbn for book in run.books] if run.match in ("found", "several") else []


def _wrong_book(run: Run, label: Label) -> str:
    if run.match == "ambiguous" and not run.closing:
        return "The model was not asked which book it meant. Run the experiment again."
    return f"It chose {', '.join(_chosen_isbns(run)) or 'no book'}, not {', '.join(label.isbns)}."


def _faults_of_not_found(run: Run) -> Iterator[str]:
    from react_agent.toolsets.books.not_found import claims_beyond_the_question

    if chosen := _chosen_isbns(run):
        yield f"It found {', '.join(chosen)}."
    elif claims := claims_beyond_the_question(run, ignored=NOT_FOUND):
        yield f"The answer claims {', '.join(claims)}."
    elif run.books and run.grounded:
        yield "The answer rests on a record."


def _json_shares(run: Run) -> dict[str, float]:
    """Return the share of inputs that were JSON, for all the tools of one string and for each."""
    sent: dict[str, list[bool]] = {}
    tools = {tool["key"]: tool for tool in run.settings.get("tools", ())}
    for step in run.steps:
        if step.input is not None and _may_get_json(tools.get(step.tool_key), run):
            is_json = isinstance(json_or_text(step.input), dict | list)
            for key in (SENT_JSON, f"{SENT_JSON}:{step.tool_key}"):
                sent.setdefault(key, []).append(is_json)
    return {key: fmean(inputs) for key, inputs in sent.items()}


def _may_get_json(tool: dict[str, Any] | None, run: Run) -> bool:
    if not tool:
        return False
    if "parameters" not in tool:  # Of the built-in tools, only this one is ever asked for JSON.
        return tool["key"] == "book" and run.settings.get("engine") != "graph"
    fields = list(tool["parameters"].get("properties", {}).values())
    return len(fields) == 1 and types_of(fields[0]) - {"null"} == {"string"}
