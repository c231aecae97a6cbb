"""100 `aask`s at once beside `ask_many`, with two model calls of 300 ms each."""

import asyncio
import time

from react_agent import Agent
from scripts.benchmarks.harness import stand_ins
from tests.fakes import facts
from tests.fakes.turns import QUESTION, librarian

COUNT = 100


async def all_at_once(agent):
    return await asyncio.gather(*(agent.aask(QUESTION) for _ in range(COUNT)))


async def calls_after_a_cancel(agent, world):
    """Cancel every question while its first model call is under way."""
    world.seen.clear()
    world.latency["model"] = 5
    asking = asyncio.ensure_future(all_at_once(agent))
    while len(world.seen["model"]) < COUNT:
        await asyncio.sleep(0.01)
    asking.cancel()
    await asyncio.sleep(8)
    return sum(map(len, world.seen.values())) - COUNT


def seconds(work):
    began = time.perf_counter()
    assert all(run.grounded for run in work())
    return time.perf_counter() - began


if __name__ == "__main__":
    with stand_ins() as world:
        facts.stock(world)
        world.model, world.latency["model"], agent = librarian, 0.3, Agent()
        agent.ask(QUESTION)
        threads, tasks = zip(
            *(
                (
                    seconds(lambda: agent.ask_many([QUESTION] * COUNT, concurrency=COUNT)),
                    seconds(lambda: asyncio.run(all_at_once(agent))),
                )
                for _ in range(3)
            ),
            strict=True,
        )
        print(f"ask_many {min(threads):.2f} s, aask {min(tasks):.2f} s, at best of three.")
        print(f"Calls begun after a cancel: {asyncio.run(calls_after_a_cancel(agent, world))}")
