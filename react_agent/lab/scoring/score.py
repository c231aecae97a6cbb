"""Scoring one run. Nothing here calls a model, so stored runs can be scored again."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from react_agent.core.calls import Fault
from react_agent.core.run import NO_TOOL, Run, Status, Step
from react_agent.engines.react.parser import parse
from react_agent.lab.scoring.labels import Label
from react_agent.lab.scoring.matching import holds, is_same
from react_agent.models.messages import Reply
from react_agent.schemas.validation import with_defaults
from react_agent.support.text import to_json
from react_agent.toolsets.books.toolset import measures

UNREADABLE = "(unreadable)"
HELD = "(held)"
ANY_TOOL = "(any)"

NOT_FOUND = "NOT_FOUND"

_SAYS_NOT_FOUND = re.compile(
    r"(?i)(not|n['’]t|never|unable to|no way to) (\w+ ){0,2}(find|found|locate|exist)|not_found"
    r"|\bno (\w+ ){0,2}(book|record|result|match)|見つか(りません|らな|らず)|見つけられ(ません|な)"
    r"|見当たりません|存在しな|存在しません|該当.{0,12}(ありません|なし)"
)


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
        "format_errors": sum(step.is_format_error for step in run.steps),
        "steps": len(run.steps),
        "tokens": run.usage.input_tokens + run.usage.output_tokens,
        "seconds": run.usage.seconds,
    }
    if run.settings.get("first_call"):  # No tool ran, so nothing could be grounded.
        figures |= dict.fromkeys(("grounded", "wrong_yet_grounded", "steps"))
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
    if label.texts and not run.answer:
        yield f"It gave no answer. {run.error or ''}".strip()
    elif [text.upper() for text in label.texts] == [NOT_FOUND]:
        if run.grounded or not _SAYS_NOT_FOUND.search(run.answer or ""):
            yield "The answer does not say that nothing was found."
    else:
        missing = (text for text in label.texts if not holds(run.answer or "", text))
        yield from (f"The answer does not hold {to_json(text)}." for text in missing)
