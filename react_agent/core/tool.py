"""What the engines know of a tool, whichever toolset it came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from react_agent.books.book import Book
from react_agent.core.run import Outcome, Step
from react_agent.core.schema import Schema, alternatives, types_of

Arguments = dict[str, Any]


class ToolCall(NamedTuple):
    tool: "ReadyTool"
    arguments: Arguments
    input: str  # The arguments as the text engine writes them.
    fault: str = ""  # Why the input gave no arguments.


@dataclass(frozen=True)
class Result:
    """What a tool returned. The prompt set words any failure, so variants can share a result."""

    text: str = ""
    outcome: Outcome = "ok"
    message: str | None = None  # A key of the prompt set's messages, with `text` as its detail.
    code: str | None = None  # With this, the observation is {"error": code, "hint": message}.
    books: tuple[Book, ...] = ()


class Observation(str):
    """The text that the model reads. LangChain passes it on as a string, with its data attached."""

    result: Result
    error: str | None

    @classmethod
    def of(cls, text: str, result: Result, error: str | None = None) -> "Observation":
        observation = cls(text)
        observation.result, observation.error = result, error
        return observation


@dataclass(frozen=True)
class Evidence:
    """What a run has seen so far."""

    question: str
    steps: Sequence[Step]
    books: Sequence[Book] = ()
    earlier_books: Sequence[Book] = ()  # Those of the conversation's last answer.


Inputs = Callable[[Evidence], Sequence[str] | None]
Values = Callable[[Evidence], Mapping[str, str | None]]


@dataclass(frozen=True)
class ReadyTool:
    """A tool that a toolset has loaded."""

    key: str  # Options and prompt sets know it by this.
    run: Callable[[Arguments], Result]
    parameters: Schema
    # The description and the name hold unless the prompt set has its own.
    description: str = ""
    name: str = ""
    server: str = ""  # The MCP server or the file that it came from.
    instructions: str = ""  # What that server tells a model about all its tools.

    # Stored results are reused only while both of these stay the same.
    identity: str = ""  # Its back end, its address or its source code.
    revision: str = ""  # What stands behind that, such as imported modules or a server's env.
    credentials: str = ""  # A hash of its keys. Frozen results depend on it, and whole runs do not.

    prepare: Callable[[], object] = lambda: None  # Raises UsageError if the tool cannot work.
    user_defined: bool = False  # No shipped prompt set describes it.
    needs_description: bool = False  # The user could give it one, and probably forgot.
    stateful: bool = False  # Another call may change its results.
    read_only: bool = False  # It changes no other tool's results.
    pollable: bool = False  # Its result may change by itself, so a repeated call makes sense.
    needs_consent: bool = False  # It may write, so it never runs unasked.
    return_direct: bool = False  # Its result is the answer.
    schema_is_final: bool = False  # Every prompt set shows the schema as it stands.
    main_argument: str | None = None  # Of several arguments, the one that takes plain text.

    # These three narrow what a guided model may send, and add to what an answer may say.
    inputs: Inputs | None = None
    values: Values | None = None
    query_endings: Sequence[str] = ()  # A zero-shot input quotes the question, then one of these.

    # Given a field's path and its new description, this returns OpenAPI Overlay actions.
    overlay_actions: Callable[[str, str], list[dict[str, Any]]] | None = None

    @property
    def text_argument(self) -> str | None:
        """The name of its only argument, if that is free text."""
        match list(self.parameters.get("properties", {}).items()):
            case [(name, only)] if types_of(only) - {"null"} == {"string"}:
                return None if any("enum" in form for form in alternatives(only)) else str(name)
        return None

    def to_record(self) -> dict[str, Any]:
        """Describe it for a Run. A user's tool can then be replayed without its code or server."""
        record: dict[str, Any] = {"key": self.key, "identity": self.identity}
        if self.user_defined:
            record |= {name: getattr(self, name) for name in ("description", "parameters", "name")}
        if self.instructions:
            record |= {"server": self.server, "instructions": self.instructions}
        return record | ({"return_direct": True} if self.return_direct else {})


def wrong_arguments(causes: Sequence[str]) -> Result:
    return Result(" ".join(causes), "invalid", "wrong_arguments")
