"""Reading the files of dialogues, whose form `dialogues/GUIDE.md` describes."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("dialogues")

_SLIP = "[slip] "
_CALL = re.compile(
    r"Thought: (.+)\nAction: (.+)\nAction Input: (.+)\nObservation: ((?s:.+?))\n(?=Thought: )"
)
_ENDING = re.compile(
    r"Thought: (?P<thought>.+)\nFinal Answer: (?P<answer>(?s:.+?))"
    r"(?:\nAbout: (?P<about>.+)|\nSchema: (?P<schema>.+)\nTyped: (?P<typed>.+))?"
)
_ARGUMENTS_BEGIN = re.compile(
    r"\n(?:Its one argument:|Input: a JSON object with .*|Input: \{\})$", re.M
)
_ARGUMENT = re.compile(
    r"^  - (?P<name>\S+) \((?P<type>[^,)]+)(?P<optional>, optional)?"
    r"(?:, (?:each )?one of (?P<allowed>.+?))?(?:, default (?P<default>.+?))?\)"
    r"(?:: (?P<about>.*))?$",
    re.M,
)


@dataclass(frozen=True)
class ToolSpec:
    """A tool of a world. With no `parameters`, it takes a string that nothing describes."""

    name: str
    description: str
    parameters: dict[str, Any] | None


@dataclass(frozen=True)
class Call:
    """One step before the answer. A slip is shown to the model, and not learnt."""

    thought: str
    tool: str
    input: str
    observation: str
    is_slip: bool


@dataclass(frozen=True)
class Dialogue:
    """A question, its steps and its answer, and perhaps the reply to a closing request."""

    kind: str
    question: str
    calls: list[Call]
    thought: str
    answer: str
    about: str | None
    schema: str | None
    typed: str | None


@dataclass(frozen=True)
class World:
    """Some tools, and the dialogues that use them."""

    name: str
    tools: list[ToolSpec]
    instructions: str
    dialogues: list[Dialogue]


def read_worlds(path: Path) -> list[World]:
    blocks = re.split(r"^=== ", path.read_text("utf-8"), flags=re.M)[1:]
    return [_world(block) for block in blocks]


def in_pairs(worlds: list[World]) -> list[list[World]]:
    """Put each world that is named "X B" with its "X A", and leave the others alone."""
    groups: list[list[World]] = []
    for world in worlds:
        if groups and world.name == groups[-1][0].name.removesuffix(" A") + " B":
            groups[-1].append(world)
        else:
            groups.append([world])
    return groups


def _world(block: str) -> World:
    head, *dialogues = re.split(r"^--- ", block, flags=re.M)
    head, _, instructions = head.partition("\n! ")
    name, *tools = re.split(r"^@ ", head, flags=re.M)
    return World(
        name=name.strip(),
        tools=[_tool(text.strip()) for text in tools],
        instructions=instructions.strip(),
        dialogues=[_dialogue(text.strip()) for text in dialogues],
    )


def _tool(text: str) -> ToolSpec:
    name, _, text = text.partition(": ")
    description, *argument_lines = _ARGUMENTS_BEGIN.split(text, maxsplit=1)
    if not argument_lines:
        return ToolSpec(name, description, None)
    properties = {}
    required = []
    for line in argument_lines[0].strip("\n").splitlines():
        argument = _ARGUMENT.fullmatch(line)
        if not argument:
            raise ValueError(f"The tool {name} has an unreadable argument: {line}")
        properties[argument["name"]] = _field(argument)
        if not argument["optional"]:
            required.append(argument["name"])
    schema = {"type": "object", "properties": properties, "required": required}
    return ToolSpec(name, description, schema)


def _field(argument: re.Match[str]) -> dict[str, Any]:
    kind, _, form = argument["type"].partition(" as ")
    value: dict[str, Any] = {"type": kind}
    if form:
        value["format"] = form
    if argument["allowed"]:
        value["enum"] = json.loads(f"[{argument['allowed']}]")
    field = value
    if kind.endswith(" of strings"):
        field = {"type": "array", "items": value | {"type": "string"}}
    if argument["default"]:
        field["default"] = json.loads(argument["default"])
    if argument["about"]:
        field["description"] = argument["about"]
    return field


def _dialogue(text: str) -> Dialogue:
    kind, _, text = text.partition("\nQuestion: ")
    question, _, steps = text.partition("\nThought: ")
    rest = f"Thought: {steps}"
    calls = []
    while call := _CALL.match(rest):
        thought, tool, sent, observation = call.groups()
        is_slip = thought.startswith(_SLIP)
        calls.append(Call(thought.removeprefix(_SLIP), tool, sent, observation, is_slip))
        rest = rest[call.end() :]
    ending = _ENDING.fullmatch(rest)
    if not ending or re.search(r"^(Thought|Action|Observation)", ending["answer"], re.M):
        raise ValueError(f"The dialogue of this question cannot be read: {question}")
    return Dialogue(kind, question, calls, **ending.groupdict())
