"""Daemon threads and deadlines. A pool's threads would keep the process alive on a hung call."""

import math
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_LONGEST_WAIT = 0.2  # In seconds.

# When any of these is done, nobody waits any longer for the work of this context.
abandoned: ContextVar[tuple[Future[None], ...]] = ContextVar("abandoned", default=())


class OutOfTime(Exception):
    """A deadline has passed. This is not TimeoutError, which the work itself may raise."""


class Cancelled(OutOfTime):
    """Another thread has cancelled the work."""


class Cancellation:
    """A signal with which one thread stops the work of another."""

    def __init__(self) -> None:
        self.future: Future[None] = Future()

    def cancel(self) -> None:
        with suppress(InvalidStateError):
            self.future.set_result(None)

    def check(self) -> None:
        if self.future.done():
            raise Cancelled

    def wait_for(self, future: Future[Any], seconds: float | None = None) -> None:
        """Wait until the future is done, the work is cancelled or the seconds have passed."""
        wait_for_first([future, self.future], seconds)


class Deadline:
    """A time limit that can also be cancelled. With no `seconds`, there is no limit."""

    def __init__(self, seconds: float | None, cancellation: Cancellation | None = None) -> None:
        self._began = time.monotonic()
        self.seconds = seconds
        self.cancellation = cancellation or Cancellation()
        self._expiry = Cancellation()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def check(self) -> None:
        self.cancellation.check()
        if any(signal.done() for signal in abandoned.get()):
            raise Cancelled
        if self.seconds is not None and self.elapsed >= self.seconds:
            raise OutOfTime

    def run(self, work: Callable[[], R]) -> R:
        """Run `work`, and abandon it when time is up. With no limit it runs on this thread."""
        self.check()
        if self.seconds is None:
            return work()

        def watched() -> R:
            abandoned.set((*abandoned.get(), self.cancellation.future, self._expiry.future))
            return work()

        future = start(watched)
        self.cancellation.wait_for(future, self.seconds - self.elapsed)
        if not future.done():
            self.cancellation.check()
            self._expiry.cancel()
            raise OutOfTime
        return future.result()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Stop the clock, as while a person is being asked something."""
        elapsed = self.elapsed
        try:
            yield
        finally:
            self._began = time.monotonic() - elapsed


def wait_for_first(futures: Collection[Future[T]], seconds: float | None = None) -> set[Future[T]]:
    """Wait until one of the futures is done or the seconds have passed. Return those that are done.

    It waits in slices, because on Windows Ctrl-C cannot interrupt a lock before Python 3.14.
    """
    give_up = math.inf if seconds is None else time.monotonic() + seconds
    while True:
        left = max(give_up - time.monotonic(), 0)
        done = wait(futures, min(left, _LONGEST_WAIT), FIRST_COMPLETED).done
        if done or left <= _LONGEST_WAIT:
            return done


def result_of(future: Future[R]) -> R:
    """Wait for a future's result in a way that Ctrl-C can interrupt."""
    wait_for_first([future])
    return future.result()


def next_in(queue: SimpleQueue[T]) -> T:
    """Wait for a queue's next item in a way that Ctrl-C can interrupt."""
    while True:
        with suppress(Empty):
            return queue.get(timeout=_LONGEST_WAIT)


def start(work: Callable[..., R], *arguments: object) -> Future[R]:
    """Run `work` on a new thread, with the context variables that carry LangChain's callbacks."""
    future: Future[R] = Future()
    future.set_running_or_notify_cancel()  # A thread cannot be cancelled.
    variables = copy_context()

    def run() -> None:
        try:
            future.set_result(variables.run(work, *arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def as_finished(work: Callable[[T], R], items: Iterable[T], concurrency: int) -> Iterator[R]:
    """Yield results as they come. An item starts only after the caller has taken a result."""
    running: set[Future[R]] = set()
    for item in items:
        running.add(start(work, item))
        if len(running) >= concurrency:
            yield from _take_finished(running)
    while running:
        yield from _take_finished(running)


def _take_finished(running: set[Future[R]]) -> Iterator[R]:
    for future in wait_for_first(running):
        running.remove(future)
        yield future.result()
