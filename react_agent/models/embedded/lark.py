"""Writing a Grammar in the Lark dialect of llguidance, which llama.cpp reads.

It fixes the format, the tools' names and the types of their arguments. Thoughts, answers and
values are free text. Bounds, patterns and formats are left to the argument checker, because a
grammar would bend a value that is out of range into a wrong one that fits.
"""

import json
from collections.abc import Iterable
from typing import Any

from react_agent.models.protocol import Grammar, ToolRule
from react_agent.schemas.walking import Schema, map_schemas
from react_agent.support.text import KANA, KANJI, to_json

_STRUCTURE = "type properties required items prefixItems enum const anyOf additionalProperties"
_JSON_STYLE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
_LINE = r"/\S([^\n]*\S)?/"
# A span that opened a quotation or a bracket and did not close it would be read as cut off.
_UNQUOTED = r'/[^\s"`\[{]([^\n"]*[^\s"])?/'
# A model that has translated a title in its thought would quote a particle for want of it.
_FROM_A_PARTICLE = "/[ぁ-ゖ]|[はをがのにとでも][^ぁ-ゖー].*/"


def react_step(grammar: Grammar) -> str:
    """Return the grammar of what follows `Thought:`."""
    actions, rules = [], []
    for number, call in enumerate(grammar.tools):
        name, rule = _text_input(call, number)
        actions.append(_literal(f"Action: {call.name}\nAction Input: ") + f' {name} "\\n"?')
        rules.append(rule)
    ending = _any_of(actions + ['"Final Answer: " ANSWER'] * grammar.may_answer)
    start, thought = f'start: THOUGHT "\\n" {ending}', _thought(grammar.longest_thought)
    return "\n".join([start, f"THOUGHT: {thought}", _answer(grammar, r"\s"), *rules])


def tool_call(grammar: Grammar) -> str:
    """Return the grammar of a call in the form that most open models know, or of an answer."""
    calls, rules = [], []
    for number, call in enumerate(grammar.tools):
        opening = _literal(f'{{"name": {to_json(call.name)}, "arguments": ')
        # SmolLM3 leaves out the tags, and when it is made to write them it answers from memory.
        calls.append(f'"<tool_call>\\n"? {opening} input{number} "}}" "\\n</tool_call>"?')
        rules.append(f"input{number}: {_arguments(call)}")
    start = _any_of(calls + ["ANSWER"] * grammar.may_answer)
    return "\n".join([f"start: {start}", _answer(grammar, r"<{\s"), *rules])


def short_lines(starts: Iterable[str]) -> str:
    """Return the grammar of lines that each begin with given words and hold one sentence."""
    items = " /\\s?\\s?\\n/ ".join(f"{_literal(start)} SENTENCE" for start in starts)
    sentence = r"/[^\s*]([^\n.?!。？]|\.[a-z0-9\/]){1,180}([.?!。？][\"')]?)?/"
    return f"start: {items} /\\s\\n?/?\nSENTENCE: {sentence}"


def _answer(grammar: Grammar, not_first: str) -> str:
    """Return the rule of an answer. An English one can only quote Japanese, and not miscopy it."""
    if grammar.begins_in_japanese:
        return rf"ANSWER: /[{KANA}{KANJI}『「0-9](.|\n)*/"
    if not grammar.quotable:
        return rf"ANSWER: /[^{not_first}](.|\n)*/"
    japanese = f"{KANA}{KANJI}。"
    quotation = f"%regex {to_json({'substring_chars': ' '.join(grammar.quotable)})}"
    return (
        f"ANSWER: /[^{not_first}{japanese}]/ (QUOTATION? /[^{japanese}]/)* QUOTATION?\n"
        f"QUOTATION: {quotation}"
    )


def _thought(length: int) -> str:
    """Return the pattern of a line that may finish its sentence once it has reached this length."""
    # Two counted repeats in a row could split a text in many ways. llguidance then runs out of
    # states, and llama.cpp drops the whole grammar without a word.
    return rf"/ \S([^\n]{{0,{length}}}|[^\n]{{{length}}}[^\n.。]{{0,100}}[.。]?)/"


def _text_input(call: ToolRule, number: int) -> tuple[str, str]:
    """Return the name and the rule of an Action Input. Capitals make it a regular expression."""
    if call.inputs is not None:
        spellings = [*call.inputs, *(_as_object(call, text) for text in call.inputs)]
        allowed = _any_of(map(_literal, dict.fromkeys(spellings)))
    elif not call.text_argument:
        return f"input{number}", f"input{number}: {_json(call.schema)}"
    elif call.quoted_from:
        substring = f"%regex {to_json({'substring_chunks': list(call.quoted_from)})}"
        span = f"({substring} & {_UNQUOTED} & ~{_FROM_A_PARTICLE})"
        ending = f" {_any_of(map(_literal, call.endings))}?" if call.endings else ""
        allowed = f'(({span} | "\\"" {span} "\\""){ending})'
    else:
        allowed = _LINE
    if call.repeats:
        allowed += f" & ~{_any_of(map(_literal, call.repeats))}"
    return f"INPUT{number}", f"INPUT{number}: {allowed}"


def _arguments(call: ToolRule) -> str:
    if call.inputs is None:
        return _json(call.schema)
    return _any_of(_literal(_as_object(call, text)) for text in call.inputs)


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

    fields = schema.get("properties", {})
    opened = {name: map_schemas(field, open_if_empty) for name, field in fields.items()}
    schema = map_schemas({"type": "object", **schema, "properties": opened}, structure_only)
    return f"%json {to_json(schema | {'x-guidance': _JSON_STYLE | {'lenient': True}})}"


def _any_of(choices: Iterable[str]) -> str:
    return f"({' | '.join(choices)})"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
