"""The hook that allows or refuses each call that may write."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Final, Literal

Effect = Literal["reads", "writes"] | None  # None means that it is unknown.
LATER: Final = "later"  # As `approve`, it stops the run, and `resume` brings the verdict.


@dataclass(frozen=True)
class Refusal:
    """A person's no, in their own words."""

    reason: str


Consent = Literal["no", "yes", "always"] | Refusal


@dataclass(frozen=True)
class Call:
    """A call that waits for `approve`. Its arguments fit the schema, and hold the defaults."""

    tool: str
    arguments: dict[str, Any]
    effect: Effect = None
    has_consent: bool = False  # The user has said yes to this very call, or has turned on memory.
    number: int = 1  # This is its place among the calls of its reply that may write.
    total: int = 1
    id: str = ""  # The tool gets it as `runtime.tool_call_id`.


# True runs the call. False or a reason refuses it.
Verdict = bool | str | Refusal
Approve = Callable[[Call], Verdict | Awaitable[Verdict]]
ApproveOption = Approve | Literal["later"]


@dataclass
class AskTheUser:
    """An `approve` that asks a person. For a tool of unknown effect, "always" is an answer."""

    ask: Callable[[Call], Consent]
    _always_allowed: set[str] = field(default_factory=set)

    def __call__(self, call: Call) -> Verdict:
        if call.has_consent or call.tool in self._always_allowed:
            return True
        consent = self.ask(call)
        if isinstance(consent, Refusal):
            return consent
        is_effect_unknown = not call.effect  # A tool known to write is asked about every time.
        if consent == "always" and is_effect_unknown:
            self._always_allowed.add(call.tool)
        return consent != "no"
