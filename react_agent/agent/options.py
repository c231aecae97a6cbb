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


_SELECTS_TOOLS = Trait.LOADS_TOOLS | Trait.NOT_HASHED
_SOURCE = Trait.LOADS_TOOLS | Trait.NOT_RECORDED | Trait.OBJECT
_SHAPES_LOOP = Trait.SHAPES_PROMPT | Trait.REPLAYED | Trait.NEEDS_SESSION

# The groups in `--help`, in order.
MODEL = "Model and prompt"
TOOLS = "Tools"
RUN = "The run"


class Declared(NamedTuple):
    """An option's type in a file or a flag, and its traits. With `help`, it becomes a flag."""

    kind: Any
    traits: Trait = Trait.NONE
    group: str | None = None
    metavar: str | None = None
    help: str | None = None

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()


def _option(*, default: Any = None, **declared: Any) -> Any:
    """Make a field of Options. The other keywords are those of Declared."""
    return field(default=default, metadata={"declared": Declared(**declared)})


@dataclass(eq=False)
class Options:
    """What the user asks of an agent. A new option defaults to None, so stored runs still match."""

    model: ModelOption = _option(
        kind=str,
        traits=_SOURCE,
        group=MODEL,
        metavar="NAME",
        help="local, local:GGUF, openai:NAME, completion:NAME, …",
    )
    _: KW_ONLY
    prompt: str | Path | None = _option(
        kind=str,
        traits=_SOURCE,
        group=MODEL,
        metavar="SET",
        help="NAME@N, NAME or a file. See `prompts list`.",
    )
    engine: Engine = _option(
        default="react",
        kind=Engine,
        traits=_SHAPES_LOOP,
        group=MODEL,
        help="graph calls tools natively.",
    )
    tools: ToolsOption = _option(
        kind=list[str] | str,
        traits=Trait.LOADS_TOOLS | Trait.OBJECT,
        group=TOOLS,
        metavar="LIST",
        help=_TOOL_KINDS,
    )
    # New descriptions for the model to read, keyed TOOL, TOOL/ARGUMENT or TOOL/ARGUMENT/FIELD.
    descriptions: Mapping[str, str] | None = _option(kind=dict[str, str], traits=Trait.NOT_HASHED)
    search: str | None = _option(
        kind=str,
        traits=Trait.LOADS_TOOLS,
        group=TOOLS,
        metavar="NAME",
        help="library, serper, tavily, searxng, google-books or google.",
    )
    guide: bool | None = _option(
        kind=bool,
        group=MODEL,
        help="Hold the model to a grammar. Default: on for local.",
    )
    parser: Parser = _option(
        default="tolerant",
        kind=Parser,
        traits=Trait.REPLAYED,
        group=MODEL,
        help="stock is LangChain's own, and fails as in 2023.",
    )
    memory: str | None = _option(
        kind=str,
        traits=Trait.LOADS_TOOLS | Trait.REPLAYED | Trait.NEEDS_SESSION,
        group=TOOLS,
        metavar="NAME",
        help="Keep notes under NAME.",
    )
    max_steps: int = _option(
        default=8,
        kind=_Steps,
        traits=_SHAPES_LOOP,
        group=RUN,
        metavar="N",
        help="The most steps. Default: 8.",
    )
    timeout: float = _option(
        default=180,
        kind=_Seconds,
        traits=_SELECTS_TOOLS,
        group=RUN,
        metavar="SECONDS",
        help="The limit for a question. Default: 180.",
    )
    offline: bool = _option(
        default=False,
        kind=bool,
        traits=Trait.LOADS_TOOLS | Trait.REPLAYED,
        group=TOOLS,
        help="Use only cached books and the sample.",
    )
    env_file: str | Path | None = _option(
        kind=str,
        traits=_SOURCE,
        group=RUN,
        metavar="FILE",
        help="Keys and other variables. Default: .env.",
    )
    temperature: float | None = _option(
        kind=Annotated[float, Meta(ge=0, le=2)],
        traits=Trait.REPLAYED,
        group=MODEL,
        metavar="T",
        help="Sampling temperature. Default: 0.",
    )
    allow_writes: bool | None = _option(
        kind=bool,
        traits=_SELECTS_TOOLS,
        group=TOOLS,
        help="Offer tools that write, and run them unasked.",
    )
    # The tools to list first in the prompt, or "reversed".
    tool_order: Sequence[str] | Literal["reversed"] | None = _option(
        kind=list[str] | Literal["reversed"]
    )
    # Stop at the model's first reply, and run no tool. The lab scores the call in that reply.
    first_call: bool | None = _option(kind=bool, traits=Trait.REPLAYED | Trait.NEEDS_SESSION)
    read_only: bool | None = _option(
        kind=bool,
        traits=_SELECTS_TOOLS,
        group=TOOLS,
        help="Offer only the tools that are known to only read.",
    )
    only: str | Sequence[str] | None = _option(
        kind=list[str] | str,
        traits=_SELECTS_TOOLS,
        group=TOOLS,
        metavar="LIST",
        help="Offer only these: names or globs.",
    )
    skip: str | Sequence[str] | None = _option(
        kind=list[str] | str,
        traits=_SELECTS_TOOLS,
        group=TOOLS,
        metavar="LIST",
        help="Leave these out: names or globs.",
    )
    # "probability": the model writes nothing, and the lab reads how likely it is to call each tool
    # first. It implies `first_call`, and takes the place of `engine`.
    measure: Measure | None = _option(kind=Measure, traits=Trait.REPLAYED | Trait.NEEDS_SESSION)
    # This offers all of an OpenAPI document, and allows no write. An audit sets it.
    every_operation: bool | None = _option(kind=bool, traits=_SELECTS_TOOLS)
    instructions: str | None = _option(
        kind=str,
        traits=Trait.SHAPES_PROMPT | Trait.REPLAYED | Trait.NOT_RECORDED,
        group=MODEL,
        metavar="TEXT",
        help="What the model must know for every question.",
    )
    output_schema: str | Path | Mapping[str, Any] | None = _option(
        kind=str,
        traits=Trait.REPLAYED | Trait.NOT_RECORDED | Trait.OBJECT | Trait.NEEDS_SESSION,
        group=RUN,
        metavar="FILE",
        help="A JSON Schema. The answer also comes in that form.",
    )
    # As `output_schema`, but a Python type, such as a pydantic model.
    output_type: Any = _option(
        kind=None, traits=Trait.NOT_RECORDED | Trait.OBJECT | Trait.NEEDS_SESSION
    )
    # A function that allows or refuses each call that may write. "later" waits for `resume`.
    approve: ApproveOption | None = _option(kind=None, traits=Trait.NOT_RECORDED | Trait.OBJECT)

    @property
    def offers_every_operation(self) -> bool:
        """Whether an OpenAPI document's operations that write become tools too."""
        return bool(self.allow_writes or self.approve or self.every_operation)

    def __post_init__(self) -> None:
        for name in ("tools", "only", "skip"):
            value = getattr(self, name)
            if value is not None:  # An iterator could be read only once.
                setattr(self, name, as_list(value))
        for name in DECLARED:
            _check_value(name, getattr(self, name))
        if self.instructions is not None:
            checked(self.instructions, str, "instructions: ")
        if self.output_type is not None and self.output_schema is not None:
            raise UsageError("Give either output_type or output_schema.")
        if self.approve not in (None, LATER) and not callable(self.approve):
            raise UsageError(
                'approve must be "later", or a function that returns True to run a call.'
            )


DECLARED: dict[str, Declared] = {part.name: part.metadata["declared"] for part in fields(Options)}


def _check_value(name: str, value: Any) -> None:
    """Refuse a value that is not among an option's choices, or not within its bounds."""
    declared = DECLARED[name]
    default = getattr(Options, name)
    if declared.choices and value not in (*declared.choices, default):
        raise unknown(name, value, declared.choices)
    has_bounds = get_origin(declared.kind) is Annotated
    if has_bounds and value is not None:
        checked(value, declared.kind, f"{name}: ")


def options_that(traits: Trait) -> list[str]:
    """Return the names of the options that have any of these traits."""
    return [name for name, declared in DECLARED.items() if declared.traits & traits]


def as_list(given: Any) -> list[Any]:
    """Read an option that is a list, or text with commas."""
    if isinstance(given, str):
        return [name.strip() for name in given.split(",") if name.strip()]
    is_langchain_tool = hasattr(given, "tool_call_schema")  # It can be iterated, but is one item.
    if is_langchain_tool or not isinstance(given, Iterable):
        given = [given]
    return [str(item) if isinstance(item, Path) else item for item in given]


def checked_question(question: str) -> str:
    """Return the question without the space around it, or refuse one that is empty or too long."""
    if not isinstance(question, str) or not question.strip():
        raise UsageError("The question is empty. Give one, such as: Who wrote ISBN 9784865283501?")
    if len(question) > MAX_QUESTION:
        raise UsageError(
            f"The question is too long: {len(question)} characters. Shorten it to {MAX_QUESTION}."
        )
    return question.strip()
