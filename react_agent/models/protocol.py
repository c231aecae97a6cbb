"""What the engines send to a model, and what a model can do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from react_agent.models.messages import Message, Reply
from react_agent.schemas.walking import Schema
from react_agent.support.errors import ModelFailure
from react_agent.support.text import map_strings
from react_agent.support.threads import Deadline

if TYPE_CHECKING:
    from langchain_core.runnables import Runnable

ModelOption: TypeAlias = "str | Runnable[Any, Any] | None"  # A name, or a LangChain model.


class ToolRule(NamedTuple):
    """A tool that a guided model may call now, and what it may send."""

    name: str
    schema: Schema  # Already normalised.
    text_argument: str | None = None  # Its only argument, if that is text.
    inputs: Sequence[str] | None = None  # The only inputs allowed, if they are known.


class Grammar(NamedTuple):
    """What the next reply may be: a call to one of the tools, or an answer."""

    tools: Sequence[ToolRule]
    may_answer: bool = True


@dataclass(frozen=True)
class Request:
    """One model call.

    `prompt` is what a Step records and `dump-prompt` prints. The text engine sends it as it is. The
    embedded model reads `messages` and `prefill` instead, and so does any chat model `as_turns`.
    The graph engine sends `messages` and `tools`, and its `prompt` is their JSON.
    """

    prompt: str
    messages: Sequence[Message]
    prefill: str = ""  # The start of the assistant's turn, which the model continues.
    tools: Sequence[Mapping[str, Any]] = ()  # Function schemas in OpenAI's form.
    stop: Sequence[str] = ()
    as_turns: bool = False
    wants_adapter: bool = False  # True for a step of the text loop, and for a closing request.
    max_tokens: int | None = None  # Lifted for a model that turns out to reason first.
    grammar: Grammar | None = None
    line_starts: Sequence[str] = ()  # With a grammar, the reply is a short line after each.
    choices: Sequence[str] = ()  # With a grammar, the reply is a list of these, or `none`.
    json_schema: Schema | None = None  # The reply's form, if the model can be constrained to it.
    temperature: float | None = None  # None leaves the model's own, which is 0 by default.
    deadline: Deadline = field(default_factory=lambda: Deadline(None))
    callbacks: Any = None  # LangChain's callbacks, if the call is part of a chain.

    @classmethod
    def from_text(cls, prompt: str, **options: Any) -> "Request":
        return cls(prompt, [Message("user", prompt)], **options)

    def map_text(self, change: Callable[[str], str]) -> "Request":
        """Apply a change to the text in both of its forms."""
        prompt = change(self.prompt)
        messages = [replace(message, content=change(message.content)) for message in self.messages]
        return replace(
            self,
            prompt=prompt,
            messages=messages,
            prefill=change(self.prefill),
            tools=map_strings(list(self.tools), change),
        )


@dataclass(frozen=True)
class Capabilities:
    """What a kind of model can do. This is known before the model is loaded."""

    tool_calls: bool = True
    grammar: bool = False
    probabilities: bool = False
    prefix_cache: bool = False
    concurrent: bool = True
    context_window: int | None = None  # In tokens, unless a setting says otherwise.
    needs_examples: bool = False  # It is too small to follow instructions alone.
    has_adapter: bool = False  # It has been trained on the text loop.


class Model(Protocol):
    """A loaded model. Its methods raise ModelFailure when no reply comes."""

    context_window: int | None = None  # In tokens, if it is known.

    def complete(self, request: Request) -> Reply:
        """Continue a text prompt."""

    def call_tools(self, request: Request) -> Reply:
        """Reply to messages, with native tool calling."""

    def chances(self, request: Request, options: Sequence[str]) -> tuple[list[float], int]:
        """Return the probability of each option as the reply, and the prompt's length in tokens."""
        raise ModelFailure("This model gives no token probabilities.")

    def chances_aside(self, request: Request, options: Sequence[str]) -> list[float]:
        """Return the chances for a side question, whose messages are fixed but for the last."""
        return self.chances(request, options)[0]

    def load_prefix_cache(self, requests: Sequence[Request]) -> None:
        """Load the KV cache of the prefix that these requests share, if the model keeps one."""
        return


def estimate_tokens(text: str, *, at_most: bool = False) -> int:
    """Estimate for a large vocabulary or, with `at_most`, for a small one."""
    ascii_length = len(text.encode("ascii", "ignore"))
    other_length = len(text) - ascii_length
    if at_most:
        return ascii_length // 3 + other_length * 2
    return ascii_length // 4 + other_length
