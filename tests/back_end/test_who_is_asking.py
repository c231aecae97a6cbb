"""The host's values reach a tool, and the model neither sees nor sets them."""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import pytest
from langchain.tools import ToolRuntime
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import InjectedToolArg, InjectedToolCallId, tool

from react_agent import Agent
from tests.fakes.turns import React

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # One might print the context.

MINE = "M-7731"


@dataclass
class Visitor:
    member: str


ASKER = {"context": Visitor(MINE), "config": {"configurable": {"member": MINE, "session": 1}}}


def by_runtime(year: int, runtime: ToolRuntime[Visitor]):
    """Lists orders."""
    return f"{runtime.context.member == MINE} {year}"


def by_runtime_s_config(runtime: ToolRuntime, year: int):
    """Lists orders."""
    given = runtime.config["configurable"]
    return f"{(given['member'], given['session']) == (MINE, 1)} {year}"


def by_config(year: int, config: RunnableConfig):
    """Lists orders."""
    return f"{config['configurable']['member'] == MINE} {year}"


def by_injection(year: int, member: Annotated[str, InjectedToolArg]):
    """Lists orders."""
    return f"{member == MINE} {year}"


async def by_async(year: int, runtime: ToolRuntime):
    """Lists orders."""
    return f"{runtime.context.member == MINE} {year}"


def by_unknown_types(year: int, runtime: "ToolRuntime[Unimported]"):  # noqa: F821
    """Lists orders."""
    return f"{runtime.context.member == MINE} {year}"


def by_partial(member: str, year: int):
    """Lists orders.

    Args:
        member: Whose they are.
    """
    return f"{member == MINE} {year}"


FUNCTIONS = [by_runtime, by_runtime_s_config, by_config, by_injection, by_async]
TOOLS = {
    **{function.__name__: function for function in (*FUNCTIONS, by_unknown_types)},
    **{f"tool_{each.__name__}": tool(f"tool_{each.__name__}")(each) for each in FUNCTIONS},
    "by_partial": partial(by_partial, member=MINE),
}


@pytest.mark.parametrize("name", TOOLS)
def test_the_value_reaches_the_tool_and_nothing_else(world, engine, name):
    world.script(engine.call(name, '{"year": 2026}'), engine.answer("ok"))
    run = Agent(tools=[TOOLS[name]], engine=engine.name).ask("Orders?", **ASKER)
    assert run.steps[0].observation == "True 2026"
    assert MINE not in run.to_json()
    shown = run.steps[0].prompt.replace(name, "")
    assert [word for word in ("member", "runtime", "config") if word in shown] == []


@pytest.mark.parametrize("name", TOOLS)
def test_the_model_cannot_set_it(world, engine, name):
    sent = '{"year": 2026, "member": "M-1", "runtime": {}, "config": {}}'
    world.script(engine.call(name, sent), engine.answer("ok"))
    run = Agent(tools=[TOOLS[name]], engine=engine.name).ask("Orders?", **ASKER)
    assert run.steps[0].outcome == "invalid"


@pytest.mark.parametrize("wrap", [lambda function: function, tool], ids=["function", "tool"])
@pytest.mark.parametrize(("sent", "outcome"), [("{}", "ok"), ('{"member": "M-1"}', "invalid")])
def test_a_tool_with_no_other_argument(world, engine, wrap, sent, outcome):
    seen = []

    def orders(runtime: ToolRuntime):
        """Lists orders."""
        seen.append(runtime.context)

    world.script(engine.call("orders", sent), engine.answer("ok"))
    run = Agent(tools=[wrap(orders)], engine=engine.name).ask("?", context=MINE)
    assert run.steps[0].outcome == outcome
    assert seen == {"ok": [MINE], "invalid": []}[outcome]


def test_the_2023_prompt_set_hides_it_too(world):
    def orders(text: str, member: Annotated[str, InjectedToolArg]):
        """Lists orders."""
        return f"{text} of {member}"

    world.script(React.call("orders", "all"), React.answer("ok"))
    run = Agent(tools=[orders], prompt="legacy@1").ask("?", context={"member": "me"})
    assert run.steps[0].observation == "all of me"


@pytest.mark.parametrize("given", [by_injection, tool(by_injection)], ids=["function", "tool"])
def test_a_value_that_the_host_forgot_is_named(world, given):
    world.script(React.call("by_injection", '{"year": 1}'), React.answer("ok"))
    assert "gave no member" in Agent(tools=[given]).ask("?").steps[0].error


def test_a_value_of_the_wrong_type_is_not_quoted(world):
    world.script(React.call("by_injection", '{"year": 1}'), React.answer("ok"))
    run = Agent(tools=[tool(by_injection)]).ask("?", context={"member": [MINE]})
    assert run.steps[0].outcome == "failed"
    assert MINE not in run.to_json()


@pytest.mark.parametrize("wrap", [lambda function: function, tool], ids=["function", "tool"])
def test_the_call_s_id(world, wrap):
    def stamp(year: int, call: Annotated[str, InjectedToolCallId]):
        """Stamps."""
        return call

    world.script(React.call("stamp", "1"), React.answer("ok"))
    assert Agent(tools=[wrap(stamp)]).ask("?").steps[0].observation.startswith("call_")


def test_questions_at_once_keep_their_own_contexts(world, engine):
    def who(runtime: ToolRuntime):
        """Names the visitor."""
        return f"visitor-{runtime.context}"

    world.model = lambda r: (
        engine.answer("ok") if "visitor-" in str(r) else engine.call("who", "{}")
    )
    agent = Agent(tools=[who], engine=engine.name)

    async def all_at_once():
        return await asyncio.gather(*(agent.aask("?", context=number) for number in range(12)))

    seen = [run.steps[0].observation for run in asyncio.run(all_at_once())]
    assert seen == [f"visitor-{number}" for number in range(12)]
