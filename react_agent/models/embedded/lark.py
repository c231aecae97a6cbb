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

_STRUCTURE = "type properties required items prefixItems enum const anyOf additionalProperties"
_JSON_STYLE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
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
    return None if request.json_schema is None else json_value(request.json_schema)


def react_step(grammar: Grammar) -> str:
    """Return the grammar of what follows `Thought:`."""
    actions, rules = [], []
    for number, call in enumerate(grammar.tools):
        name, rule = _text_input(call, number)
        actions.append(_literal(f"Action: {call.name}\nAction Input: ") + f' {name} "\\n"?')
        rules.append(rule)
    ending = _any_of(actions + ['"Final Answer: " ANSWER'] * grammar.may_answer)
    start = f'start: THOUGHT "\\n" {ending}'
    return "\n".join([start, f"THOUGHT: {_THOUGHT}", r"ANSWER: /\S(.|\n)*/", *rules])


def tool_call(grammar: Grammar) -> str:
    """Return the grammar of a call in the form that most open models know, or of an answer."""
    calls, rules = [], []
    for number, call in enumerate(grammar.tools):
        opening = _literal(f'{{"name": {to_json(call.name)}, "arguments": ')
        # SmolLM3 leaves out the tags, and when it is made to write them it answers from memory.
        calls.append(f'"<tool_call>\\n"? {opening} input{number} "}}" "\\n</tool_call>"?')
        rules.append(f"input{number}: {_arguments(call)}")
    start = _any_of(calls + ["ANSWER"] * grammar.may_answer)
    return "\n".join([f"start: {start}", r"ANSWER: /[^<{\s](.|\n)*/", *rules])


def short_lines(starts: Iterable[str]) -> str:
    """Return the grammar of lines that each begin with given words and hold one sentence."""
    items = " /\\s?\\s?\\n/ ".join(f"{_literal(start)} SENTENCE" for start in starts)
    sentence = r"/[^\s*]([^\n.?!。？]|\.[a-z0-9\/]){1,180}([.?!。？][\"')]?)?/"
    return f"start: {items} /\\s\\n?/?\nSENTENCE: {sentence}"


def some_of(choices: Iterable[str]) -> str:
    """Return the grammar of a list of these texts, or of the word `none`."""
    choice = _any_of(map(_literal, choices))
    return f'start: "none" | CHOICE (", " CHOICE)*\nCHOICE: {choice}'


def json_value(schema: Schema) -> str:
    return f"start: {_json(normalised(schema))}"


def _text_input(call: ToolRule, number: int) -> tuple[str, str]:
    """Return the name and the rule of an Action Input. Capitals make it a regular expression."""
    if call.inputs is not None:
        spellings = [*call.inputs, *(_as_object(call, text) for text in call.inputs)]
        allowed = _any_of(map(_literal, dict.fromkeys(spellings)))
    elif not call.text_argument:
        return f"input{number}", f"input{number}: {_object(call)}"
    else:
        allowed = _LINE
    return f"INPUT{number}", f"INPUT{number}: {allowed}"


def _arguments(call: ToolRule) -> str:
    if call.inputs is None:
        return _object(call)
    return _any_of(_literal(_as_object(call, text)) for text in call.inputs)


def _object(call: ToolRule) -> str:
    return _json({"type": "object", "properties": {}, **call.schema})


def _as_object(call: ToolRule, text: str) -> str:
    return to_json({call.text_argument: text}) if call.text_argument else text


def _json(schema: Schema) -> str:
    def structure_only(part: dict[str, Any]) -> dict[str, Any]:
        if "oneOf" in part:
            part["anyOf"] = part.pop("oneOf")
        # A union's branches may add fields, so only an object without one can be closed.
        if "type" in part and "properties" in part and "anyOf" not in part:
            is_free_form = bool(part.get("required")) and not part["properties"]
            part.setdefault("additionalProperties", is_free_form or "patternProperties" in part)
        return {key: value for key, value in part.items() if key in _STRUCTURE.split()}

    def open_if_empty(part: dict[str, Any]) -> dict[str, Any]:
        return part if part.get("properties", True) else {"additionalProperties": True} | part

    if "properties" in schema:
        fields = schema["properties"].items()
        opened = {name: map_schemas(field, open_if_empty) for name, field in fields}
        schema = {**schema, "properties": opened}
    schema = map_schemas(schema, structure_only)
    return f"%json {to_json(schema | {'x-guidance': _JSON_STYLE | {'lenient': True}})}"


def _any_of(choices: Iterable[str]) -> str:
    return f"({' | '.join(choices)})"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
