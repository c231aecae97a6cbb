import pytest

from react_agent import Agent
from tests.fakes.server import Raw
from tests.fakes.turns import React

KEY = "serper-key-0123456789"


@pytest.fixture
def search(world, monkeypatch):
    monkeypatch.setenv("SERPER_API_KEY", KEY)
    world.script(React.call("search", "千葉ルー ISBN"), React.answer("ok"))
    return lambda: Agent(search="serper").ask("?")


def test_the_box_and_the_hits_are_read(search, world):
    box = {"title": "千葉ルー", "attributes": {"ISBN": "9784865283501"}}
    world.next["serper"].append(Raw(body={"knowledgeGraph": box, "organic": [{"title": "A shop"}]}))
    assert search().steps[0].observation == "千葉ルー :: ISBN: 9784865283501\nA shop :: "
    (seen,) = world.seen["serper"]
    assert (seen.headers["X-API-KEY"], seen.body["q"]) == (KEY, "千葉ルー ISBN")


def test_no_hit_is_no_outage_and_a_refusal_names_the_key(search, world):
    assert search().steps[0].outcome == "empty"
    world.always["serper"] = Raw(403, {"message": KEY})
    world.script(React.call("search", "猫"), React.answer("ok"))
    run = search()
    assert "SERPER_API_KEY" in run.outage_cause
    assert KEY not in run.to_json()
