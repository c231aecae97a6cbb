"""Every option, declared once for the command line, `Agent`, a spec and a recording."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from enum import Flag, auto
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from msgspec import Meta

from react_agent.core.approval import LATER, ApproveOption
from react_agent.models.protocol import ModelOption
from react_agent.support.checking import checked
from react_agent.support.errors import UsageError, unknown
from react_agent.toolsets.registry import ToolsOption

MAX_QUESTION = 4000

Engine = Literal["react", "graph"]
Parser = Literal["tolerant", "stock"]
Measure = Literal["probability"]
_Steps = Annotated[int, Meta(ge=1, le=200)]
_Seconds = Annotated[float, Meta(gt=0, le=86_400)]
_TOOL_KINDS = "search and book (the default), find, math, dates, FILE.py[:NAME], FILE.json|yaml."


class Trait(Flag):
    """How an option is treated, where that differs from the others."""

    NONE = 0
    LOADS_TOOLS = auto()  # A change in it means loading the tools again.
    SHAPES_PROMPT = auto()  # It leaves the tools alone, but can change the prompt.
    REPLAYED = auto()  # A replay takes it from the recording, unless it is given.
    NOT_RECORDED = auto()  # A Run holds it elsewhere or not at all, and not in `settings`.
    NOT_HASHED = auto()  # The fingerprint covers its effect in another way, or it has none.
    OBJECT = auto()  # From Python, it may be the thing itself in place of its name.
    NEEDS_SESSION = auto()  # A bare AgentExecutor cannot honour it.


LOADS_TOOLS, SHAPES_PROMPT, REPLAYED, NOT_RECORDED, NOT_HASHED, OBJECT, NEEDS_SESSION = Trait
_SELECTS_TOOLS = LOADS_TOOLS | NOT_HASHED
_SOURCE = LOADS_TOOLS | NOT_RECORDED | OBJECT
_SHAPES_LOOP = SHAPES_PROMPT | REPLAYED | NEEDS_SESSION
MODEL, TOOLS, RUN = "Model and prompt", "Tools", "The run"  # The groups in `--help`, in order.


class Declared(NamedTuple):
    """An option's type in a file or a flag, its traits and, if it is a flag, its help."""

    kind: Any
    traits: Trait
    group: str | None = None
    metavar: str | None = None
    help: str | None = None

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()


def _option(default: Any, kind: Any, traits: Trait, *flag: str | None) -> Any:
    return field(default=default, metadata={"declared": Declared(kind, traits, *flag)})


@dataclass(eq=False)
class Options:
    """What the user asks of an agent. A new option defaults to None, so stored runs still match."""

    model: ModelOption = _option(
        None, str, _SOURCE, MODEL, "NAME", "local, local:GGUF, openai:NAME, completion:NAME, …"
    )
    _: KW_ONLY
    prompt: str | Path | None = _option(
        None, str, _SOURCE, MODEL, "SET", "NAME@N, NAME or a file. See `prompts list`."
    )
    engine: Engine = _option(
        "react", Engine, _SHAPES_LOOP, MODEL, None, "graph calls tools natively."
    )
    tools: ToolsOption = _option(
        None, list[str] | str, LOADS_TOOLS | OBJECT, TOOLS, "LIST", _TOOL_KINDS
    )
    descriptions: Mapping[str, str] | None = _option(None, dict[str, str], NOT_HASHED)
    search: str | None = _option(
        None,
        str,
        LOADS_TOOLS,
        TOOLS,
        "NAME",
        "library, serper, tavily, searxng, google-books or google.",
    )
    guide: bool | None = _option(
        None, bool, Trait.NONE, MODEL, None, "Hold the model to a grammar. Default: on for local."
    )
    parser: Parser = _option(
        "tolerant", Parser, REPLAYED, MODEL, None, "stock is LangChain's own, and fails as in 2023."
    )
    memory: str | None = _option(
        None, str, LOADS_TOOLS | REPLAYED | NEEDS_SESSION, TOOLS, "NAME", "Keep notes under NAME."
    )
    max_steps: int = _option(8, _Steps, _SHAPES_LOOP, RUN, "N", "The most steps. Default: 8.")
    timeout: float = _option(
        180, _Seconds, _SELECTS_TOOLS, RUN, "SECONDS", "The limit for a question. Default: 180."
    )
    offline: bool = _option(
        False, bool, LOADS_TOOLS | REPLAYED, TOOLS, None, "Use only cached books and the sample."
    )
    env_file: str | Path | None = _option(
        None, str, _SOURCE, RUN, "FILE", "Keys and other variables. Default: .env."
    )
    temperature: float | None = _option(
        None,
        Annotated[float, Meta(ge=0, le=2)],
        REPLAYED,
        MODEL,
        "T",
        "Sampling temperature. Default: 0.",
    )
    allow_writes: bool | None = _option(
        None, bool, _SELECTS_TOOLS, TOOLS, None, "Offer tools that write, and run them unasked."
    )
    tool_order: Sequence[str] | Literal["reversed"] | None = _option(
        None, list[str] | Literal["reversed"], Trait.NONE
    )
    first_call: bool | None = _option(None, bool, REPLAYED | NEEDS_SESSION)
    read_only: bool | None = _option(
        None, bool, _SELECTS_TOOLS, TOOLS, None, "Offer only the tools that are known to only read."
    )
    only: str | Sequence[str] | None = _option(
        None, list[str] | str, _SELECTS_TOOLS, TOOLS, "LIST", "Offer only these: names or globs."
    )
    skip: str | Sequence[str] | None = _option(
        None, list[str] | str, _SELECTS_TOOLS, TOOLS, "LIST", "Leave these out: names or globs."
    )
    measure: Measure | None = _option(None, Measure, REPLAYED | NEEDS_SESSION)
    # This offers all of an OpenAPI document, and allows no write. An audit sets it.
    every_operation: bool | None = _option(None, bool, _SELECTS_TOOLS)
    instructions: str | None = _option(
        None,
        str,
        SHAPES_PROMPT | REPLAYED | NOT_RECORDED,
        MODEL,
        "TEXT",
        "What the model must know for every question.",
    )
    output_schema: str | Path | Mapping[str, Any] | None = _option(
        None,
        str,
        REPLAYED | NOT_RECORDED | OBJECT | NEEDS_SESSION,
        RUN,
        "FILE",
        "A JSON Schema. The answer also comes in that form.",
    )
    output_type: Any = _option(None, None, NOT_RECORDED | OBJECT | NEEDS_SESSION)
    approve: ApproveOption | None = _option(None, None, NOT_RECORDED | OBJECT)

    @property
    def offers_every_operation(self) -> bool:
        return bool(self.allow_writes or self.approve or self.every_operation)

    def __post_init__(self) -> None:
        for name in ("tools", "only", "skip"):
            if (value := getattr(self, name)) is not None:  # An iterator could be read only once.
                setattr(self, name, as_list(value))
        for name, declared in DECLARED.items():
            value = getattr(self, name)
            if declared.choices and value not in (*declared.choices, getattr(Options, name)):
                raise unknown(name, value, declared.choices)
            if value is not None and hasattr(declared.kind, "__metadata__"):
                checked(value, declared.kind, f"{name}: ")
        checked(self.instructions, DECLARED["instructions"].kind | None, "instructions: ")
        if self.output_type is not None and self.output_schema is not None:
            raise UsageError("Give either output_type or output_schema.")
        if self.approve not in (None, LATER) and not callable(self.approve):
            raise UsageError(
                'approve must be "later", or a function that returns True to run a call.'
            )


DECLARED: dict[str, Declared] = {part.name: part.metadata["declared"] for part in fields(Options)}


def options_that(traits: Trait) -> list[str]:
    """Return the names of the options that have any of these traits."""
    return [name for name, declared in DECLARED.items() if declared.traits & traits]


def as_list(given: Any) -> list[Any]:
    """Read an option that is a list, or text with commas."""
    if isinstance(given, str):
        return [name.strip() for name in given.split(",") if name.strip()]
    if not isinstance(given, Iterable) or hasattr(given, "tool_call_schema"):
        given = [given]
    return [str(item) if isinstance(item, Path) else item for item in given]


def checked_question(question: str) -> str:
    if not isinstance(question, str) or not question.strip():
        raise UsageError("The question is empty. Give one, such as: Who wrote ISBN 9784865283501?")
    if len(question) > MAX_QUESTION:
        raise UsageError(
            f"The question is too long: {len(question)} characters. Shorten it to {MAX_QUESTION}."
        )
    return question.strip()
