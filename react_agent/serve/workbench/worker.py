"""Running one slow task at a time in the background, and saying how it is going."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from secrets import token_hex
from time import monotonic
from typing import Any, NamedTuple

from react_agent.core.approval import Call, Consent
from react_agent.support.errors import UsageError
from react_agent.support.progress import Pace
from react_agent.support.text import to_json
from react_agent.support.threads import Cancellation, Cancelled, start


class _Request(NamedTuple):
    """A call that waits for the page's answer."""

    shown: dict[str, Any]
    answer: Future[Consent]


class Task:
    def __init__(self, label: str, expected_seconds: float | None) -> None:
        self.label = label
        self.cancellation = Cancellation()
        self._began = monotonic()
        self._expected_seconds = expected_seconds
        self.pace = Pace()
        self._request: _Request | None = None

    def confirm(self, call: Call) -> Consent:
        """Wait until the page says whether this one call is allowed."""
        answer: Future[Consent] = Future()
        arguments = {
            name: value if isinstance(value, str) else to_json(value)
            for name, value in call.arguments.items()
        }
        shown = {
            "id": token_hex(8),
            "tool": call.tool,
            "arguments": arguments,
            "number": call.number,
            "total": call.total,
            "is_known_to_write": bool(call.effect),
        }
        self._request = _Request(shown, answer)
        self.cancellation.wait_for(answer)
        self._request = None
        self.cancellation.check()
        return answer.result()

    def answer(self, request_id: str, consent: Consent) -> None:
        request = self._request
        if request and request.shown["id"] == request_id:
            with suppress(InvalidStateError):  # It was answered in another tab.
                request.answer.set_result(consent)

    def status(self) -> dict[str, Any]:
        elapsed = monotonic() - self._began
        request = self._request
        left = self.pace.seconds_left
        if left is None and self._expected_seconds:
            left = max(self._expected_seconds - elapsed, 0)
        return {
            "label": self.label,
            "confirm": request.shown if request else None,
            "done": self.pace.done,
            "total": self.pace.total,
            "elapsed": elapsed,
            "left": left,
        }


class Worker:
    def __init__(self, mask: Callable[[str], str]) -> None:
        self.task: Task | None = None
        self.error: str | None = None
        self._mask = mask
        self._lock = threading.RLock()
        self._running: Future[None] | None = None
        self._working: Task | None = None

    def begin(self, label: str, work: Callable[[Task], None], seconds: float | None) -> None:
        """Start a task in place of the one that is running. What that has finished is kept."""
        with self._lock:
            self.stop()
            task = self.task = Task(label, seconds)
            self.error = None
            self._running = start(self._run, work, task, self._running)

    def confirm(self, call: Call) -> Consent:
        """Ask about a call of the task that is at work, which a newer one may be waiting for."""
        assert self._working
        return self._working.confirm(call)

    def stop(self) -> None:
        if task := self.task:
            task.label = "Stopping"
            task.cancellation.cancel()

    def wait(self, seconds: float | None = None) -> None:
        if self._running:
            wait([self._running], seconds)

    def _run(self, work: Callable[[Task], None], task: Task, previous: Future[None] | None) -> None:
        if previous:
            previous.result()
        self._working = task
        try:
            with suppress(Cancelled):
                work(task)
        except Exception as error:  # The page is the only place where its user is looking.
            kind = "" if isinstance(error, UsageError) else f"{type(error).__name__}: "
            self.error = self._mask(f"{kind}{error}")
        with self._lock:
            if self.task is task:
                self.task = None
