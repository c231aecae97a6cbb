"""The closing request that gives the answer in the caller's own type."""

import asyncio
import json
from dataclasses import dataclass
from datetime import date
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from react_agent import Agent, Run, UsageError
from tests.engines.test_which_records import both_engines, rows_of
from tests.fakes.replies import api_error
from tests.fakes.server import Raw
from tests.fakes.turns import ANSWER, LOOK_UP, QUESTION, React


class Line(BaseModel):
    title: str
    copies: int = Field(gt=0)


class Order(BaseModel):
    lines: list[Line]
    day: date


@dataclass
class Author:
    name: str


ORDER = '{"lines": [{"title": "猫", "copies": 2}], "day": "2027-01-05"}'
SCHEMA = {
    "type": "object",
    "properties": {"title": {"type": "string"}, "status": {"type": "integer"}, "tags": {}},
    "required": ["title"],
}


@both_engines
@pytest.mark.parametrize(
    ("kind", "reply", "value"),
    [
        (Order, ORDER, Order(lines=[Line(title="猫", copies=2)], day=date(2027, 1, 5))),
        (Author, '```json\n{"name": "漱石"}\n```', Author("漱石")),
        (list[str], '<think>Hm.</think>\n["a", "b"]', ["a", "b"]),
        (Literal["buy", "ask"], '"ask"', "ask"),
        (bool, "false", False),
    ],
)
def test_the_output_is_a_value_of_the_type(world, engine, kind, reply, value):
    world.script(engine.call(*LOOK_UP), engine.answer(ANSWER), reply)
    run = Agent(engine=engine.name).ask(QUESTION, output_type=kind)
    assert (run.output, run.answer, run.ok, run.usage.model_calls) == (value, ANSWER, True, 3)


def test_the_loop_s_prompts_do_not_change(world):
    prompts = []
    for keywords in ({}, {"output_type": Order}):
        world.script(React.answer(ANSWER), ORDER)
        prompts.append(Agent(prompt="legacy@1").ask(QUESTION, **keywords).steps[0].prompt)
    assert prompts[0] == prompts[1]


def test_a_stored_run_holds_it_as_json_and_replays(world):
    world.script(React.answer(ANSWER), ORDER)
    stored = json.loads(Agent(output_type=Order).ask(QUESTION).to_json())
    assert stored["output"] == json.loads(ORDER)
    world.seen.clear()
    assert Agent().replay(Run.from_dict(stored)).to_dict() == stored
    assert not world.seen


def test_going_on_from_a_step_asks_for_the_recorded_type(world):
    world.script(React.answer(ANSWER), ORDER, React.answer(ANSWER), ORDER)
    run = Agent().ask(QUESTION, output_type=Order)
    assert Agent().replay(run, from_step=1).output == json.loads(ORDER)


def test_every_way_of_asking_takes_a_type(world):
    world.model = lambda request: "7" if request["messages"][1:] else React.answer("Seven.")
    agent = Agent()
    assert asyncio.run(agent.aask("?", output_type=int)).output == 7
    assert list(agent.stream("?", output_type=int))[-1].output == 7
    assert [run.output for run in agent.ask_many(["a", "b"], output_type=int)] == [7, 7]


def test_an_invalid_reply_goes_back_with_its_error(world):
    world.script(React.answer(ANSWER), ORDER.replace(": 2}", ": 0}"), ORDER)
    assert Agent().ask(QUESTION, output_type=Order).output.lines[0].copies == 2
    assert "lines.0.copies" in world.seen["model"][-1].body["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("reply", "calls", "cause"),
    [("no", 3, "Invalid JSON"), ("[" * 9999, 3, "nested"), (Raw(401), 2, "key was refused")],
    ids=["prose", "deep", "refused"],
)
def test_after_that_the_answer_stands_and_the_error_says_why(world, reply, calls, cause):
    world.script(React.answer(ANSWER), reply)
    run = Agent().ask(QUESTION, output_type=Order)
    assert (run.answer, run.output, run.ok, run.usage.model_calls) == (ANSWER, None, False, calls)
    assert cause in run.error


def test_the_json_schema_mode_is_used_until_the_service_refuses_it(world):
    refusal = Raw(400, api_error("response_format is not supported", "response_format"))
    world.script(React.answer(ANSWER), refusal, ORDER)
    assert Agent().ask(QUESTION, output_type=Order).ok
    _, first, second = (seen.body for seen in world.seen["model"])
    assert set(first["response_format"]["json_schema"]["schema"]["properties"]) == {"lines", "day"}
    assert "response_format" not in second


@pytest.mark.parametrize("kind", [SCHEMA, type("Opaque", (), {})], ids=["schema", "class"])
def test_a_type_that_json_cannot_give_is_refused_before_any_call(world, kind):
    with pytest.raises(UsageError, match="output_type"):
        Agent().ask(QUESTION, output_type=kind)
    assert not world.seen


def test_ask_prints_it(cli, world, write):
    write("schema.json", json.dumps(SCHEMA), "utf-8-sig")
    world.script(*[React.answer(ANSWER), '{"title": "猫"}'] * 2)
    ask = "ask", QUESTION, "--output-schema", "schema.json"
    assert cli(*ask)[:2] == (0, '{"title": "猫"}\n')
    assert json.loads(cli(*ask, "--json").out)["output"] == {"title": "猫"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"name": "猫"}', "no JSON Schema"),
        ("[1]", "no JSON Schema"),
        ('{"type": "text"}', "type"),
        ('{"$ref": "https://example.org/s.json"}', "example.org"),
        (json.dumps({"type": "string", "description": "a" * 30_000}), "limit"),
    ],
    ids=["example", "list", "type", "url", "long"],
)
def test_a_bad_schema_is_named(cli, write, text, cause):
    write("schema.json", text)
    status, _, err = cli("ask", QUESTION, "--output-schema", "schema.json")
    assert status == 2
    assert "schema.json" in err
    assert cause in err


def test_each_property_is_a_column_and_a_row_without_them_can_be_retried(cli, world, write):
    write("schema.json", json.dumps(SCHEMA))
    write("q.txt", "こんにちは")
    options = "--out", "out.csv", "--output-schema", "schema.json"
    world.script(React.answer(ANSWER), "{}")
    assert cli("batch", "q.txt", *options).status == 1
    assert "'title' is a required property" in rows_of("out.csv")[0]["error"]
    world.script(React.answer(ANSWER), '{"title": "=猫", "status": 3, "tags": ["本"]}')
    assert cli("batch", "out.csv", *options, "--retry").status == 0
    world.seen.clear()
    assert cli("batch", "out.csv", *options).status == 0
    assert not world.seen
    (row,) = rows_of("out.csv")
    assert (row["title"], row["output_status"], row["tags"]) == ("'=猫", "3", '["本"]')
    assert row["status"] == "answered"
