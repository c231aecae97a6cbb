"""What an engine reads in a reply: an answer, a fault, or a call with its arguments."""

import json
import re
from typing import Any, NamedTuple

from react_agent.core.tool import Arguments, ReadyTool, Result, ToolCall
from react_agent.schemas.references import MAX_NESTING
from react_agent.schemas.validation import coerce
from react_agent.schemas.walking import fields_by_name, types_of
from react_agent.support.text import as_text, nesting, to_json

MAX_INPUT = 100_000
_LONGEST_REPAIRED = 10_000  # Repair takes quadratic time on some texts.
_GENERIC_NAMES = ("input", "__arg1", "tool_input", "text", "content", "body", "payload")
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
    if _is_too_large(text):
        fault = Result.wrong_arguments(cause="input_too_large")
        return ToolCall(tool, {}, text, fault)
    try:
        given = _parse_object(text)
    except _KeyTwice as key:
        fault = Result.wrong_arguments(str(key), cause="key_given_twice")
        return ToolCall(tool, {}, text, fault)
    if given:
        given = _with_declared_names(tool, given)
    if tool.text_argument:
        arguments = _lone_text(tool, tool.text_argument, text, given)
        return ToolCall(tool, arguments, text)
    return _from_text_for_fields(tool, text, given)


def _from_text_for_fields(tool: ReadyTool, text: str, parsed: Arguments | None) -> ToolCall:
    """Read the input of a tool that has several arguments, or one that is not text.

    `parsed` is the JSON object in the text, if there is one.
    """
    fields = fields_by_name(tool.parameters)
    required = tool.parameters.get("required", [])
    main = tool.main_argument or _only_needed_argument(list(fields), required)
    if parsed is not None:
        if main and _is_the_value_of(main, parsed, fields):
            return ToolCall(tool, {main: parsed}, text)
        return ToolCall(tool, parsed, text)

    means_no_input = not required and _NO_INPUT.fullmatch(text)
    if not fields or means_no_input:
        return ToolCall(tool, {}, text)
    if main:
        value = coerce(text, fields.get(main))
        return ToolCall(tool, {main: value}, text)
    fault = Result.wrong_arguments(", ".join(fields), cause="object_needed")
    return ToolCall(tool, {}, text, fault)


def _is_the_value_of(name: str, parsed: Arguments, fields: dict[str, Any]) -> bool:
    """Tell whether the model sent one argument's object without that argument's name around it."""
    takes_an_object = "object" in types_of(fields.get(name))
    names_an_argument = any(key in fields for key in parsed)
    return bool(parsed) and takes_an_object and not names_an_argument


def _only_needed_argument(names: list[str], required: list[str]) -> str | None:
    if len(required) == 1:
        return required[0]
    if len(names) == 1:
        return names[0]
    return None


def from_object(tool: ReadyTool, given: Arguments) -> ToolCall:
    """Read a native tool call. With one argument, `input` is its value, as in the text engine."""
    fields = tool.parameters.get("properties", {})
    values = list(given.values())
    has_one_value = len(fields) == 1 and len(values) == 1 and values[0] is not None
    text = as_text(values[0] if has_one_value else given)
    # Models that were trained on LangChain call any lone argument `input`.
    takes_any_name = tool.loose_input or "input" in given or "input" in fields
    if has_one_value and tool.text_argument and takes_any_name:
        return ToolCall(tool, {tool.text_argument: text}, text)
    # `from_text` joins the values for a tool with loose input, and refuses an input too large.
    if given and (tool.loose_input or _is_too_large(text)):
        return from_text(tool, to_json(given))._replace(input=text)
    return ToolCall(tool, _with_declared_names(tool, given), text)


def canonical(tool: ReadyTool, arguments: Arguments) -> str:
    """Spell arguments so that the same call is the same text, however the model wrote it."""
    fields = tool.parameters.get("properties", {})
    without_defaults = {}
    for name, value in arguments.items():
        meant = coerce(value, fields.get(name))
        default = fields.get(name, {}).get("default")
        if meant != default:
            without_defaults[name] = meant
    return json.dumps(without_defaults, sort_keys=True)


def is_same_call(call: ToolCall, tool_key: str | None, arguments: Arguments | None) -> bool:
    if call.tool.key != tool_key:
        return False
    return canonical(call.tool, call.arguments) == canonical(call.tool, arguments or {})


def _is_too_large(text: str) -> bool:
    return len(text) > MAX_INPUT or nesting(text) > MAX_NESTING


def _lone_text(tool: ReadyTool, name: str, text: str, given: Arguments | None) -> Arguments:
    """Read the input of a tool whose one argument, `name`, is text.

    `given` is the JSON object in the text: None if there is none, and empty if the text has `{}`.
    """
    if tool.loose_input and given:
        return {name: " ".join(map(as_text, given.values()))}
    if tool.loose_input:
        return {name: text}
    is_optional = name not in tool.parameters.get("required", ())
    if not text and is_optional:
        return {}
    if given is None or not text.startswith("{"):
        return {name: text}
    if list(given) == [name]:
        value = given[name]
        return {name: None if value is None else as_text(value)}
    if given and _takes_json_text(tool, name, given):
        return {name: text}
    return given  # It is a wrong call, which the model is told about.


def _takes_json_text(tool: ReadyTool, name: str, given: Arguments) -> bool:
    """Tell whether the tool parses JSON out of its one string, as early LangChain tools do."""
    if name in given:
        return False
    argument = tool.parameters["properties"][name]
    about = f"{name} {tool.description} {argument.get('description')}"
    shows_the_keys = any(re.search(f"[\"']{re.escape(key)}[\"']", about) for key in given)
    return name in _GENERIC_NAMES or shows_the_keys or "json" in about.lower()


def _parse_object(text: str) -> Arguments | None:
    """Return the JSON object that the model meant to write, if there is one."""
    start = text.find("{")
    if start < 0 or text.startswith("["):
        return None
    decoder = json.JSONDecoder(object_pairs_hook=_dict_without_conflicts)
    try:
        value, _ = decoder.raw_decode(text, start)
    except ValueError:
        if len(text) > _LONGEST_REPAIRED:
            return None
        import json_repair

        value = json_repair.loads(text[start:]) or None  # Repair makes {} of any stray brace.
    return value if isinstance(value, dict) else None


def _dict_without_conflicts(pairs: list[tuple[str, Any]]) -> Arguments:
    """Make a dict of a JSON object's pairs. Raise _KeyTwice if a key has two different values."""
    found = dict(pairs)
    for key, value in pairs:
        # `is not` comes first because NaN is unequal to itself.
        if found[key] is not value and found[key] != value:
            raise _KeyTwice(key)
    return found


def _with_declared_names(tool: ReadyTool, given: Arguments) -> Arguments:
    """Put each key into the letter case that the tool declares."""
    names = tool.parameters.get("properties", {})
    by_lower_case = {name.lower(): name for name in names}
    renamed = {}
    for key, value in given.items():
        name = key if key in names else by_lower_case.get(key.lower(), key)
        renamed[name] = value
    return renamed
