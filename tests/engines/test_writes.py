"""A write is a fact: it is kept, it is shown, and nothing that we do sends it again."""

import json
from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from react_agent import Agent, Run, Tool
from react_agent.agent import loaded
from react_agent.models.messages import FunctionCall, Reply
from react_agent.models.protocol import Model
from react_agent.support.errors import ModelFailure
from tests.fakes.server import Raw
from tests.fakes.turns import Graph, React

both_engines = pytest.mark.parametrize("engine", [React, Graph])
ORDERS = []
SHOP = """
def charge(yen: int):
    "Charges the card."
    raise ValueError("The card was declined.")
"""


@pytest.fixture(autouse=True)
def no_orders():
    ORDERS.clear()


def order(item: str):
    """Orders an item."""
    ORDERS.append(item)
    if item == "glue":
        raise ValueError("The shop did not confirm it.")
    return "" if item == "ink" else "ordered"


def reserve(people: int):
    """Reserves a table."""
    if people > 8:
        raise ValueError("Eight at most.")
    return "reserved"


class Scripted(Model):
    """Gives its moves in turn: a list of calls, a text, an exception, or None for nonsense."""

    def __init__(self, moves):
        self.moves = iter(moves)

    def call_tools(self, request):
        move = next(self.moves, ModelFailure("out"))
        if isinstance(move, BaseException):
            raise move
        if isinstance(move, list):
            return Reply("", calls=[FunctionCall(f"c{n}", *call) for n, call in enumerate(move)])
        return Reply(move or "")

    def complete(self, request):
        reply = self.call_tools(request)
        for call in reply.calls:
            return Reply(React.call(call.name, json.dumps(call.arguments)))
        return Reply(reply.text and React.answer(reply.text))


ITEM = st.sampled_from(["pen", "ink", "glue"]).map(lambda item: ("order", {"item": item}))
# No two orders stand side by side, since a model may mean to send pen, ink and pen again.
ORDERING = st.lists(ITEM, min_size=1, max_size=3, unique_by=str).map(
    lambda calls: [[c] for c in calls]
)
IN_ONE_REPLY = st.lists(ITEM, min_size=2, max_size=3, unique_by=str).map(lambda calls: [calls])
SETBACK = st.sampled_from(
    [
        None,
        "It costs 777 yen.",
        [("reserve", {"people": 77})],
        ModelFailure("out"),
        KeyboardInterrupt(),
    ]
)


@both_engines
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(ORDERING | IN_ONE_REPLY, SETBACK), min_size=1, max_size=5),
    st.sampled_from(["tools@2", "tools@3", "tools-local@3"]),
    st.booleans(),
)
def test_within_one_request_each_write_is_kept_and_runs_once(
    monkeypatch, engine, rounds, prompt, keeps_only_the_last
):
    ORDERS.clear()
    model = Scripted(move for orders, setback in rounds for move in (*orders, setback))
    monkeypatch.setattr(loaded, "load_model", lambda *_: model)
    agent = Agent(tools=[order, reserve], prompt=prompt, engine=engine.name)
    history, question = [], "Order a pen, ink and glue, and reserve a table."
    while len(history) < 6 and not (history and history[-1].status == "answered"):
        try:
            run = agent.ask(question, history=history[-keeps_only_the_last:])
        except KeyboardInterrupt as stop:
            run = stop.run
        history.append(Run.from_dict(json.loads(run.to_json())))
        question = "Try again: a pen, ink and glue."
        kept = [step for turn in (*run.history, run) for step in turn.steps if step.may_write]
        assert [step.arguments["item"] for step in kept if step.tool == "order"] == ORDERS
    assert max(Counter(ORDERS).values()) == 1


@both_engines
def test_after_an_answered_turn_the_same_thing_can_be_had_again(world, engine):
    world.script(*[engine.call("order", "pen"), engine.answer("Done.")] * 2)
    agent = Agent(tools=[order], engine=engine.name)
    agent.ask("Another pen.", history=[agent.ask("Order a pen.")])
    assert ORDERS == ["pen", "pen"]


@both_engines
def test_the_model_sees_the_writes_of_a_turn_that_failed_and_of_older_turns(world, engine):
    world.script(
        engine.call("order", "pen"),
        Raw(400),
        engine.call("reserve", '{"people": 2}'),
        engine.answer("OK"),
    )
    agent, history = Agent(tools=[order, reserve], engine=engine.name), []
    for question in ("Order something.", "A table for 2."):
        history.append(agent.ask(question, history=history))
    prompt = agent.first_prompt("What did you do?", history=history)
    assert all(text in prompt for text in ("Order something.", "pen", "ordered", "reserved"))
    assert Agent().replay(history[1]) == history[1]


@both_engines
def test_nothing_is_written_after_an_answer_has_gone_back(world, engine):
    first = "It cannot be ordered before 2031."
    world.script(engine.answer(first), engine.call("order", "pen"), engine.answer("Ordered."))
    run = Agent(tools=[order], prompt="tools@2", engine=engine.name).ask("Order a pen.")
    assert (run.status, run.answer, ORDERS) == ("answered", first, [])
    assert Agent().replay(run) == run


@both_engines
def test_going_on_from_a_step_does_not_write_again(world, engine):
    world.script(*[engine.call("order", "pen"), engine.answer("Done.")] * 2)
    agent = Agent(tools=[order], engine=engine.name)
    again = agent.replay(agent.ask("Order a pen."), from_step=1)
    assert (ORDERS, again.writes[0].observation) == (["pen"], "ordered")


@pytest.mark.parametrize(
    ("calls", "grounded"),
    [
        ([("order", "pen")], True),
        ([("order", "pen"), ("order", "glue")], False),
        ([("order", "glue"), ("order", "pen")], False),
        ([("reserve", "9"), ("reserve", "8")], True),
        ([("order", "pen"), ("reserve", "some")], False),
    ],
)
def test_an_answer_is_not_grounded_while_a_write_has_failed(world, calls, grounded):
    world.script(*(React.call(*call) for call in calls), React.answer("Done."))
    assert Agent(tools=[order, reserve]).ask("Go ahead.").grounded == grounded


def test_the_terminal_shows_how_each_write_ended(cli, world, write):
    world.script(React.call("charge", "500"), React.answer("Your card has been charged."))
    err = cli("ask", "Charge 500 yen", "--tools", write("shop.py", SHOP)).err
    assert "May have written: charge 500 → failed: ValueError: The card was declined." in err
    assert "Warning, a write failed" in err


def test_a_write_that_never_began_is_none(world):
    def hang(item: str):
        """Hangs."""
        raise KeyboardInterrupt

    world.script(Graph.call("hang", "x") + Graph.call("order", "pen"))
    with pytest.raises(KeyboardInterrupt) as stop:
        Agent(tools=[Tool(hang), order], engine="graph").ask("Go ahead.")
    assert [step.tool for step in stop.value.run.writes] == ["hang"]
