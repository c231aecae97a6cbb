"""Scoring one run. Nothing here calls a model, so stored runs can be scored again."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from react_agent.core.run import Run
from react_agent.lab.scoring.choice import HELD, Choice, choice_of
from react_agent.lab.scoring.labels import Label
from react_agent.lab.scoring.matching import holds
from react_agent.support.text import to_json
from react_agent.toolsets.books.toolset import measures

NOT_FOUND = "NOT_FOUND"

_SAYS_NOT_FOUND = re.compile(
    r"(?i)(not|n['’]t|never|unable to|no way to) (\w+ ){0,2}(find|found|locate|exist)|not_found"
    r"|\bno (\w+ ){0,2}(book|record|result|match)|見つか(りません|らな|らず)|見つけられ(ません|な)"
    r"|見当たりません|存在しな|存在しません|該当.{0,12}(ありません|なし)"
)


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
