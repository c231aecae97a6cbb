"""Every option, declared once for the command line, `Agent`, a spec and a recording."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from msgspec import Meta

from react_agent.support.checking import checked
from react_agent.support.errors import UsageError, unknown

if TYPE_CHECKING:
    from react_agent.core.approval import Approve
    from react_agent.models.protocol import LangChainModel
    from react_agent.toolsets.registry import ToolItem

MAX_QUESTION = 4000
MAX_INSTRUCTIONS = 20_000
MAX_CONCURRENCY = 256


class Declared(NamedTuple):
    kind: Any  # This is its type in a file or a flag.
    help: str | None = None  # None if it is no flag
    metavar: str | None = None
    choices: tuple[str, ...] = ()
    can_be_off: bool = False  # It has a --no- flag too.
    replayed: bool = False  # It is taken from a recording, unless it is given.


def _option(default: Any, *declared: Any, **more: Any) -> Any:
    return field(default=default, metadata={"declared": Declared(*declared, **more)})


@dataclass(eq=False)
class Options:
    """The options of an agent. A new one must default to None, so that stored runs still match."""

    model: "str | LangChainModel | None" = _option(
        None,
        str,
        "local, local:GGUF, openai:NAME, azure_openai:DEPLOYMENT, completion:NAME, …",
        "NAME",
    )
    _: KW_ONLY
    prompt: str | Path | None = _option(
        None, str, "NAME@N, NAME or a file. `prompts list` shows the defaults.", "SET"
    )
    engine: Literal["react", "graph"] = _option(
        "react",
        str,
        "The text loop (default), or tool calling.",
        choices=("react", "graph"),
        replayed=True,
    )
    tools: "str | Iterable[ToolItem] | None" = _option(
        None,
        list[str] | str,
        "Of search, book, find, math, dates, FILE.py[:NAME], FILE.json, FILE.yaml. "
        "Default: search,book",
        "LIST",
    )
    descriptions: Mapping[str, str] | None = _option(None, dict[str, str])
    search: str | None = _option(None, str, "serper, tavily, searxng, library or google.", "NAME")
    guide: bool | None = _option(
        None, bool, "Hold the model to a grammar. Default: on for local.", can_be_off=True
    )
    parser: Literal["tolerant", "stock"] = _option(
        "tolerant",
        str,
        "stock is LangChain's own, which fails as in 2023.",
        choices=("tolerant", "stock"),
        replayed=True,
    )
    memory: str | None = _option(
        None, str, "Keep and search long-term notes under this name.", "NAME", replayed=True
    )
    max_steps: int = _option(
        8, Annotated[int, Meta(ge=1, le=200)], "Default: 8", "N", replayed=True
    )
    timeout: float = _option(
        180, Annotated[float, Meta(gt=0, le=86_400)], "For one question. Default: 180", "SECONDS"
    )
    offline: bool = _option(False, bool, "The book tools use the catalogue only.", replayed=True)
    env_file: str | Path | None = _option(None, str, "Settings file. Default: .env", "FILE")
    temperature: float | None = _option(
        None, Annotated[float, Meta(ge=0, le=2)], "Default: 0", "T", replayed=True
    )
    allow_writes: bool | None = _option(
        None, bool, "Let tools write unasked, and offer OpenAPI operations other than GET."
    )
    tool_order: Sequence[str] | Literal["reversed"] | None = _option(
        None, list[str] | Literal["reversed"]
    )
    first_call: bool | None = _option(None, bool, replayed=True)
    read_only: bool | None = _option(
        None, bool, "Offer only the tools that are known to only read."
    )
    only: str | Sequence[str] | None = _option(
        None, list[str] | str, "Offer only these tools: names or globs.", "LIST"
    )
    skip: str | Sequence[str] | None = _option(
        None, list[str] | str, "Leave out these tools: names or globs.", "LIST"
    )
    measure: Literal["probability"] | None = _option(
        None, str, choices=("probability",), replayed=True
    )
    # This offers all of an OpenAPI document, and allows no write. An audit sets it.
    every_operation: bool | None = _option(None, bool)
    # This overrides the prompt set's, so that stored work goes on with the tools that it had.
    short_records: bool | None = _option(None, bool)
    instructions: str | None = _option(
        None, str, "What the model should know or do, whatever the question.", "TEXT", replayed=True
    )
    approve: "Approve | None" = _option(None, None)  # No file can hold a function.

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
        if self.approve is not None and not callable(self.approve):
            raise UsageError(
                "approve must be a function that takes a call, and returns True to run it."
            )


DECLARED: dict[str, Declared] = {part.name: part.metadata["declared"] for part in fields(Options)}


def check_option_names(names: Iterable[str]) -> None:
    if strange := set(names) - DECLARED.keys():
        raise unknown("option", min(strange), DECLARED)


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
