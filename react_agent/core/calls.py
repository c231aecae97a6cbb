"""From what a model wrote for a tool to a ToolCall. Nothing reads that text again."""

import json
import re
from contextlib import suppress
from typing import Any

from react_agent.core.tool import Arguments, ReadyTool, ToolCall
from react_agent.support.text import nesting, to_json

MAX_INPUT = 100_000
MAX_NESTING = 50
_LONGEST_REPAIRED = 10_000  # repair takes quadratic time on some texts
_NO_INPUT = re.compile(r"(?i)[(\[]?(none|null|n/?a|no input|なし|)[)\]]?")


def from_text(tool: ReadyTool, text: str) -> ToolCall:
    """An object of the arguments, or else the value of the one that is needed."""
    if len(text) > MAX_INPUT or nesting(text) > MAX_NESTING:
        limits = f"The limits are {MAX_INPUT:,} characters and {MAX_NESTING} levels of nesting."
        return ToolCall(tool, {}, text, limits)
    given = _loose_object(text)
    given = given and _respelt(tool, given)
    if name := tool.text_argument:
        # A user's function may want JSON as its text, so only its own argument is unwrapped.
        wrapped = given and (not tool.own or (list(given) == [name] and text.startswith("{")))
        value = " ".join(map(_as_text, given.values())) if given and wrapped else text
        return ToolCall(tool, {name: value}, text)
    names, required = tool.parameters.get("properties", {}), tool.parameters.get("required", [])
    bare = tool.bare or next((only[0] for only in (required, list(names)) if len(only) == 1), None)
    is_the_value = given and bare and bare not in given and names[bare].get("type") == "object"
    if given is not None and not is_the_value:
        return ToolCall(tool, given, text)
    if not names or (not required and _NO_INPUT.fullmatch(text)):
        return ToolCall(tool, {}, text)
    if bare:
        return ToolCall(tool, {bare: given or typed(text, names[bare])}, text)
    return ToolCall(tool, {}, text, f"Send a JSON object with: {', '.join(names)}.")


def from_object(tool: ReadyTool, given: Arguments) -> ToolCall:
    """A tool with one argument has the bare value as its input, as in the text engine."""
    is_single = len(given) == len(tool.parameters.get("properties", ())) == 1
    text = _as_text(next(iter(given.values())) if is_single else given)
    if is_single and tool.text_argument:
        return ToolCall(tool, {tool.text_argument: text}, text)
    call = from_text(tool, to_json(given))
    return call._replace(input=text) if given else ToolCall(tool, {}, text)


def typed(value: object, schema: Any) -> object:
    """The value in the type that its schema names, where a model merely quoted it or did not."""
    kind = schema.get("type") if isinstance(schema, dict) else None
    if kind == "string" and type(value) in (int, float):
        return str(value)
    if isinstance(value, str) and kind in ("integer", "number", "boolean", "array", "object"):
        with suppress(ValueError, RecursionError):
            value = json.loads(value.lower() if kind == "boolean" else value)
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    if kind == "array" and isinstance(value, list):
        return [typed(item, schema.get("items")) for item in value]
    if kind == "object" and isinstance(value, dict):
        parts = schema.get("properties", {})
        return {name: typed(item, parts.get(name)) for name, item in value.items()}
    return value


def _loose_object(text: str) -> Arguments | None:
    """The JSON object that a model meant to write."""
    if (start := text.find("{")) < 0 or text.startswith("["):
        return None
    try:
        value, _ = json.JSONDecoder().raw_decode(text, start)
    except ValueError:
        import json_repair

        value = json_repair.loads(text[start:]) if len(text) <= _LONGEST_REPAIRED else None
        value = value or None  # repair makes {} of any stray brace
    return value if isinstance(value, dict) else None


def _respelt(tool: ReadyTool, given: Arguments) -> Arguments:
    names = tool.parameters.get("properties", {})
    by_lower = {name.lower(): name for name in names}
    return {
        key if key in names else by_lower.get(key.lower(), key): value
        for key, value in given.items()
    }


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else to_json(value)
