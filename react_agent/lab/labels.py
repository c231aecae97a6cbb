"""What a row of an experiment's questions expects."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from react_agent.support.errors import UsageError
from react_agent.support.text import digest, fold, to_json

NO_TOOL = "none"
_HEADINGS = {"expect": "expect", "expected": "expect", "正解": "expect"}
_HEADINGS |= {"expecttool": "expect_tool", "expectedtool": "expect_tool", "tools": "tools"}
_HEADINGS |= {"expectargs": "expect_args", "expectedargs": "expect_args"}


class Label(NamedTuple):
    texts: list[str]  # that a right answer holds, all of them
    tool: str | None
    arguments: dict[str, Any]

    def __str__(self) -> str:
        call = f"{self.tool or ''} {to_json(self.arguments) if self.arguments else ''}".strip()
        return ", ".join(filter(None, (call, *self.texts)))


def label_of(meta: Mapping[str, Any]) -> Label:
    given, tool, arguments = (
        _column(meta, name) for name in ("expect", "expect_tool", "expect_args")
    )
    texts = [] if given is None else given if isinstance(given, list) else [given]
    if not all(type(text) in (str, int, float) and str(text).strip() for text in texts):
        raise UsageError(
            'its "expect" must be a text, or a list of texts, that the answer must hold.'
        )
    if not isinstance(tool, str | None):
        raise UsageError(f'its "expect_tool" must be the name of a tool, or "{NO_TOOL}".')
    if not isinstance(arguments, dict | None):
        raise UsageError('its "expect_args" must be a JSON object.')
    tool = tool and (NO_TOOL if tool.strip().lower() == NO_TOOL else tool.strip())
    return Label([str(text).strip() for text in texts], tool, arguments or {})


def tools_of(meta: Mapping[str, Any]) -> list[Any] | None:
    """A column of that name that holds no list of schemas is merely the user's own."""
    tools = _column(meta, "tools")
    return tools if isinstance(tools, list) and any(isinstance(t, dict) for t in tools) else None


def unit(question: str, meta: Mapping[str, Any]) -> str:
    """What statistics count as one question. The same words with other tools are another."""
    tools = tools_of(meta)
    return question if tools is None else f"{question}\0{digest(tools)[:16]}"


def _column(meta: Mapping[str, Any], name: str) -> Any:
    given = next((value for key, value in meta.items() if _HEADINGS.get(fold(key)) == name), None)
    if isinstance(given, str) and given.startswith("{" if name == "expect_args" else "["):
        with suppress(ValueError, RecursionError):  # JSON in a spreadsheet's cell
            return json.loads(given)
    return None if given == "" else given
