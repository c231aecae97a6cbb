"""What the engines know of a tool, whichever toolset it came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from react_agent.books.book import Book
from react_agent.core.run import Outcome, Step

Arguments = dict[str, Any]


class ToolCall(NamedTuple):
    tool: "ReadyTool"
    arguments: Arguments
    input: str  # as the text engine writes it
    fault: str = ""  # why the input gave no arguments


@dataclass(frozen=True)
class Result:
    """Data only. The prompt set words any failure, so one result can serve every variant."""

    text: str = ""
    outcome: Outcome = "ok"
    message: str | None = None  # a key of the prompt set's messages; `text` is its detail
    code: str | None = None  # makes the observation {"error": code, "hint": message}
    books: tuple[Book, ...] = ()


@dataclass(frozen=True)
class Evidence:
    """What a run has seen so far."""

    question: str
    steps: Sequence[Step]
    books: Sequence[Book] = ()
    earlier_books: Sequence[Book] = ()  # from the conversation's last answer


Inputs = Callable[[Evidence], Sequence[str] | None]
Values = Callable[[Evidence], Mapping[str, str | None]]


@dataclass(frozen=True)
class ReadyTool:
    key: str  # as options and prompt sets know it
    run: Callable[[Arguments], Result]
    parameters: Mapping[str, Any]  # a JSON schema with no references
    description: str = ""  # these two hold unless the prompt set has its own
    name: str = ""
    identity: str = ""  # whatever else decides its results, such as a back end or source code
    prepare: Callable[[], object] = lambda: None  # raises UsageError if it cannot work
    own: bool = False  # a user's, which no shipped prompt set describes
    needs_description: bool = False  # the user could give it one, and likely forgot
    stateful: bool = False  # another call may change its results
    read_only: bool = False  # it changes no other tool's results
    bare: str | None = None  # of several arguments, the one that takes an input that is no object
    inputs: Inputs | None = None  # for guidance: all that it may be given now
    values: Values | None = None  # for guidance: what may be copied from its results

    @property
    def text_argument(self) -> str | None:
        """Its only argument, if that is free text."""
        match list(self.parameters.get("properties", {}).items()):
            case [(name, {"type": "string"} as only)] if "enum" not in only:
                return str(name)
        return None

    def recorded(self) -> dict[str, Any]:
        """For a user's own tool, enough to replay a run without its code or its server."""
        own = {"description": self.description, "parameters": self.parameters, "name": self.name}
        return {"key": self.key, "identity": self.identity} | (own if self.own else {})


def schema(**properties: str) -> dict[str, Any]:
    """A JSON schema. A lone parameter is required; of several, any may be left out."""
    return {
        "type": "object",
        "properties": {name: {"type": kind} for name, kind in properties.items()},
        "required": list(properties) if len(properties) == 1 else [],
    }


def wrong_arguments(causes: Sequence[str]) -> Result:
    return Result(" ".join(causes), "invalid", "wrong_arguments")
