"""What happened when a question was asked. As JSON, a Run is also a recording."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import FrozenInstanceError, asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal

from react_agent.books.book import Book, with_lists
from react_agent.core.approval import Call
from react_agent.core.usage import Usage
from react_agent.files.reading import check_format
from react_agent.older_releases import records as older_records
from react_agent.support.checking import checked
from react_agent.support.errors import UsageError
from react_agent.support.text import clip, to_json

FORMAT = 1
PACKED_FORMAT = 2  # It is that of a line of runs.jsonl which keeps its prompts in shared/.
TRUNCATED = "truncated"  # The error of a step whose reply was cut off.
NO_ANSWER = "no_answer"  # The error of a step that had to answer, and did not.
NO_TOOL = "none"  # The choice of calling no tool, in `chances` and in a label.

# `empty`: the tool found nothing. `invalid`: it refused the input. `failed`: it raised.
Outcome = Literal["ok", "empty", "invalid", "failed", "unavailable"]
# `unknown`: it began, and gave no result. `reused`: a recorded result stood in for it.
WriteResult = Literal["done", "failed", "unknown", "not_started", "refused", "reused"]
ClosingKind = Literal["records", "output"]
BookMatch = Literal["found", "several", "ambiguous", "not_found"]


class Reason(StrEnum):
    """Why a check objected to a step. Each is also the key of the message that tells the model."""

    REPEATED = "repeated_action"
    MISSING_VALUE = "missing_value"
    UNASKED = "unasked_action"
    DECLINED = "declined"
    # Only stored runs have these two: an answer that was sent back, and a write after that.
    FAILED_ANSWER = "failed_answer"
    LATE_WRITE = "late_write"


class Status(StrEnum):
    """How a run ended."""

    ANSWERED = "answered"
    NEEDS_INPUT = "needs_input"  # A call was held, and the answer is a question to the user.
    NEEDS_APPROVAL = "needs_approval"  # The call in `pending` waits for `resume`.
    STEP_LIMIT = "step_limit"
    TIMEOUT = "timeout"
    FORMAT_ERROR = "format_error"
    MODEL_ERROR = "model_error"
    INTERRUPTED = "interrupted"  # Ctrl-C or the workbench stopped it.
    CALLED = "called"  # with `first_call`: the first reply called a tool, which was not run


@dataclass(frozen=True)
class HeldCall:
    """A call that the model wrote, and that was not run."""

    tool_key: str
    input: str
    arguments: dict[str, Any]
    missing: list[str] = field(default_factory=list)  # The arguments whose value nobody gave.
    suppliers: list[str] = field(default_factory=list)  # The tools that may give those values.

    def is_completed_by(self, step: "Step") -> bool:
        """Tell whether a later step did what this call was meant to do.

        Either it called the same tool, with no change to the values that were given, or this call
        has `suppliers` and the step passed every missing argument to a tool that is not one.
        """
        sent = step.arguments or {}
        takes_the_values = sent.keys() >= set(self.missing) and step.tool_key not in self.suppliers
        if self.suppliers and takes_the_values:
            return True
        if step.tool_key != self.tool_key:
            return False
        shared = (sent.keys() & self.arguments.keys()) - set(self.missing)
        return all(sent[name] == self.arguments[name] for name in shared)


@dataclass
class Step:
    """One reply of the model or one call in it, with its prompt and its observation."""

    prompt: str
    completion: str
    tool: str | None = None  # This is the name that the model sees.
    input: str | None = None
    observation: str | None = None
    error: str | None = None
    thought: str = ""
    tool_key: str | None = None  # This is the name in --tools.
    outcome: Outcome | None = None
    isbns: list[str] = field(default_factory=list)  # These are of the records that it returned.
    call: int = 0  # The number of its model call. One reply of the graph can make several steps.
    call_id: str | None = None
    kept: bool = False  # taken over by --from-step, so its prompt may be an older one
    arguments: dict[str, Any] | None = None  # `input` as data; None if no tool was called
    facts: list[str] = field(default_factory=list)  # What the tool's `values` said of its results.
    cut_at: int | None = None  # Where a long result was cut. What follows is our own mark.
    held: HeldCall | None = None  # It waits for a value, or for the user's yes.
    refused: HeldCall | None = None  # `approve` or the user did not allow it.
    may_write: bool = False  # It began a call to a tool that may write.
    write_result: WriteResult | None = None  # How a call to such a tool ended.
    made_up: bool = False  # Its call had a key or a figure that nobody gave.
    answer: str | None = None  # In a stored run, an answer that was sent back.
    # A reply that makes several steps is counted in the first of them.
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = field(default=0.0, compare=False)  # The model's time, and the tool's.

    def __setattr__(self, name: str, value: object) -> None:
        if "_is_frozen" in vars(self):
            raise FrozenInstanceError(f"cannot assign to field {name!r}")
        super().__setattr__(name, value)

    def frozen(self) -> "Step":
        """Return a copy that cannot change."""
        step = deepcopy(self)
        vars(step)["_is_frozen"] = True
        return step

    def is_from_the_same_reply_as(self, other: "Step") -> bool:
        return self.call == other.call

    @property
    def may_have_worked(self) -> bool:
        return self.write_result in ("done", "unknown", "reused")

    @property
    def is_format_error(self) -> bool:
        """Whether the reply was unusable. A check's objection to it is no format error."""
        return not self.tool and self.error not in (None, *Reason)


@dataclass(frozen=True)
class ClosingRequest:
    """A request that followed the answer: for the records of the question, or a typed result."""

    kind: ClosingKind
    prompt: str
    completion: str
    error: str | None = None  # Why no whole reply came.


@dataclass(frozen=True)
class Turn:
    """An earlier question of the conversation. Its steps are kept without their prompts."""

    question: str
    answer: str
    steps: list[Step] = field(default_factory=list)
    books: list[Book] = field(default_factory=list)  # Every record that it read.
    is_finished: bool = True  # The next turn continues one that was held, failed or stopped.


@dataclass(frozen=True)
class Grounding:
    """What the check of an answer found. These become the fields of the Run."""

    grounded: bool
    unsupported: list[str] = field(default_factory=list)
    omitted: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class PromptSetId:
    """The name of a prompt set, and the hash of its content."""

    ref: str
    sha256: str


@dataclass(frozen=True, kw_only=True, repr=False)
class Run:
    """One question from start to end: the answer, the steps and all that made them."""

    question: str
    status: Status
    answer: str | None
    grounded: bool
    outage: bool  # The model failed, or a tool's service was down.
    books: list[Book]  # The records that the question is about or, if `ambiguous`, may be about.
    book: Book | None = None  # The one of them, if `match` is `found`.
    wrong_hits: list[Book] = field(default_factory=list)  # The other records that were read.
    match: BookMatch | None = None  # It is None if no tool gives books.
    output: Any = None  # The typed result, if one was asked for.
    closing: list[ClosingRequest] = field(default_factory=list)
    steps: list[Step]
    usage: Usage
    model: str
    prompt_set: PromptSetId
    error: str | None = None  # Why the status is not `answered`, or there is no `output`.
    unsupported: list[str] = field(default_factory=list)  # claims that no record holds
    omitted: list[str] = field(default_factory=list)  # books that were found, and given up on
    missing: list[str] = field(default_factory=list)  # with `needs_input`: the arguments to give
    # With --from-step, the writes of the recording that this run did not come to again.
    earlier_writes: list[Step] = field(default_factory=list)
    history: list[Turn] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    meta: dict[str, Any] = field(default_factory=dict)  # a batch row's other columns
    key: str | None = None  # its place in a batch or an experiment
    # With measure="probability", how likely the model is to call each tool first, by its name.
    chances: dict[str, float] | None = None
    pending: Call | None = None  # With `needs_approval`, the call that waits.
    id: str | None = None  # A run of 0.4.0 or earlier has neither of these.
    started_at: str | None = None  # ISO 8601, in UTC.

    def __repr__(self) -> str:
        """Stay brief, since every step holds a whole prompt."""
        grounding = "grounded" if self.grounded else "not grounded"
        text = clip(self.answer or self.error or "", 200)
        return f"<Run {self.status}, {grounding}, {len(self.steps)} steps: {text!r}>"

    @property
    def ok(self) -> bool:
        """Whether it was answered as asked, with every service up. Exit status 0 means this."""
        return self.status == Status.ANSWERED and not (self.outage or self.error)

    @property
    def writes(self) -> list[Step]:
        """The steps whose calls may have changed something, failed ones too."""
        return [
            step for step in self.steps if step.may_have_worked or step.write_result == "failed"
        ]

    @property
    def has_written(self) -> bool:
        return any(step.may_have_worked for step in self.steps)

    @property
    def outage_cause(self) -> str | None:
        if not self.outage:
            return None
        for step in self.steps:
            if step.outcome == "unavailable":
                return step.error
        return self.error

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = asdict(replace(self, output=None), dict_factory=with_lists)
        if self.output is not None:
            from pydantic_core import to_jsonable_python

            fields["output"] = to_jsonable_python(self.output, by_alias=True, fallback=str)
        if self.chances is None:
            del fields["chances"]
        return {"format": FORMAT} | fields | {"status": self.status.value}

    def to_json(self) -> str:
        return to_json(self.to_dict())

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Run":
        if not isinstance(data, Mapping) or "format" not in data:
            raise UsageError("This is not a saved run: it has no format.")
        check_format(data["format"], PACKED_FORMAT, "This run")
        if is_packed(data):
            raise UsageError(
                "This line of an experiment's runs.jsonl keeps its prompts in shared/. Get the "
                "whole run with: react-agent ask QUESTION --replay runs.jsonl --json"
            )
        return checked(older_records.current_run(data), cls, "This is not a saved run: ")


def is_packed(run: Any) -> bool:
    """Tell whether a saved run is a line that keeps its prompts in shared/."""
    return isinstance(run, Mapping) and "shared" in (run.get("settings") or ())
