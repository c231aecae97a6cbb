"""What the engines ask of a model."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from react_agent.support.threads import Deadline


class Choice(NamedTuple):
    """The model writes one of these texts. With one option, there is nothing to ask it."""

    options: Sequence[str]


class FreeLine(NamedTuple):
    """The model writes what it likes, up to the end of the line."""

    max_tokens: int


# Yields what may come next, and is sent what the model wrote; so a choice can shape the rest.
Grammar = Generator[Choice | FreeLine, str, None]


@dataclass(frozen=True)
class Request:
    prompt: str  # for tool calling, the JSON of the messages and tool schemas
    deadline: Deadline
    stop: Sequence[str] = ()
    grammar: Grammar | None = None


@dataclass(frozen=True)
class Completion:
    text: str  # for tool calling, the JSON of the reply
    input_tokens: int = 0
    output_tokens: int = 0
    truncated: bool = False


class Model(Protocol):
    """Both methods raise ModelFailure."""

    context: int | None  # in tokens, if known

    def complete(self, request: Request) -> Completion: ...

    def call_tools(self, request: Request) -> Completion: ...


def estimate_tokens(text: str) -> int:
    """On the high side: small vocabularies spend about two tokens on a Japanese character."""
    ascii_length = len(text.encode("ascii", "ignore"))
    return ascii_length // 3 + 2 * (len(text) - ascii_length)
