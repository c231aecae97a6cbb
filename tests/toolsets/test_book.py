import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from react_agent.prompting.loading import load
from tests.fakes.calling import built_in
from tests.fakes.facts import DUNE, NEKO, made_up_isbn
from tests.fakes.server import Raw


@pytest.fixture
def observe():
    run, prompts = built_in("book"), load("books")
    return lambda text: prompts.observation(run(text))


@pytest.mark.parametrize(
    "text",
    [
        '{"isbn": "9784003101018"}',
        "9784003101018",
        '"978-4-00-310101-8"',
        "{'isbn': '9784003101018'}",
        '{"ISBN": 9784003101018}',
        '{"isbn": ["9784003101018"]}',
        '["9784003101018"]',
        '```json\n{"isbn": "9784-003101-018"}\n```',
        '{"isbn": "９７８４００３１０１０１８"}',
        "{isbn: 4003101014",
        '{"title": "1984", "isbn13": "9784003101018"}',
    ],
)
def test_what_models_send(observe, text):
    assert observe(text) == (
        '{"isbn":"9784003101018","title":"吾輩は猫である","authors":["夏目漱石"],'
        '"publisher":"岩波書店","published":"1990-04-16",'
        '"price":{"amount":700,"currency":"JPY","tax_included":false}}'
    )


def test_a_list_gives_each_record(observe):
    records = json.loads(observe(json.dumps([NEKO["isbn"], made_up_isbn(1), DUNE["isbn"]])))
    assert [record.get("title") for record in records] == ["吾輩は猫である", None, "Dune"]


def test_each_failure_has_a_code_and_a_hint(observe, world):
    assert "check digit" in json.loads(observe("9784003101019"))["hint"]
    assert json.loads(observe("吾輩は猫である"))["error"] == "invalid_isbn"
    assert json.loads(observe(made_up_isbn(1)))["error"] == "not_found"
    world.always["openbd"] = Raw(503)
    assert json.loads(observe(made_up_isbn(2)))["error"] == "unavailable"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*"{}[]\"':,\\ 9", "isbn", "null", "1e999"]) | st.text()))
def test_it_never_raises(observe, parts):
    assert json.loads(observe("".join(parts)))["error"] in ("invalid_isbn", "not_found")
