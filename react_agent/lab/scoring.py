"""Scoring one run. Nothing here calls a model, so old runs can be scored again."""

import re
from typing import NamedTuple

from react_agent.agent.from_toolsets import check_answer, measures
from react_agent.core.run import REPEATED, Run, Status, Step
from react_agent.lab.labels import NO_TOOL, Label
from react_agent.lab.matching import holds, is_same

NOT_FOUND = "NOT_FOUND"
UNREADABLE = "(unreadable)"

_SAYS_NOT_FOUND = re.compile(
    r"(?i)(not|n['’]t|never|unable to|no way to) (\w+ ){0,2}(find|found|locate|exist)|not_found"
    r"|\bno (\w+ ){0,2}(book|record|result|match)|見つか(りません|らな|らず)|見つけられ(ません|な)"
    r"|見当たりません|存在しな|存在しません|該当.{0,12}(ありません|なし)"
)


class Choice(NamedTuple):
    expected: str
    taken: str
    wrong_arguments: tuple[str, ...]


class Score(NamedTuple):
    right: bool
    choice: Choice | None  # None if the row expects no call in particular
    measures: dict[str, float | None]  # None where one does not apply


def score(run: Run, label: Label, *, approved: bool = True) -> Score:
    """`approved` is the word of the user's scorer."""
    grounded, answer = check_answer(run).grounded, run.answer or ""
    if [text.upper() for text in label.texts] == [NOT_FOUND]:
        is_said = bool(_SAYS_NOT_FOUND.search(answer)) and not grounded
    else:
        is_said = all(holds(answer, text) for text in label.texts)
    choice = _choice(run, label) if label.tool or label.arguments else None
    right_tool = choice and choice.taken == choice.expected
    right = approved and is_said and (not choice or bool(right_tool and not choice.wrong_arguments))
    figures: dict[str, float | None] = {
        "right_tool": right_tool,
        "right_arguments": not choice.wrong_arguments
        if choice and right_tool and label.arguments
        else None,
        "grounded": grounded,
        "wrong_yet_grounded": grounded and not right,
        **measures(run),
        "format_errors": sum(not s.tool and s.error not in (None, REPEATED) for s in run.steps),
        "steps": len(run.steps),
        "tokens": run.usage.input_tokens + run.usage.output_tokens,
        "seconds": run.usage.seconds,
    }
    if run.settings.get("first_call"):  # no tool ran, so nothing could be grounded
        figures |= dict.fromkeys(("grounded", "wrong_yet_grounded", "steps"))
    return Score(right, choice, figures)


def _choice(run: Run, label: Label) -> Choice:
    """Of a whole run, the call that comes nearest. With `first_call`, the first."""
    calls = [step for step in run.steps if step.tool][
        : 1 if run.settings.get("first_call") else None
    ]
    if not calls:
        taken = NO_TOOL if run.status == Status.ANSWERED else UNREADABLE
        return Choice(label.tool or "(any)", taken, ())
    choices = [
        Choice(
            label.tool or str(step.tool_key),
            label.tool or str(step.tool_key),
            _wrong_arguments(step, label),
        )
        for step in calls
        if label.tool in (None, step.tool_key, step.tool)
    ]
    other = Choice(str(label.tool), str(calls[0].tool_key), ())
    return min(choices, key=lambda choice: len(choice.wrong_arguments), default=other)


def _wrong_arguments(step: Step, label: Label) -> tuple[str, ...]:
    given = {"input": step.input} if step.arguments is None else step.arguments
    if list(given) == ["input"]:  # as the first prompt sets call any lone argument
        given = dict.fromkeys(label.arguments, given["input"])
    return tuple(
        name for name, value in label.arguments.items() if not is_same(given.get(name), value)
    )
