"""The hook that allows each call that may write."""

import asyncio

import pytest

from react_agent import Agent, Tool, UsageError, create_executor
from tests.fakes.turns import Graph, React

both_engines = pytest.mark.parametrize("engine", [React, Graph])


@pytest.fixture
def renewed():
    return []


@pytest.fixture
def tools(renewed):
    def renew(loan: str, days: int = 7):
        """Renews a loan."""
        renewed.append(days)
        return "renewed"

    def loans():
        """Lists the loans."""
        return "L-1"

    return [Tool(renew, effect="writes"), Tool(loans, effect="reads")]


def renew(engine, days):
    return engine.call("renew", f'{{"loan": "L-1", "days": {days}}}')


@both_engines
@pytest.mark.parametrize("prompt", ["tools", "tools@1", "books-ja"])
def test_a_reason_reaches_the_model_and_nobody_is_asked_twice(
    world, engine, prompt, tools, renewed
):
    asked = []

    def approve(call):
        asked.append((call.tool, call.arguments))
        return call.arguments["days"] <= 14 or "Two weeks at most."

    calls = (
        engine.call("loans", "{}"),
        renew(engine, 30),
        renew(engine, '"30"'),
        renew(engine, '"14"'),
    )
    world.script(*calls, engine.answer("Renewed for 14 days."))
    run = Agent(tools=tools, approve=approve, engine=engine.name, prompt=prompt).ask("A month")
    assert asked == [("renew", {"loan": "L-1", "days": days}) for days in (30, 14)]
    assert "Two weeks at most." in str(world.seen["model"][2].body["messages"])
    assert (renewed, run.grounded, [step.tool for step in run.writes]) == ([14], True, ["renew"])
    assert Agent().replay(run) == run


def test_an_executor_asks_once_too(world, tools, renewed):
    asked = []
    world.script(renew(React, 30), renew(React, 30), React.answer("No."))
    create_executor(None, tools, approve=asked.append).invoke({"input": "Renew L-1"})
    assert (len(asked), renewed) == (1, [])


@pytest.mark.parametrize("approve", [lambda call: None, lambda call: "", lambda call: call.nothing])
def test_only_true_runs_a_call(world, tools, renewed, approve):
    world.script(renew(React, 3), React.answer("No."))
    run = Agent(tools=tools, approve=approve, allow_writes=True).ask("Renew L-1")
    assert (run.status, run.steps[0].error, run.writes, renewed) == ("answered", "declined", [], [])


def test_it_sees_defaults_and_no_call_that_cannot_run(world, tools, renewed):
    asked = []
    world.script(renew(React, '"long"'), React.call("renew", "L-1"), React.answer("Done."))
    run = Agent(tools=tools, approve=lambda call: not asked.append(call.arguments)).ask("Renew L-1")
    assert (asked, renewed) == ([{"loan": "L-1", "days": 7}], [7])
    assert (run.steps[0].outcome, len(run.writes), run.grounded) == ("invalid", 1, True)


@both_engines
@pytest.mark.parametrize("is_awaited", [False, True])
def test_it_may_be_async(world, engine, tools, renewed, is_awaited):
    async def approve(call):
        await asyncio.sleep(0)
        return True

    world.script(renew(engine, 3), engine.answer("Done."))
    agent = Agent(tools=tools, approve=approve, engine=engine.name)
    run = asyncio.run(agent.aask("Renew L-1")) if is_awaited else agent.ask("Renew L-1")
    assert (run.ok, renewed) == (True, [3])


def test_it_must_be_a_function_and_no_spec_can_hold_it(cli, write):
    with pytest.raises(UsageError, match="or a function"):
        Agent(approve=True)
    write("q.csv", "question,expect\n?,x")
    spec = write("spec.toml", 'questions = "q.csv"\n[[variant]]\nname = "a"\napprove = true')
    assert "Unknown key 'approve'" in cli("experiment", "run", spec, "--out", "out").err
