"""`aask`, `stream` and `astream`, on both engines."""

import asyncio
import dataclasses
import signal
import threading

import pytest
from langchain_core.callbacks import AsyncCallbackHandler

from react_agent import Agent, Run
from tests.fakes.server import Raw
from tests.fakes.turns import ANSWER, LOOK_UP, QUESTION, Graph, React, librarian, wait_until

both_engines = pytest.mark.parametrize("engine", [React, Graph])


@pytest.fixture
def settled():
    """Return a function that waits until the threads of this test's runs have ended."""
    before = set(threading.enumerate())
    return lambda: wait_until(
        lambda: not any("(run)" in t.name for t in set(threading.enumerate()) - before)
    )


@both_engines
def test_tools_and_handlers_run_on_the_caller_s_loop(world, engine):
    loops = {}

    async def shelf(title: str):
        """Shelves."""
        loops["tool"] = asyncio.get_running_loop()

    async def on_step(step):
        loops["on_step"] = asyncio.get_running_loop()

    class Handler(AsyncCallbackHandler):
        async def on_tool_end(self, *_, **__):
            loops["handler"] = asyncio.get_running_loop()

    async def main():
        agent = Agent(tools=[shelf], engine=engine.name)
        assert (await agent.aask("猫", on_step=on_step, config={"callbacks": [Handler()]})).ok
        assert loops == dict.fromkeys(("tool", "on_step", "handler"), asyncio.get_running_loop())

    world.script(engine.call("shelf", "猫"), engine.answer("ok"))
    asyncio.run(main())


async def cancel(asking):
    asking.cancel()


async def wait_for_the_timeout(asking):
    assert (await asking).status == "timeout"


@both_engines
@pytest.mark.parametrize(("stop", "timeout"), [(cancel, None), (wait_for_the_timeout, 3)])
def test_stopping_cancels_the_tool_and_begins_nothing(world, engine, stop, timeout, settled):
    async def main():
        began, cancelled = asyncio.Event(), asyncio.Event()

        async def slow(title: str):
            """Waits."""
            began.set()
            try:
                await asyncio.Event().wait()
            finally:
                cancelled.set()

        agent = Agent(tools=[slow], engine=engine.name).load()
        asking = asyncio.create_task(agent.aask("猫", timeout=timeout))
        await began.wait()
        await stop(asking)
        await cancelled.wait()

    world.script(engine.call("slow", "猫"))
    asyncio.run(main())
    settled()
    assert len(world.seen["model"]) == 1


def test_sixty_questions_wait_for_the_model_at_once(world):
    together = threading.Barrier(60, timeout=50)

    def model(request):
        together.wait()
        return React.answer("ok")

    async def main():
        agent = Agent()
        return await asyncio.gather(*(agent.aask("?") for _ in range(60)))

    world.model = model
    assert all(run.ok for run in asyncio.run(main()))


@both_engines
def test_a_stream_has_each_step_once_finished_and_frozen(world, engine):
    async def collect(items):
        return [item async for item in items]

    agent = Agent(engine=engine.name)
    for read in (
        lambda: list(agent.stream(QUESTION)),
        lambda: asyncio.run(collect(agent.astream(QUESTION))),
    ):
        world.script(engine.call(*LOOK_UP), engine.answer(ANSWER))
        *steps, run = read()
        assert isinstance(run, Run)
        assert steps == run.steps
        with pytest.raises(dataclasses.FrozenInstanceError):
            steps[0].observation = ""


def test_leaving_a_stream_stops_the_run(world, settled):
    world.script(React.call(*LOOK_UP), React.answer(ANSWER))
    for _ in Agent().stream(QUESTION):
        break
    settled()
    assert len(world.seen["model"]) == 1


def test_a_sync_caller_s_async_on_step_is_awaited(world):
    world.model, seen = librarian, []

    async def on_step(step):
        seen.append(step.tool)

    Agent().ask(QUESTION, on_step=on_step)
    assert seen == ["book", "book", None]


def test_ctrl_c_in_ask_many_keeps_the_finished_runs(world):
    def model(request):
        if len(world.seen["model"]) == 1:
            return React.answer("ok")
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return Raw(delay=5)

    world.model = model
    with pytest.raises(KeyboardInterrupt) as stopped:
        Agent().ask_many(["first", "second", "third"], concurrency=1)
    assert [run.question for run in stopped.value.runs] == ["first"]
