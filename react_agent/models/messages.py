"""Chat messages and replies, and their JSON form in OpenAI's protocol and in a Run."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from react_agent.core.usage import Usage
from react_agent.support.text import to_json

_CALL_WRAPPING = re.compile(
    r"\s*(?:(?:</?tool_call>|```(?:json)?|<\|python_tag\|>|\[TOOL_CALLS\]|[][,;])\s*)*"
)
_LOOKS_LIKE_CALL = re.compile(r'\{\s*"name"\s*:.*"(?:arguments|parameters)"\s*:', re.DOTALL)

_TAG = "think|thinking|reasoning|thought"
_OPENING = re.compile(rf"<(?:{_TAG})>", re.IGNORECASE)
_CLOSING = re.compile(rf"</(?:{_TAG})>", re.IGNORECASE)
_MAX_BLOCKS = 10


@dataclass(frozen=True)
class FunctionCall:
    """A tool call as the model made it. It may name no real tool, or have unreadable arguments."""

    id: str | None
    name: str | None
    arguments: Any
    extra: Mapping[str, Any] = field(default_factory=dict)  # Fields that the service wants back.

    def to_openai(self) -> dict[str, Any]:
        function = {"name": self.name, "arguments": to_json(self.arguments)}
        return {"id": self.id, "type": "function", "function": function, **self.extra}

    def to_record(self) -> dict[str, Any]:
        record = {"id": self.id, "name": self.name, "arguments": self.arguments}
        if self.extra:
            record["extra"] = self.extra
        return record


@dataclass(frozen=True)
class Message:
    """One turn of the chat that a model is sent."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: Sequence[FunctionCall] = ()
    call_id: str | None = None  # In a tool's message, the call that it answers.
    extra: Mapping[str, Any] = field(default_factory=dict)

    def to_openai(self) -> dict[str, Any]:
        if self.role == "tool":
            return {"role": "tool", "content": self.content, "tool_call_id": self.call_id}
        if not self.calls:
            return {"role": self.role, "content": self.content}
        return {
            "role": self.role,
            "content": self.content or None,
            "tool_calls": [call.to_openai() for call in self.calls],
            **self.extra,
        }


@dataclass(frozen=True)
class Reply:
    """What a model sent back: its text, its tool calls and its token counts."""

    text: str
    calls: Sequence[FunctionCall] = ()
    extra: Mapping[str, Any] = field(default_factory=dict)  # Fields that the service wants back.
    usage: Usage = field(default_factory=Usage)
    truncated: bool = False
    finish_reason: str | None = None  # The service's own word for why the reply is not whole.
    adjustments: frozenset[str] = frozenset()  # How the request was changed for the service.

    def to_record(self) -> str:
        """Return the JSON that a Step of the graph engine keeps as its completion."""
        calls = [call.to_record() for call in self.calls]
        record: dict[str, Any] = {"content": self.text, "tool_calls": calls}
        if self.extra:
            record["extra"] = self.extra
        return to_json(record)

    @classmethod
    def from_record(cls, completion: str) -> "Reply":
        saved = json.loads(completion)
        calls = [FunctionCall(**call) for call in saved["tool_calls"]]
        return cls(text=saved["content"], calls=calls, extra=saved.get("extra", {}))

    def without_extras(self) -> "Reply":
        """Drop the fields that only the service that sent them would accept."""
        calls = [replace(call, extra={}) for call in self.calls]
        return replace(self, calls=calls, extra={})

    def with_written_calls(self) -> "Reply":
        """Drop the thinking, and read the calls that open models often leave in their text."""
        text = without_thinking(self.text) or ""
        if self.calls:
            return replace(self, text=text)
        # With no tag, only a call at the very start counts.
        start = max(text.find("<tool_call>"), 0)
        if calls := _parse_calls(text[start:]):
            return replace(self, text=text[:start], calls=calls)
        return replace(self, text=text)


def in_turns(texts: Iterable[str]) -> list[Message]:
    """Make a chat in which the user and the assistant take turns to say these texts."""
    messages = []
    for index, text in enumerate(texts):
        if index % 2 == 0:
            messages.append(Message("user", text.strip()))
        else:
            messages.append(Message("assistant", text.strip()))
    return messages


def _parse_calls(text: str) -> list[FunctionCall]:
    """Read the calls, written as JSON, with which a text begins."""
    calls: list[FunctionCall] = []
    while True:
        text = _CALL_WRAPPING.sub("", text, count=1)
        if not _LOOKS_LIKE_CALL.match(text):
            return calls
        call, text = _parse_first_call(text)
        calls.append(call)


def _parse_first_call(text: str) -> tuple[FunctionCall, str]:
    """Return a call and the text after it. A malformed call has no arguments, and ends the text."""
    try:
        call, end = json.JSONDecoder().raw_decode(text)
        arguments = call.get("arguments", call.get("parameters"))
        if isinstance(arguments, str):
            arguments = json.loads(arguments)
    except (ValueError, RecursionError):
        named = re.search(r'"name"\s*:\s*"(.*?)"', text)
        name = named[1] if named else None
        return FunctionCall(id=None, name=str(name), arguments=None), ""
    parsed = FunctionCall(id=None, name=str(call["name"]), arguments=arguments)
    return parsed, text[end:]


def without_thinking(text: str, has_begun: Callable[[str], object] = str.strip) -> str | None:
    """Return what follows the thinking, or None if the thinking never ends.

    `has_begun` tells whether the text before a tag is already the reply. The tag is then ordinary
    text, as in an answer about HTML.
    """
    for _ in range(_MAX_BLOCKS):
        closing = _CLOSING.search(text)
        end_of_thinking = closing.start() if closing else len(text)
        if opening := _OPENING.search(text, 0, end_of_thinking):
            if has_begun(text[: opening.start()]):
                return text
            if not closing:
                return None
        # Some servers put the opening tag in the prompt, so a closing tag that ends a line counts.
        elif not closing or not _is_end_of_line(text, closing.end()):
            return text
        text = text[closing.end() :]
    return None


def _is_end_of_line(text: str, index: int) -> bool:
    return index == len(text) or text[index] == "\n"
