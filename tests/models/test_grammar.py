"""What the grammar lets a model write, checked with the library that llama.cpp uses."""

import json

import pytest
from llguidance import LLMatcher, LLParserLimits, LLTokenizer

from react_agent.models.embedded import lark
from react_agent.models.protocol import Grammar, ToolRule
from react_agent.schemas.walking import normalised, object_schema

SEARCH = ToolRule("search", object_schema(query="string"), "query")
INTEGER, TEXT = {"type": "integer"}, {"type": "string"}


def allows(grammar, text):
    matcher = LLMatcher(LLTokenizer("byte"), grammar, log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()


def allows_input(call, text):
    step = f" Go.\nAction: {call.name}\nAction Input: {text}"
    return allows(lark.react_step(Grammar([call])), step)


@pytest.mark.parametrize(
    "answer",
    [
        "It shipped on 2024-01-17, and the total is 2020 yen.",
        "東京は晴れです。気温は21度です。",
        "北京今天是晴天",
        "Which member ID?\n\n- M-1\n- M-2",
    ],
)
def test_no_answer_is_forbidden(answer):
    assert allows(lark.react_step(Grammar([SEARCH])), f" Done.\nFinal Answer: {answer}")


@pytest.mark.parametrize(
    "step",
    [" Go.\nAction: look\nAction Input: x", " Go.\nAction: search", " Go.", "\nFinal Answer: x"],
)
def test_the_format_and_the_names_are_held(step):
    assert not allows(lark.react_step(Grammar([SEARCH])), step)


@pytest.mark.parametrize(
    ("field", "good", "bad"),
    [
        (INTEGER, -3, "3"),
        (INTEGER, 2024010112345, 1.5),
        ({"type": "number"}, 1.5, "x"),
        ({"type": "boolean"}, False, 0),
        (TEXT | {"format": "date"}, "2024-03-05", 5),
        (TEXT | {"pattern": r"^\p{L}+$"}, '猫 "a"\n', None),
        ({"enum": ["km", 2]}, "km", "mile"),
        ({"const": "v1"}, "v1", "v2"),
        ({"type": ["string", "null"]}, None, 1),
        (TEXT | {"nullable": True}, None, 1),
        ({"oneOf": [INTEGER, TEXT]}, "a", [1]),
        ({"type": "array", "items": INTEGER}, [1, 2], ["a"]),
        ({"type": "array"}, [{"a": [1]}], "a"),
        ({"type": "object"}, {"any": {"thing": 1}}, 1),
        ({"type": "object", "properties": {}}, {"any": 1}, 1),
        ({"type": "object", "additionalProperties": INTEGER}, {"k": 1}, {"k": "a"}),
        ({"type": "object", "properties": {"n": INTEGER}, "required": ["n"]}, {"n": 1}, {}),
        ({"type": "object", "properties": {"n": INTEGER}}, {}, {"m": 1}),
    ],
)
def test_an_argument_is_held_to_its_type_on_both_engines(field, good, bad):
    call = ToolRule(
        "go", normalised({"type": "object", "properties": {"x": field}, "required": ["x"]})
    )
    for value, is_allowed in ((good, True), (bad, False)):
        arguments = json.dumps({"x": value}, ensure_ascii=False)
        assert allows_input(call, arguments) == is_allowed
        native = f'{{"name": "go", "arguments": {arguments}}}'
        assert allows(lark.tool_call(Grammar([call])), native) == is_allowed


def test_alternatives_at_the_top_are_callable():
    either = [{"required": ["id"]}, {"required": ["name"]}]
    call = ToolRule("go", {"properties": {"id": INTEGER, "name": TEXT}, "anyOf": either})
    assert allows_input(call, '{"name": "a"}')
    assert not allows_input(call, "{}")


@pytest.mark.parametrize(
    ("text", "is_allowed"), [("978", True), ('{"isbn": "978"}', True), ("979", False)]
)
def test_a_known_input_may_be_bare_or_json(text, is_allowed):
    call = ToolRule("book", object_schema(isbn="string"), "isbn", inputs=["978"])
    assert allows_input(call, text) == is_allowed


def test_a_native_call_may_have_its_tags():
    call = '<tool_call>\n{"name": "search", "arguments": {"query": "雪国"}}\n</tool_call>'
    assert allows(lark.tool_call(Grammar([SEARCH])), call)


@pytest.mark.parametrize(
    ("text", "is_allowed"),
    [("1. Open a.txt now.\n2. 開いて。", True), ("1. Go.\n2. Stop. Note: both work.", False)],
)
def test_a_written_line_ends_with_its_sentence(text, is_allowed):
    assert allows(lark.short_lines(["1. ", "2. "]), text) == is_allowed


def test_a_long_thought_is_cheap_to_follow_since_llama_cpp_drops_a_costly_grammar():
    grammar = lark.react_step(Grammar([SEARCH]))
    limits = LLParserLimits(step_lexer_fuel=8000)
    matcher = LLMatcher(LLTokenizer("byte"), grammar, log_level=0, limits=limits)

    for byte in f" {'a' * 490}.\nFinal Answer: x".encode():
        matcher.compute_bitmask()
        assert matcher.consume_token(byte), matcher.get_error()


def test_an_answer_can_be_ruled_out():
    assert not allows(lark.react_step(Grammar([SEARCH], may_answer=False)), " So.\nFinal Answer: x")


@pytest.mark.parametrize(
    ("reply", "is_allowed"),
    [("none", True), ("978", True), ("979, 978", True), ("977", False), ("978, none", False)],
)
def test_only_a_record_that_was_read_can_be_chosen(reply, is_allowed):
    assert allows(lark.some_of(["978", "979"]), reply) == is_allowed


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"type": "array", "items": INTEGER}, "[1, 2]", "{}"),
        ({"enum": ["buy", "ask"]}, '"buy"', '"sell"'),
        ({"type": "object", "additionalProperties": INTEGER}, '{"a": 1}', '{"a": "b"}'),
        ({"type": "object", "properties": {"n": INTEGER}, "required": ["n"]}, '{"n": 1}', "{}"),
    ],
)
def test_a_typed_result_is_held_to_its_type(schema, good, bad):
    assert allows(lark.json_value(schema), good)
    assert not allows(lark.json_value(schema), bad)
