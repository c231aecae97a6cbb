"""Finding the faults in files of dialogues: python -m scripts.training.check [FILE...]"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from react_agent.schemas.validation import faults_in
from scripts.training.dialogue_files import FOLDER, Call, Dialogue, World, read_worlds

_LONGEST_THOUGHT = 24  # In words.
_JAPANESE = re.compile(r"[ぁ-ヺー一-鿿]+")


def faults_of_file(path: Path) -> Iterator[str]:
    for world in read_worlds(path):
        for dialogue in world.dialogues:
            for fault in faults_of(dialogue, world):
                yield f"{path.name}: {world.name}: {dialogue.question[-40:]!r}: {fault}"


def faults_of(dialogue: Dialogue, world: World) -> Iterator[str]:
    """Yield what would teach the model to invent, or to send a call that cannot run."""
    known = f"{world.tools} {world.instructions} {dialogue.question}"
    for call in dialogue.calls:
        if not call.is_slip:
            yield from _faults_of_call(call, world, known)
        known += f" {call.observation}"

    thoughts = [dialogue.thought, *(call.thought for call in dialogue.calls)]
    if any(len(thought.split()) > _LONGEST_THOUGHT for thought in thoughts):
        yield "a thought is too long"
    for identifier in (dialogue.about or "none").split(", "):
        if identifier != "none" and identifier not in known:
            yield f"{identifier} is in no result"
    if dialogue.schema and dialogue.typed:
        wrapped = {"properties": {"typed": json.loads(dialogue.schema)}}
        yield from faults_in({"typed": json.loads(dialogue.typed)}, wrapped)

    known_digits = re.sub(r"[-,\s]", "", known)
    written = [dialogue.answer, *(call.input for call in dialogue.calls if not call.is_slip)]
    for number in re.findall(r"\d{9,}", "\n".join(written).replace("-", "")):
        if number not in known_digits:
            yield f"{number} has no source"


def _faults_of_call(call: Call, world: World, known: str) -> Iterator[str]:
    for word in _JAPANESE.findall(call.thought):
        if word not in known:
            yield f"the thought has {word}, which nobody gave"
    tool = next((tool for tool in world.tools if tool.name == call.tool), None)
    if tool is None:
        yield f"there is no tool {call.tool}"
        return
    properties = tool.parameters["properties"] if tool.parameters else {"input": {"type": "string"}}
    takes_text = [field["type"] for field in properties.values()] == ["string"]
    if takes_text and not call.input.startswith("{"):
        return
    try:
        arguments = json.loads(call.input)
    except ValueError:
        yield f"{call.input} is not JSON"
        return
    if tool.parameters and not takes_text:
        yield from faults_in(arguments, tool.parameters)


if __name__ == "__main__":
    files = [Path(name) for name in sys.argv[1:]] or sorted(FOLDER.glob("*.txt"))
    faults = [fault for file in files for fault in faults_of_file(file)]
    sys.exit("\n".join(faults) or None)
