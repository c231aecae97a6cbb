"""A Grammar in the Lark dialect of llguidance, which both runtimes read.

Each reply is one regular expression, because only those can be negated, as a repeat must be.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from react_agent.core.model import Grammar, Move
from react_agent.support.text import KANJI, to_json

# A small model miscopies these, and romanises what it cannot spell. So it may only copy them.
_NAME_LETTERS = f"{KANJI}ァ-ヺ"
_LONGEST_FREE_NUMBER = 9
_LONG_NUMBER = re.compile(rf"[0-9](?:-?[0-9]){{{_LONGEST_FREE_NUMBER},}}")
_NAME_RUN = re.compile(rf"[{_NAME_LETTERS}ー]+")
_LATIN_WORD = re.compile(r"[A-Z][A-Za-z]*|[a-z]+")
_DEEPEST = 5
_SCALARS = {
    "string": "STRING",
    "integer": "/-?(0|[1-9][0-9]{0,17})/",
    "number": r"/-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,17})?([eE][-+]?[0-9]{1,3})?/",
    "boolean": '("true" | "false")',
    "null": '"null"',
}


def react_step(grammar: Grammar, end: str = '"\\n"?') -> str:
    """What follows `Thought:`."""
    actions = [
        _literal(f"Action: {move.name}\nAction Input: ") + _input(move, bare=True)
        for move in grammar.moves
    ]
    ending = _either([*actions, '"Final Answer: " PROSE'])
    return _document(f'" " PROSE "\\n" {ending} {end}', grammar)


def tool_call(grammar: Grammar) -> str:
    """A call in the form that most open models are trained on, or else an answer."""
    calls = [
        _literal(f'{{"name": "{move.name}", "arguments": ') + _input(move, bare=False) + '"}"'
        for move in grammar.moves
    ]
    # SmolLM3 leaves out the tags, and when it is made to write them it answers from memory.
    tagged = [f'"<tool_call>\\n"? {call} "\\n</tool_call>"?' for call in calls]
    return _document(_either([*tagged, "(PROSE & /[^<{][^{]*/)"]), grammar)


def _document(reply: str, grammar: Grammar) -> str:
    quotable = "\n".join(grammar.quotable)
    long_numbers = set(_LONG_NUMBER.findall("\n".join([quotable, *grammar.whole])))
    # A title that was typed in lower case may gain its capitals.
    capitalised = (word[0].upper() + word[1:] for word in _LATIN_WORD.findall(quotable))
    whole = {*grammar.whole, *capitalised, *long_numbers}
    spans = (
        f"(%regex {to_json({'substring_chars': run})} & /.+/)"
        for run in dict.fromkeys(_NAME_RUN.findall(quotable))
    )
    # A number that begins like a long one must go on as it does.
    number = f"/[0-9]{{1,{_LONGEST_FREE_NUMBER}}}(-[0-9]{{1,4}}){{0,2}}/"  # or a date
    if long_numbers:
        starts = "|".join(sorted({digits[:3] for digits in long_numbers}))
        number = f"({number} & ~/({starts})[0-9-]+/)"

    copies = [_literal(value) for value in sorted(whole) if value and value.isprintable()]
    return "\n".join(
        [
            "start: REPLY",
            f"REPLY: {reply}",
            f"PLAIN: /[^\\-0-9A-Z{_NAME_LETTERS}\\x00-\\x1f\ufffd]/",
            f"NAME: {_either(['/I/', *copies, *spans])}",
            # Hyphens do not part numbers, or a long one could be made up in pieces.
            f'GAP: "-"* ({number} "-"*)?',
            "WORDS: (GAP (PLAIN | NAME))* GAP",
            # An argument may need a capital that no source has, as in a currency's code.
            "LOOSE: (GAP (PLAIN | NAME | /[A-Z]/))* GAP",
            r"PROSE: WORDS & /\S.*/",
            r"LINE: LOOSE & /\S(.*\S)?/",
            r'STRING: "\"" (LOOSE & /([^"\\]|\\["\\nt])*/) "\""',
        ]
    )


def _input(move: Move, *, bare: bool) -> str:
    def spelt(text: str) -> str:
        in_full = bare or not move.text_argument
        return _literal(text if in_full else to_json({move.text_argument: text}))

    if move.inputs is not None:
        return _either(map(spelt, move.inputs))
    free = "LINE" if bare and move.text_argument else _value(move.parameters, _DEEPEST)
    return f"({free} & ~{_either(map(spelt, move.done))})" if move.done else f"({free})"


def _value(schema: Any, depth: int) -> str:
    schema = schema if isinstance(schema, dict) else {}
    if allowed := [schema["const"]] if "const" in schema else schema.get("enum"):
        return _either(_literal(to_json(value)) for value in allowed)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return _either(_value(choice, depth) for choice in choices)
    kind = schema.get("type") or ("object" if "properties" in schema else None)
    if isinstance(kind, list):
        return _either(_value(schema | {"type": each}, depth) for each in kind)
    if kind == "array" and depth:
        item = _either(
            _value(s, depth - 1) for s in schema.get("prefixItems") or [schema.get("items")]
        )
        return f'("[" ({item} (", " {item})*)? "]")'
    if kind == "object" and depth:
        return _object(schema, depth - 1)
    return _SCALARS.get(kind or "") or _either(_SCALARS.values())


def _object(schema: Mapping[str, Any], depth: int) -> str:
    if "properties" not in schema:
        pair = f'STRING ": " {_value(schema.get("additionalProperties"), depth)}'
        return f'("{{" ({pair} (", " {pair})*)? "}}")'
    required, optional = list[str](), list[str]()
    for name, part in schema["properties"].items():
        pair = _literal(f"{to_json(name)}: ") + _value(part, depth)
        (required if name in schema.get("required", ()) else optional).append(pair)

    def after(first: str, rest: Iterable[str]) -> str:
        return " ".join([first, *(f'(", " {pair})?' for pair in rest)])

    if required:
        body = after(' ", " '.join(required), optional)
    else:
        openings = [after(pair, optional[at + 1 :]) for at, pair in enumerate(optional)]
        body = f"{_either(openings)}?" if openings else ""
    return f'("{{" {body} "}}")'


def _either(choices: Iterable[str]) -> str:
    return f"({' | '.join(choices)})"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) + " "
