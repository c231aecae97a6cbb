"""What the engines know of a tool, whichever toolset it came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

from react_agent.books.book import Book
from react_agent.core.approval import Effect
from react_agent.core.run import Outcome, Step, WriteResult
from react_agent.schemas.validation import as_meant, faults_in
from react_agent.schemas.walking import Schema, alternatives, normalised, types_of
from react_agent.support.errors import UsageError

Arguments = dict[str, Any]


class ToolCall(NamedTuple):
    """A call to a real tool. This one object is checked, and then run."""

    tool: "ReadyTool"
    arguments: Arguments
    input: str  # The arguments as the text engine writes them.
    fault: "Result | None" = None  # What the model gets in place of a result, for bad arguments.


@dataclass(frozen=True)
class Result:
    """What a tool returned. The prompt set words any failure, so variants can share a result."""

    text: str = ""
    outcome: Outcome = "ok"
    message: str | None = None  # A key of the prompt set's messages, with `text` as its detail.
    code: str | None = None  # With this, the observation is {"error": code, "hint": message}.
    books: tuple[Book, ...] = ()
    cause: str | None = None  # The key of a message that words `text`, before `message` does.
    was_sent: bool = True  # False if the tool's service cannot have got the call.
    value: Any = field(default=None, compare=False)  # What a Python tool returned, as it was.

    @property
    def write_result(self) -> WriteResult:
        """How the call ended, if it was a write. After an outage, it may have worked or not."""
        if self.outcome == "invalid" or not self.was_sent:
            return "not_started"
        if self.outcome == "unavailable":
            return "unknown"
        return "failed" if self.outcome == "failed" else "done"

    @classmethod
    def wrong_arguments(cls, *details: str, cause: str | None = None) -> Self:
        return cls(" ".join(details), "invalid", "wrong_arguments", cause=cause)


class Observation(str):
    """The text that the model reads. LangChain passes it on as a string, with its data attached."""

    result: Result
    error: str | None
    cut_at: int | None

    @classmethod
    def of(
        cls, text: str, result: Result, error: str | None = None, cut_at: int | None = None
    ) -> Self:
        observation = cls(text)
        observation.result = result
        observation.error = error
        observation.cut_at = cut_at
        return observation


@dataclass(frozen=True)
class Evidence:
    """What a run has seen so far."""

    question: str
    steps: Sequence[Step]
    books: Sequence[Book] = ()


RunTool = Callable[[Arguments], Result]
Inputs = Callable[[Evidence], Sequence[str] | None]
Values = Callable[[Evidence], Mapping[str, str | None]]


@dataclass(frozen=True)
class ReadyTool:
    """A tool that a toolset has loaded."""

    key: str  # Options and prompt sets know it by this.
    run: RunTool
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
    is_current: Callable[[], bool] = lambda: True  # False once its server has other tools.
    effect: Effect = None
    # Prompt sets describe a built-in tool, and it has its own rules in place of the call checks.
    built_in: bool = False
    loose_input: bool = False  # It finds what it needs in one line of any shape.
    freezable: bool = True  # An experiment may keep its results.
    needs_description: bool = False  # The user could give it one, and probably forgot.
    return_direct: bool = False  # Its result is the answer.
    gives_books: bool = False  # Its results have records.
    labels: Mapping[str, Any] = field(default_factory=dict)  # LangChain's `tags` and `metadata`.
    schema_is_final: bool = False  # Every prompt set shows the schema as it stands.
    takes_bare_text: bool = False  # Its one argument has no name that a text prompt could list.
    main_argument: str | None = None  # Of several arguments, the one that takes plain text.

    inputs: Inputs | None = None  # This narrows what a guided model may send.
    values: Values | None = None  # This adds to what an answer may say.

    # Given a field's path and its new description, this returns OpenAPI Overlay actions.
    overlay_actions: Callable[[str, str], list[dict[str, Any]]] | None = None

    @cached_property
    def schema(self) -> Schema:
        """Its parameters in today's JSON Schema, for the checks and the grammar."""
        return normalised(self.parameters)

    @property
    def may_write(self) -> bool:
        """Whether it writes, or its effect is unknown."""
        return self.effect != "reads"

    @property
    def text_argument(self) -> str | None:
        """The name of its only argument, if that is free text."""
        fields = self.parameters.get("properties", {})
        if len(fields) != 1:
            return None
        [(name, schema)] = fields.items()
        if types_of(schema) - {"null"} != {"string"}:
            return None
        has_choices = any("enum" in form for form in alternatives(schema))
        return None if has_choices else str(name)

    def to_record(self) -> dict[str, Any]:
        """Describe it for a Run. A user's tool can then be replayed without its code or server."""
        record: dict[str, Any] = {"key": self.key, "identity": self.identity}
        if not self.built_in:
            record["description"] = self.description
            record["parameters"] = self.parameters
            record["name"] = self.name
        if self.gives_books and not self.built_in:
            record["gives_books"] = True
        if self.takes_bare_text:
            record["takes_bare_text"] = True
        if self.instructions:
            record |= {"server": self.server, "instructions": self.instructions}
        if self.return_direct:
            record["return_direct"] = True
        return record


def built_in_tool(key: str, run: RunTool, parameters: Schema, **fields: Any) -> ReadyTool:
    """Make one of the package's own tools. `fields` are ReadyTool's, and override the usual."""
    usual: dict[str, Any] = {"effect": "reads", "built_in": True, "loose_input": True}
    return ReadyTool(key, run, parameters, **usual | fields)


def call_hook(tool: ReadyTool, name: str, evidence: Evidence) -> Any:
    """Call the tool's `inputs` or `values`, if it has that hook."""
    hook = getattr(tool, name)
    if not hook:
        return None
    try:
        return hook(evidence)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise UsageError(f"The {name} of the tool {tool.key} raised {cause}") from error


def validated(schema: Schema, run: RunTool) -> RunTool:
    """Wrap `run`, so that it gets only arguments that fit, and the model hears of the others."""

    def checked_run(arguments: Arguments) -> Result:
        faults = faults_in(arguments, schema)
        if faults:
            return Result.wrong_arguments(*faults)
        return run(as_meant(arguments, schema))

    return checked_run
