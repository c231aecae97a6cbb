"""Work on daemon threads. A pool's threads would keep the process alive behind a hung call."""

import threading
import time
from collections.abc import Callable, Coroutine, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

T = TypeVar("T")
R = TypeVar("R")

_starting_loop = threading.Lock()


class OutOfTime(Exception):
    """Distinct from TimeoutError, which the work itself may raise."""


def start(work: Callable[..., R], *arguments: object) -> Future[R]:
    future: Future[R] = Future()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def submit(work: Coroutine[Any, Any, R], loop: str) -> Future[R]:
    """On an event loop that lasts, since a client that is used again must stay on one."""
    import asyncio

    with _starting_loop:
        return asyncio.run_coroutine_threadsafe(work, _event_loop(loop))


@cache
def _event_loop(name: str) -> "AbstractEventLoop":
    import asyncio

    loop = asyncio.new_event_loop()

    def keep_running() -> None:
        while True:
            with suppress(SystemExit):  # a task's own, which its future reports
                loop.run_forever()

    start(keep_running)
    return loop


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._began = time.monotonic()
        self._at = self._began + seconds
        self._cancelled: Future[None] = Future()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def cancel(self) -> None:
        if not self._cancelled.done():
            self._cancelled.set_result(None)

    def check(self) -> None:
        if self._cancelled.done() or time.monotonic() >= self._at:
            raise OutOfTime

    def do(self, work: Callable[[], R]) -> R:
        """Do `work`, and abandon it when time is up."""
        self.check()
        future = start(work)
        either: list[Future[Any]] = [future, self._cancelled]
        wait(either, self._at - time.monotonic(), FIRST_COMPLETED)
        if not future.done():
            raise OutOfTime
        return future.result()


def as_finished(work: Callable[[T], R], items: Iterable[T], concurrency: int) -> Iterator[R]:
    """Results as they come. An item starts only after the caller has taken an earlier result."""
    running: set[Future[R]] = set()
    for item in items:
        running.add(start(work, item))
        if len(running) >= concurrency:
            yield from _take_finished(running)
    while running:
        yield from _take_finished(running)


def _take_finished(running: set[Future[R]]) -> Iterator[R]:
    for future in wait(running, return_when=FIRST_COMPLETED).done:
        running.remove(future)
        yield future.result()
