"""Between our threads and event loops.

The agent's loop is written once, as plain code. An async caller runs it on a thread of its own,
and that thread hands each coroutine back to the caller's event loop.
"""

import asyncio
import inspect
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from react_agent.support.threads import Cancellation, Cancelled, abandoned, start, wait_for_first

R = TypeVar("R")

callers_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("loop", default=None)
_private_loop_lock = threading.Lock()


async def in_thread(work: Callable[[], R], cancellation: Cancellation | None = None) -> R:
    """Await `work` on a new thread, since a pool would make callers queue. Cancelling stops it."""
    loop = asyncio.get_running_loop()
    cancellation = cancellation or Cancellation()

    def run() -> R:
        callers_loop.set(loop)
        abandoned.set((*abandoned.get(), cancellation.future))
        return work()

    try:
        return await asyncio.wrap_future(start(run))
    except asyncio.CancelledError:
        cancellation.cancel()
        raise


def wait_for(work: Coroutine[Any, Any, R]) -> R:
    """Run a coroutine on the caller's loop, or else on ours. It is cancelled if it is abandoned."""
    loop = callers_loop.get()
    if any(signal.done() for signal in abandoned.get()) or (loop and loop.is_closed()):
        work.close()
        raise Cancelled

    async def as_its_own() -> R:
        callers_loop.set(None)  # What it calls may block the loop, so it must not wait for it.
        return await work

    if loop:
        future = asyncio.run_coroutine_threadsafe(as_its_own(), loop)
    else:
        future = submit(work, "tools")
    either: list[Future[Any]] = [future, *abandoned.get()]
    wait_for_first(either)
    if future.cancel():
        raise Cancelled
    return future.result()


def call_back(function: Callable[..., Any], *arguments: object) -> Any:
    """Call a user's function, sync or async, where their own code runs, and return its result."""

    async def on_their_loop() -> Any:
        result = function(*arguments)
        return await result if inspect.isawaitable(result) else result

    if callers_loop.get():
        return wait_for(on_their_loop())
    result = function(*arguments)
    return wait_for(result) if inspect.iscoroutine(result) else result


def submit(work: Coroutine[Any, Any, R], loop: str) -> Future[R]:
    """Run a coroutine on the named loop of ours, which lasts because async clients stay on one."""
    with _private_loop_lock:
        return asyncio.run_coroutine_threadsafe(work, _private_loop(loop))


@cache
def _private_loop(name: str) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()

    def keep_running() -> None:
        while True:
            with suppress(SystemExit):  # A task raised it, and that task's future reports it.
                loop.run_forever()

    start(keep_running)
    return loop
