"""A reply to a request with tools, in the one form that the graph engine reads and a Run keeps."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from react_agent.support.text import to_json

_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)|\A[^<]*</think>", re.DOTALL)
_WRAPPING = re.compile(
    r"\s*(?:(?:</?tool_call>|```(?:json)?|<\|python_tag\|>|\[TOOL_CALLS\]|[][,;])\s*)*"
)
_LOOKS_LIKE_CALL = re.compile(r'\{\s*"name"\s*:.*"(?:arguments|parameters)"\s*:', re.DOTALL)


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text)


def reply_with_calls(
    content: str, calls: Sequence[Mapping[str, Any]], extra: Mapping[str, Any] | None = None
) -> str:
    """A call has an `id`, a `name` and `arguments`. `extra` is what the service wants back."""
    content = without_thinking(content)
    if not calls:
        before, tag, after = content.partition("<tool_call>")
        if written := _written_calls(tag + after if tag else content):
            content, calls = before if tag else "", written
    return to_json({"content": content, "tool_calls": calls} | ({"extra": extra} if extra else {}))


def _written_calls(text: str) -> list[dict[str, Any]]:
    """Open models often leave a call in their text. One that is malformed has no arguments."""
    calls = []
    while text := text[_WRAPPING.match(text).end() :]:  # type: ignore[union-attr]
        if not _LOOKS_LIKE_CALL.match(text):
            break
        try:
            call, end = json.JSONDecoder().raw_decode(text)
            arguments = call.get("arguments", call.get("parameters"))
            arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
        except (ValueError, RecursionError):
            named = re.search(r'"name"\s*:\s*"(.*?)"', text)
            call, arguments, end = {"name": named and named[1]}, None, len(text)
        calls.append({"id": None, "name": str(call["name"]), "arguments": arguments})
        text = text[end:]
    return calls
