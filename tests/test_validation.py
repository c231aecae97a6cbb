"""The check of a call's arguments."""

import pytest

from react_agent.core.tool import Result, validated
from react_agent.schemas.references import parameters
from react_agent.schemas.walking import for_tool_calling


def outcome(schema, arguments):
    return validated(parameters(schema), lambda given: Result("ran"))(arguments).outcome


@pytest.mark.parametrize(
    ("field", "good", "bad"),
    [
        ({"type": "integer", "maximum": 5}, "5", 99),
        ({"type": "array", "minItems": 1}, [1], []),
        ({"type": "string", "format": "date"}, "2024-03-05", "tomorrow"),
        ({"type": "string", "format": "date-time"}, "2024-03-05T10:00:00Z", "noon"),
        ({"type": "string", "pattern": r"^\p{L}+$"}, "猫", "1"),
        ({"type": "string", "nullable": True}, None, []),
        ({"type": "string"}, "a", None),
        ({"type": "array", "items": [{"type": "integer"}]}, [1], ["a"]),
    ],
)
def test_a_value_outside_the_schema_never_reaches_the_tool(field, good, bad):
    schema = {"properties": {"x": field}, "required": ["x"]}
    assert outcome(schema, {"x": good}) == "ok"
    assert outcome(schema, {"x": bad}) == "invalid"


def test_true_as_a_schema_takes_anything():
    assert outcome({"properties": {"x": True}}, {"x": {"a": 1}}) == "ok"


def test_alternatives_at_the_top_are_checked_and_sent_in_a_form_that_openai_takes():
    tags = {"properties": {"tags": {"type": "array"}}, "required": ["tags"]}
    schema = {"properties": {"id": {}}, "anyOf": [{"required": ["id"]}, tags]}
    assert outcome(schema, {"tags": []}) == "ok"
    assert outcome(schema, {}) == "invalid"
    assert for_tool_calling(schema) == {
        "properties": {"tags": {"type": "array", "items": {}}, "id": {}}
    }
