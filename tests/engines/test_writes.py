"""A write is a fact: it is kept, it is shown, and nothing that we do sends it again."""

import json
import socket
import sys
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from react_agent import Agent, Run, Tool
from react_agent.agent import loaded
from react_agent.core.outcome import doubts
from react_agent.models.messages import FunctionCall, Reply
from react_agent.models.protocol import Model
from react_agent.support.errors import ModelFailure
from tests.fakes.server import Raw
from tests.fakes.turns import Graph, React, prompt_of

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


@pytest.mark.slow
@both_engines
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(ORDERING | IN_ONE_REPLY, SETBACK), min_size=1, max_size=5),
    st.sampled_from(["tools@2", "tools@3", "tools-local@3"]),
    st.booleans(),
)
def test_within_one_request_each_write_is_kept_and_none_that_stands_is_sent_again(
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
    worked = [item for item in ORDERS if item != "glue"]
    assert all(first != second for first, second in pairwise(worked))


def test_a_write_stands_if_the_one_before_it_in_the_reply_fails(monkeypatch):
    ink, glue = (("order", {"item": item}) for item in ("ink", "glue"))
    monkeypatch.setattr(loaded, "load_model", lambda *_: Scripted([[ink], [glue, ink], "Done."]))
    run = Agent(tools=[order], engine="graph").ask("Order ink and glue.")
    assert ORDERS == ["ink", "glue"]
    assert [step.write_result for step in run.writes] == ["done", "failed", "reused"]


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
def test_going_on_from_a_step_does_not_write_again(world, engine):
    world.script(*[engine.call("order", "pen"), engine.answer("Done.")] * 2)
    agent = Agent(tools=[order], engine=engine.name)
    again = agent.replay(agent.ask("Order a pen."), from_step=1)
    assert (again.writes[0].write_result, again.writes[0].observation) == ("reused", "ordered")
    assert Agent().replay(again) == again
    world.script(engine.answer("I will not."), engine.call("order", "pen"), engine.answer("Done."))
    without_it = agent.replay(again, from_step=1)
    assert agent.replay(without_it, from_step=1).writes[0].write_result == "reused"
    assert ORDERS == ["pen"]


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
    assert "Write: charge 500 → failed: ValueError: The card was declined." in err
    assert "Warning, a write failed" in err


def test_a_write_that_never_began_is_none(world):
    def hang(item: str):
        """Hangs."""
        raise KeyboardInterrupt

    world.script(Graph.call("hang", "x") + Graph.call("order", "pen"))
    with pytest.raises(KeyboardInterrupt) as stop:
        Agent(tools=[Tool(hang), order], engine="graph").ask("Go ahead.")
    assert [step.tool for step in stop.value.run.writes] == ["hang"]


def run_calls(world, engine, calls, **options):
    replies = [call if isinstance(call, str) else engine.call(*call) for call in calls]
    world.script(*replies, engine.answer("Done."))
    return Agent(engine=engine.name, **options).ask("Go ahead.")


@both_engines
def test_a_write_that_failed_can_be_tried_again(world, engine):
    def checkout(cart: str):
        """Pays."""
        if not ORDERS:
            raise ValueError("The cart is empty.")

    calls = [("checkout", "a"), ("order", "pen"), ("checkout", "a"), ("checkout", "a")]
    run = run_calls(world, engine, calls, tools=[checkout, order])
    assert [step.write_result for step in run.steps[:4]] == ["failed", "done", "done", None]
    assert run.grounded


@both_engines
def test_on_off_and_on_again_leaves_it_on_and_a_read_is_fresh(world, engine):
    def stock(item: str):
        """Counts the orders."""
        return 1 / len(ORDERS[2:])

    calls = [("order", "on"), ("order", "off"), ("stock", "a"), "", ("order", "on"), ("stock", "a")]
    for tool in (stock, Tool(stock, effect="reads")):
        ORDERS.clear()
        run = run_calls(world, engine, calls, tools=[order, tool])
        assert (ORDERS, run.steps[-2].observation) == (["on", "off", "on"], "1.0")


@both_engines
def test_an_answer_after_a_refusal_is_not_grounded_and_says_so(world, engine):
    tools = [order, Tool(reserve, effect="reads")]
    calls = [("reserve", '{"people": 2}'), ("order", "pen")]
    run = run_calls(world, engine, calls, tools=tools, approve=lambda call: False)
    assert (run.steps[1].write_result, run.grounded, run.writes) == ("refused", False, [])
    assert list(doubts(run)) == ["a write was refused"]
    assert Agent().replay(run) == run


def test_a_reason_that_is_typed_in_a_chat_reaches_the_model(cli, world, write, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda _: next(iter(sys.stdin), None) or sys.exit())
    monkeypatch.setattr("react_agent.cli.chat._is_live", lambda: True)
    world.script(React.call("charge", "500"), React.answer("OK."))
    cli("chat", "--tools", write("shop.py", SHOP), stdin="Pay.\nno, take the Kestrel room\n")
    assert "no, take the Kestrel room" in prompt_of(world.seen["model"][-1].body)


@pytest.mark.parametrize(
    ("reply", "result"),
    [(Raw(504), "unknown"), (Raw(0), "unknown"), (Raw(409), "failed"), (None, "not_started")],
)
def test_a_request_s_failure_says_whether_it_began(world, write, reply, result):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"{world.url}/shop" if reply else f"http://127.0.0.1:{unused.getsockname()[1]}"
        paths = {"/pay": {"post": {"operationId": "pay", "summary": "Pays."}}}
        write(
            "api.json", json.dumps({"openapi": "3.0.0", "servers": [{"url": url}], "paths": paths})
        )
        world.always["shop"] = reply
        run = run_calls(world, React, [("pay", "{}")] * 2, tools="api.json", allow_writes=True)
    again = None if result == "unknown" else result
    assert [step.write_result for step in run.steps[:2]] == [result, again]


def test_html_in_an_input_is_sent_whole(world):
    run_calls(world, React, [("order", "Price <s>100</s> now 80</s>junk")], tools=[order])
    assert ORDERS == ["Price <s>100</s> now 80"]


def test_the_body_of_a_generator_runs(world):
    def each(item: str):
        """Orders."""
        yield order(item)

    async def each_later(item: str):
        """Orders."""
        yield order(item)

    run = run_calls(world, React, [("each", "a"), ("each_later", "b")], tools=[each, each_later])
    assert (ORDERS, run.steps[1].observation) == (["a", "b"], '["ordered"]')


@pytest.mark.parametrize("tools", ["shop.py", "shop.py:charge"])
def test_a_function_keeps_the_effect_that_its_file_states(cli, write, tools):
    stated = 'from react_agent import Tool\nTOOLS = [Tool(charge, effect="writes")]'
    write("shop.py", SHOP + stated)
    assert "--allow-writes" in cli("ask", "Pay.", "--tools", tools).err
