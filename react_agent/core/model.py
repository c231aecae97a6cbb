"""What the engines ask of a model."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from react_agent.support.text import to_json
from react_agent.support.threads import Deadline


class Move(NamedTuple):
    """A tool that may be called now."""

    name: str
    parameters: Mapping[str, Any]
    text_argument: str | None  # its only argument, if that is text
    inputs: Sequence[str] | None  # all that it may be given; None for anything that fits
    done: Sequence[str]  # inputs that would be repeats


class Grammar(NamedTuple):
    """What the next reply may be: one of the moves, or an answer."""

    moves: Sequence[Move]
    whole: Sequence[str]  # names and words that may be written, each in full
    quotable: Sequence[str]  # texts from which any span may be copied


@dataclass(frozen=True)
class Request:
    prompt: str  # for tool calling, the JSON of the messages and tool schemas
    deadline: Deadline
    stop: Sequence[str] = ()
    grammar: Grammar | None = None
    turns: Sequence[str] = ()  # a text prompt as a dialogue, which ends in a reply just begun
    temperature: float | None = None  # None for the model's own, which is 0 unless a user made it


@dataclass(frozen=True)
class Completion:
    text: str  # for tool calling, the JSON of its `content` and `tool_calls`
    input_tokens: int = 0
    output_tokens: int = 0
    truncated: bool = False
    ending: str | None = None  # the service's own word for why it is not whole


class Model(Protocol):
    """Both methods raise ModelFailure."""

    context: int | None  # in tokens, if known

    def complete(self, request: Request) -> Completion: ...

    def call_tools(self, request: Request) -> Completion: ...


def without_extras(reply: str) -> str:
    """A reply with tool calls, less what only the service that sent it wants back."""
    parts = json.loads(reply)
    for part in (parts, *parts["tool_calls"]):
        part.pop("extra", None)
    return to_json(parts)


def estimate_tokens(text: str) -> int:
    """On the high side: small vocabularies spend about two tokens on a Japanese character."""
    ascii_length = len(text.encode("ascii", "ignore"))
    return ascii_length // 3 + 2 * (len(text) - ascii_length)
