"""Which tool a run took, and whether it was the expected one."""

from typing import NamedTuple

from react_agent.core.run import NO_TOOL, Run, Status, Step
from react_agent.engines.react.parser import parse
from react_agent.engines.reading import Fault
from react_agent.lab.scoring.labels import Label
from react_agent.lab.scoring.matching import is_same
from react_agent.models.messages import Reply
from react_agent.schemas.validation import with_defaults

UNREADABLE = "(unreadable)"
HELD = "(held)"
ANY_TOOL = "(any)"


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
