"""What an engine reads in a reply: an answer, a fault, or a call with its arguments."""

import json
import re
from typing import Any, NamedTuple

from react_agent.core.tool import Arguments, ReadyTool, Result, ToolCall
from react_agent.schemas.references import MAX_NESTING
from react_agent.schemas.validation import coerce
from react_agent.schemas.walking import fields_of, types_of
from react_agent.support.text import as_text, nesting, to_json

MAX_INPUT = 100_000
_LONGEST_REPAIRED = 10_000  # Repair takes quadratic time on some texts.
_NO_INPUT = re.compile(r"(?i)[(\[]?(none|null|n/?a|no input|なし|)[)\]]?")


class FinalAnswer(NamedTuple):
    """A reply that answers the question."""

    thought: str
    text: str


class Fault(NamedTuple):
    """A reply that cannot be used, so the model is asked again."""

    thought: str
    kind: str  # This is the key of the message that tells the model.
    detail: str = ""


Reading = FinalAnswer | ToolCall | Fault


class _KeyTwice(Exception):
    """An object has two values for one key, and reading it would drop the first."""


def from_text(tool: ReadyTool, text: str) -> ToolCall:
    """Read an Action Input: an object of the arguments, or the value of the one that is needed."""
    if len(text) > MAX_INPUT or nesting(text) > MAX_NESTING:
        return ToolCall(tool, {}, text, Result.wrong_arguments(cause="input_too_large"))
    try:
        given = _parse_object(text)
    except _KeyTwice as key:
        return ToolCall(tool, {}, text, Result.wrong_arguments(str(key), cause="key_given_twice"))
    given = given and _with_declared_names(tool, given)
    if name := tool.text_argument:
        return ToolCall(tool, _lone_text(tool, name, text, given), text)
    fields = {name: field for name, field, _ in fields_of(tool.parameters)}
    required = tool.parameters.get("required", [])
    only = required if len(required) == 1 else list(fields)
    main = tool.main_argument or (only[0] if len(only) == 1 else None)
    takes_an_object = main and "object" in types_of(fields.get(main))
    is_the_value = takes_an_object and given and not given.keys() & fields
    if given is not None and not is_the_value:
        return ToolCall(tool, given, text)
    if not fields or (not required and _NO_INPUT.fullmatch(text)):
        return ToolCall(tool, {}, text)
    if main:
        return ToolCall(tool, {main: given or coerce(text, fields.get(main))}, text)
    fault = Result.wrong_arguments(", ".join(fields), cause="object_needed")
    return ToolCall(tool, {}, text, fault)


def from_object(tool: ReadyTool, given: Arguments) -> ToolCall:
    """Read a native tool call. With one argument, `input` is its value, as in the text engine."""
    fields, named = tool.parameters.get("properties", {}), _with_declared_names(tool, given)
    is_single = len(given) == len(fields) == 1 and None not in given.values()
    text = as_text(next(iter(given.values())) if is_single else given)
    # Models that were trained on LangChain call any lone argument `input`.
    if is_single and tool.text_argument and (tool.loose_input or "input" in (*given, *fields)):
        return ToolCall(tool, {tool.text_argument: text}, text)
    is_within_limits = nesting(text) <= MAX_NESTING and len(text) <= MAX_INPUT
    if not given or (is_within_limits and not tool.loose_input):
        return ToolCall(tool, named, text)
    return from_text(tool, to_json(given))._replace(input=text)


def canonical(tool: ReadyTool, arguments: Arguments) -> str:
    """Spell arguments so that the same call is the same text, however the model wrote it."""
    fields = tool.parameters.get("properties", {})
    meant = {name: coerce(value, fields.get(name)) for name, value in arguments.items()}
    given = {k: value for k, value in meant.items() if value != fields.get(k, {}).get("default")}
    return json.dumps(given, sort_keys=True)


def is_same_call(call: ToolCall, tool_key: str | None, arguments: Arguments | None) -> bool:
    if call.tool.key != tool_key:
        return False
    return canonical(call.tool, call.arguments) == canonical(call.tool, arguments or {})


def _lone_text(tool: ReadyTool, name: str, text: str, given: Arguments | None) -> Arguments:
    if tool.loose_input:
        return {name: " ".join(map(as_text, given.values())) if given else text}
    if not text and name not in tool.parameters.get("required", ()):
        return {}
    if given is None or not text.startswith("{"):
        return {name: text}
    if list(given) == [name]:
        return {name: None if given[name] is None else as_text(given[name])}
    # Any other object is a wrong call, which the model is told about, unless JSON is the text.
    return {name: text} if given and _takes_json_text(tool, name, given) else given


def _takes_json_text(tool: ReadyTool, name: str, given: Arguments) -> bool:
    """Tell whether the tool asks for JSON as its text, as the tools of 2023 do."""
    about = f"{name} {tool.description} {tool.parameters['properties'][name].get('description')}"
    shows_the_keys = any(re.search(f"[\"']{re.escape(key)}[\"']", about) for key in given)
    is_generic = name in ("input", "__arg1", "tool_input", "text", "content", "body", "payload")
    return name not in given and (is_generic or shows_the_keys or "json" in about.lower())


def _parse_object(text: str) -> Arguments | None:
    """Return the JSON object that the model meant to write, if there is one."""
    if (start := text.find("{")) < 0 or text.startswith("["):
        return None
    try:
        value, _ = json.JSONDecoder(object_pairs_hook=_without_loss).raw_decode(text, start)
    except ValueError:
        import json_repair

        value = json_repair.loads(text[start:]) if len(text) <= _LONGEST_REPAIRED else None
        value = value or None  # Repair makes {} of any stray brace.
    return value if isinstance(value, dict) else None


def _without_loss(pairs: list[tuple[str, Any]]) -> Arguments:
    found = dict(pairs)
    for key, value in pairs:
        if found[key] is not value and found[key] != value:
            raise _KeyTwice(key)
    return found


def _with_declared_names(tool: ReadyTool, given: Arguments) -> Arguments:
    names = tool.parameters.get("properties", {})
    by_lower = {name.lower(): name for name in names}
    keys = (key if key in names else by_lower.get(key.lower(), key) for key in given)
    return dict(zip(keys, given.values(), strict=True))
