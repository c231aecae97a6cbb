"""A run that stops for approval, is stored, and is resumed."""

import asyncio
import json

import pytest
from langchain.tools import ToolRuntime
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from react_agent import Agent, Run, Tool, UsageError, create_executor
from tests.fakes.turns import Graph, React

KOKORO = '{"title": "こころ"}'
MON = '{"title": "門"}'


@pytest.fixture
def orders():
    return []


@pytest.fixture
def shop(orders):
    def order(title: str, runtime: ToolRuntime, copies: int = 1):
        """Orders a book."""
        orders.append((title, runtime.context, runtime.tool_call_id))
        return f"Ordered {title}."

    def stock(title: str):
        """Counts copies."""
        return 3

    def agent(engine, approve="later", **options):
        tools = [Tool(order, effect="writes"), Tool(stock, effect="reads")]
        return Agent(tools=tools, engine=engine.name, approve=approve, **options)

    return agent


def stored(run):
    return Run.from_dict(json.loads(run.to_json()))


def titles(orders):
    return [title for title, *_ in orders]


@pytest.fixture
def waiting(world, shop, engine):
    world.script(engine.call("stock", KOKORO), engine.call("order", KOKORO), engine.answer("Done."))
    return stored(shop(engine).ask("こころを注文して", context="first"))


def test_it_stops_before_the_write(waiting, orders):
    assert waiting.status == "needs_approval"
    assert waiting.pending.tool == "order"
    assert waiting.pending.arguments == {"title": "こころ", "copies": 1}
    assert orders == []
    assert waiting.writes == []


def test_a_yes_runs_the_call_that_was_shown(world, waiting, shop, engine, orders):
    run = shop(engine).resume(waiting, True, context="second")
    assert orders == [("こころ", "second", waiting.pending.id)]
    assert (run.answer, run.pending, run.id) == ("Done.", None, waiting.id)
    assert len(world.seen["model"]) == run.usage.model_calls == 3
    assert run.usage.tool_calls == 2


@pytest.mark.parametrize("verdict", [True, False, "Too dear."])
def test_the_run_is_that_of_an_unbroken_one(world, waiting, shop, engine, verdict):
    resumed = asyncio.run(shop(engine).aresume(waiting, verdict))
    world.script(engine.call("stock", KOKORO), engine.call("order", KOKORO), engine.answer("Done."))
    unbroken = shop(engine, approve=lambda call: verdict).ask(waiting.question)
    assert resumed.steps == unbroken.steps


def test_both_runs_replay(waiting, shop, engine):
    done = shop(engine).resume(waiting, True)
    assert Agent().replay(waiting) == waiting
    assert Agent().replay(done).to_dict() == done.to_dict()


def test_a_double_click_has_one_id(waiting, shop, engine, orders):
    for _ in range(2):
        shop(engine).resume(waiting, True)
    assert [call_id for *_, call_id in orders] == [waiting.pending.id] * 2


def test_a_refused_call_is_not_asked_about_again(world, waiting, shop, engine, orders):
    world.script(engine.call("order", KOKORO), engine.answer("Sorry."))
    assert shop(engine).resume(waiting, False).answer == "Sorry."
    assert orders == []


def test_each_write_of_one_reply_waits_in_its_turn(world, shop, orders):
    calls = [*Graph.call("stock", MON), *Graph.call("order", KOKORO), *Graph.call("order", MON)]
    world.script(calls, "Done.")
    first = stored(shop(Graph).ask("Both."))
    second = stored(shop(Graph).resume(first, True))
    assert titles(orders) == ["こころ"]
    assert second.pending.arguments["title"] == "門"
    done = shop(Graph).resume(second, "Not that one.")
    assert [step.write_result for step in done.steps] == [None, "done", "refused", None]
    assert done.usage.input_tokens == sum(step.input_tokens for step in done.steps) == 200
    assert Agent().replay(done).steps == done.steps


def test_a_system_turn_and_the_schema_outlive_the_request(world, shop):
    class Receipt(BaseModel):
        title: str

    world.script(React.call("order", KOKORO), React.answer("Done."), KOKORO)
    waiting = shop(React).ask("?", history=[("system", "Be brief.")], output_type=Receipt)
    run = shop(React).resume(stored(waiting), True)
    assert "Be brief." in run.steps[-1].prompt
    assert run.output == {"title": "こころ"}


def test_a_tool_whose_default_has_changed_is_refused(waiting, engine):
    def order(title: str, copies: int = 10):
        """Orders a book."""

    with pytest.raises(UsageError, match="other arguments"):
        Agent(tools=[order], engine=engine.name, approve="later").resume(waiting, True)


def test_what_cannot_be_resumed(waiting, shop, engine):
    agent = shop(engine)
    with pytest.raises(UsageError, match="verdict"):
        agent.resume(waiting, None)
    with pytest.raises(UsageError, match="waits for no approval"):
        agent.resume(agent.resume(waiting, True), True)
    with pytest.raises(UsageError, match="lacks"):
        Agent(engine=engine.name).resume(waiting, True)
    with pytest.raises(UsageError, match="Use Agent"):
        create_executor(approve="later")


@pytest.mark.parametrize("is_async", [False, True])
def test_a_node_that_is_interrupted_twice_repeats_nothing(world, shop, engine, orders, is_async):
    world.script(engine.call("order", KOKORO), engine.call("order", MON), engine.answer("Done."))
    agent = shop(engine, approve=lambda call: interrupt(call.arguments["title"]))
    graph = StateGraph(MessagesState).add_node("agent", agent.as_runnable())
    app = graph.add_edge(START, "agent").compile(InMemorySaver())

    def send(given):
        keywords = {"config": {"configurable": {"thread_id": "1"}}, "context": "me"}
        if is_async:
            return asyncio.run(app.ainvoke(given, **keywords))
        return app.invoke(given, **keywords)

    assert send({"messages": ["Both."]})["__interrupt__"][0].value == "こころ"
    assert send(Command(resume=True))["__interrupt__"][0].value == "門"
    assert send(Command(resume=True))["messages"][-1].content == "Done."
    assert [each[:2] for each in orders] == [("こころ", "me"), ("門", "me")]
    assert len(world.seen["model"]) == 3
