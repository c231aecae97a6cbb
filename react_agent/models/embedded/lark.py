"""Writing a Grammar in the Lark dialect of llguidance, which llama.cpp reads.

It fixes the format, the tools' names and the types of their arguments. Thoughts, answers and
values are free text. Bounds, patterns and formats are left to the argument checker, because a
grammar would bend a value that is out of range into a wrong one that fits.
"""

import json
from collections.abc import Iterable
from typing import Any

from react_agent.models.protocol import Grammar, Request, ToolRule
from react_agent.schemas.walking import Schema, map_schemas, normalised
from react_agent.support.text import to_json

_STRUCTURAL_KEYWORDS = (
    "type properties required items prefixItems enum const anyOf additionalProperties".split()
)
_JSON_OPTIONS = {
    "whitespace_flexible": False,
    "item_separator": ", ",
    "key_separator": ": ",
    "lenient": True,
}
_LINE = r"/\S([^\n]*\S)?/"
# A thought may finish its sentence once it has 400 characters. Two counted repeats in a row could
# split a text in many ways: llguidance then runs out of states, and llama.cpp drops the grammar.
_THOUGHT = r"/ \S([^\n]{0,400}|[^\n]{400}[^\n.。]{0,100}[.。]?)/"


def of_text_request(request: Request) -> str | None:
    """Return the grammar of the form that a request wants of its reply, if it wants one."""
    if request.grammar:
        return react_step(request.grammar)
    if request.line_starts:
        return short_lines(request.line_starts)
    if request.choices:
        return some_of(request.choices)
    if request.json_schema is not None:
        return json_value(request.json_schema)
    return None


def react_step(grammar: Grammar) -> str:
    """Return the grammar of what follows `Thought:`."""
    endings = []
    input_rules = []
    for number, tool in enumerate(grammar.tools):
        rule_name, allowed = _action_input(tool, number)
        action = _literal(f"Action: {tool.name}\nAction Input: ")
        endings.append(f'{action} {rule_name} "\\n"?')
        input_rules.append(f"{rule_name}: {allowed}")
    if grammar.may_answer:
        endings.append('"Final Answer: " ANSWER')
    rules = [
        f'start: THOUGHT "\\n" {_any_of(endings)}',
        f"THOUGHT: {_THOUGHT}",
        r"ANSWER: /\S(.|\n)*/",
        *input_rules,
    ]
    return "\n".join(rules)


def tool_call(grammar: Grammar) -> str:
    """Return the grammar of a call in the form that most open models know, or of an answer."""
    replies = []
    input_rules = []
    for number, tool in enumerate(grammar.tools):
        opening = _literal(f'{{"name": {to_json(tool.name)}, "arguments": ')
        # SmolLM3 leaves out the tags, and when it is made to write them it answers from memory.
        replies.append(f'"<tool_call>\\n"? {opening} input{number} "}}" "\\n</tool_call>"?')
        input_rules.append(f"input{number}: {_arguments(tool)}")
    if grammar.may_answer:
        replies.append("ANSWER")
    rules = [
        f"start: {_any_of(replies)}",
        r"ANSWER: /[^<{\s](.|\n)*/",
        *input_rules,
    ]
    return "\n".join(rules)


def short_lines(starts: Iterable[str]) -> str:
    """Return the grammar of lines that each begin with given words and hold one sentence."""
    lines = [f"{_literal(start)} SENTENCE" for start in starts]
    items = " /\\s?\\s?\\n/ ".join(lines)
    sentence = r"/[^\s*]([^\n.?!。？]|\.[a-z0-9\/]){1,180}([.?!。？][\"')]?)?/"
    return f"start: {items} /\\s\\n?/?\nSENTENCE: {sentence}"


def some_of(choices: Iterable[str]) -> str:
    """Return the grammar of a list of these texts, or of the word `none`."""
    choice = _any_literal(choices)
    return f'start: "none" | CHOICE (", " CHOICE)*\nCHOICE: {choice}'


def json_value(schema: Schema) -> str:
    """Return the grammar of JSON that has this schema's structure."""
    return f"start: {_json(normalised(schema))}"


def _action_input(tool: ToolRule, number: int) -> tuple[str, str]:
    """Return the name and the body of an Action Input's rule.

    A name in capitals makes the rule a regular expression.
    """
    if tool.inputs is not None:
        as_objects = [_as_object(tool, text) for text in tool.inputs]
        spellings = dict.fromkeys([*tool.inputs, *as_objects])
        return f"INPUT{number}", _any_literal(spellings)
    if tool.text_argument:
        return f"INPUT{number}", _LINE
    return f"input{number}", _object(tool)


def _arguments(tool: ToolRule) -> str:
    if tool.inputs is None:
        return _object(tool)
    return _any_literal(_as_object(tool, text) for text in tool.inputs)


def _object(tool: ToolRule) -> str:
    return _json({"type": "object", "properties": {}, **tool.schema})


def _as_object(tool: ToolRule, text: str) -> str:
    """Return a known input as JSON. It is so already, unless the tool takes plain text."""
    if tool.text_argument:
        return to_json({tool.text_argument: text})
    return text


def _json(schema: Schema) -> str:
    """Return the `%json` directive for a schema's structure."""
    if "properties" in schema:
        fields = schema["properties"].items()
        opened = {name: map_schemas(field, _open_if_empty) for name, field in fields}
        schema = {**schema, "properties": opened}
    structure = map_schemas(schema, _structure_only)
    with_options = structure | {"x-guidance": _JSON_OPTIONS}
    return f"%json {to_json(with_options)}"


def _open_if_empty(part: dict[str, Any]) -> dict[str, Any]:
    """Let an object whose `properties` are empty have any field, unless it says otherwise."""
    if "properties" in part and not part["properties"]:
        return {"additionalProperties": True} | part
    return part


def _structure_only(part: dict[str, Any]) -> dict[str, Any]:
    """Keep only the keywords that give a structure, and close an object to unknown fields."""
    if "oneOf" in part:
        part["anyOf"] = part.pop("oneOf")
    # A union's branches may add fields, so only an object without one can be closed.
    if "type" in part and "properties" in part and "anyOf" not in part:
        is_free_form = bool(part.get("required")) and not part["properties"]
        is_open = is_free_form or "patternProperties" in part
        part.setdefault("additionalProperties", is_open)
    return {key: value for key, value in part.items() if key in _STRUCTURAL_KEYWORDS}


def _any_literal(texts: Iterable[str]) -> str:
    return _any_of(_literal(text) for text in texts)


def _any_of(choices: Iterable[str]) -> str:
    return f"({' | '.join(choices)})"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
