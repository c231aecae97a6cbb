"""Scoring one run. Nothing here calls a model, so stored runs can be scored again."""

from collections.abc import Iterator, Mapping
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
    """The tool that a run took, beside those that its label accepts."""

    expected: tuple[str, ...]
    taken: dict[str, float]  # The chance of each tool. A generated call has the chance 1.
    wrong_arguments: tuple[str, ...] = ()

    @property
    def likeliest(self) -> str:
        return max(self.taken, key=self.taken.__getitem__)

    @property
    def chance(self) -> float:
        """The chance that one of the expected tools is taken."""
        total = sum(self.taken.get(tool, 0) for tool in self.expected)
        return min(1.0, total)


def choice_of(run: Run, label: Label) -> Choice:
    """Return the call that comes nearest to the label. With `first_call`, only the first counts."""
    if run.chances is not None:
        return _choice_by_probability(run, run.chances, label)
    calls = [step for step in run.steps if step.tool]
    if not calls:
        expected = label.tools or (ANY_TOOL,)
        return Choice(expected, taken={_taken_without_a_call(run): 1})
    if run.settings.get("first_call"):
        calls = calls[:1]
    choices = []
    for step in calls:
        expected = label.tools or (str(step.tool_key),)
        step_names = (step.tool_key, step.tool)
        matching = [tool for tool in expected if tool in step_names]
        if matching:
            wrong = _wrong_arguments(run, step, label)
            choices.append(Choice(expected, taken={matching[0]: 1}, wrong_arguments=wrong))
    if not choices:
        first_tool = str(calls[0].tool_key)
        return Choice(label.tools, taken={first_tool: 1})
    return min(choices, key=lambda choice: len(choice.wrong_arguments))


def _choice_by_probability(run: Run, chances: Mapping[str, float], label: Label) -> Choice:
    """Return the measured chances, with each tool under its key and not its listed name."""
    listed_as = run.settings.get("listed_as", {})
    keys = {name: key for key, name in listed_as.items()}
    taken = {keys.get(name, name): chance for name, chance in chances.items()}
    expected = tuple(keys.get(tool, tool) for tool in label.tools)
    return Choice(expected, taken)


def _taken_without_a_call(run: Run) -> str:
    """Return what stands for the tool of a run that called none."""
    if run.status == Status.ANSWERED:
        taken = NO_TOOL
    else:
        taken = _unknown_name(run) or UNREADABLE
    is_held = any(step.held for step in run.steps)
    return HELD if is_held else taken


def _unknown_name(run: Run) -> str | None:
    """Return the name of the tool that the model asked for, where there is no such tool."""
    for step in run.steps:
        if step.error == "unknown_function":
            return Reply.from_record(step.completion).calls[0].name
        if step.error == "unknown_tool":
            parsed = parse(step.completion, [])
            if isinstance(parsed, Fault):
                return parsed.detail
    return None


def _wrong_arguments(run: Run, step: Step, label: Label) -> tuple[str, ...]:
    """Return the names of the label's arguments to which the call gave another value."""
    given = {"input": step.input} if step.arguments is None else step.arguments
    if list(given) == ["input"]:  # The first prompt sets call any lone argument that.
        given = dict.fromkeys(label.arguments, given["input"])
    tools = run.settings.get("tools", ())
    schemas = {tool["key"]: tool.get("parameters") for tool in tools}
    given = with_defaults(given, schemas.get(step.tool_key))
    wrong = []
    for name, wanted in label.arguments.items():
        if not is_same(given.get(name), wanted):
            wrong.append(name)
    return tuple(wrong)


class Score(NamedTuple):
    value: float  # 1 or 0 for a generated run, and otherwise the chance of what is expected.
    faults: tuple[str, ...]  # What was wrong, in sentences.
    choice: Choice | None  # None if the row expects no call in particular.
    measures: dict[str, float | None]  # A measure that does not apply is None.

    @property
    def right(self) -> bool:
        return not self.faults


def score(run: Run, label: Label, *, approved: float = 1) -> Score:
    """Score a run. `approved` is what the user's scorer gave it, from 0 to 1."""
    choice = None
    faults: list[str] = []
    if label.tools or label.arguments:
        choice = choice_of(run, label)
        faults += _call_faults(choice, label)
    faults += _answer_faults(run, label)

    if choice and run.chances is not None:
        value = choice.chance
    else:
        value = 0 if faults else 1
    if approved < 1:
        verdict = f"gave it {approved:g}" if approved else "did not accept it"
        faults.append(f"The scorer {verdict}.")
    return Score(
        value=float(value * approved),
        faults=tuple(faults),
        choice=choice,
        measures=_measures(run, label, choice, is_wrong=bool(faults)),
    )


def _measures(
    run: Run, label: Label, choice: Choice | None, *, is_wrong: bool
) -> dict[str, float | None]:
    """Measure how a run behaved, apart from its score."""
    right_tool = None
    if choice:
        right_tool = choice.likeliest in choice.expected
    figures: dict[str, float | None] = {
        "right_tool": right_tool,
        "right_arguments": None,
        "grounded": run.grounded,
        "wrong_yet_grounded": is_wrong if run.grounded else run.grounded,
        **measures(run),
        **_json_shares(run),
        "format_errors": sum(1 for step in run.steps if step.is_format_error),
        "failed_calls": sum(1 for step in run.steps if step.outcome in ("invalid", "failed")),
        "steps": len(run.steps),
        "tokens": run.usage.total_tokens,
        "seconds": run.usage.seconds,
    }
    if run.settings.get("first_call"):  # No tool ran, so nothing could be grounded.
        for name in ("grounded", "wrong_yet_grounded", "failed_calls", "steps"):
            figures[name] = None
    if choice and run.chances is not None:
        figures["format_errors"] = None
    elif choice and right_tool and label.arguments:
        figures["right_arguments"] = not choice.wrong_arguments
    return figures


def _call_faults(choice: Choice, label: Label) -> Iterator[str]:
    if choice.likeliest == HELD:
        yield "A check held its call, so no tool was taken."
    elif choice.likeliest not in choice.expected:
        yield f"It took {choice.likeliest}, not {' or '.join(choice.expected)}."
    for name in choice.wrong_arguments:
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
        for text in label.texts:
            if not holds(run.answer, text):
                yield f"The answer does not hold {to_json(text)}."
    for text in label.rejected:
        if holds(run.answer, text):
            yield f"The answer holds {to_json(text)}, which it must not."
    if label.isbns and set(_chosen_isbns(run)) != set(label.isbns):
        yield _wrong_book(run, label)


def _chosen_isbns(run: Run) -> list[str]:
    if run.match not in ("found", "several"):
        return []
    return [book.isbn for book in run.books]


def _wrong_book(run: Run, label: Label) -> str:
    if run.match == "ambiguous" and not run.closing:
        return "The model was not asked which book it meant. Run the experiment again."
    chosen = ", ".join(_chosen_isbns(run)) or "no book"
    expected = ", ".join(label.isbns)
    return f"It chose {chosen}, not {expected}."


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
        tool = tools.get(step.tool_key)
        if step.input is None or not _may_get_json(tool, run):
            continue
        is_json = isinstance(json_or_text(step.input), dict | list)
        for key in (SENT_JSON, f"{SENT_JSON}:{step.tool_key}"):
            sent.setdefault(key, []).append(is_json)
    return {key: fmean(inputs) for key, inputs in sent.items()}


def _may_get_json(tool: dict[str, Any] | None, run: Run) -> bool:
    """Tell whether a tool takes one string, in which a model might send JSON."""
    if not tool:
        return False
    if "parameters" not in tool:  # Of the built-in tools, only this one is ever asked for JSON.
        return tool["key"] == "book" and run.settings.get("engine") != "graph"
    properties = tool["parameters"].get("properties", {})
    if len(properties) != 1:
        return False
    (schema,) = properties.values()
    return types_of(schema) - {"null"} == {"string"}
