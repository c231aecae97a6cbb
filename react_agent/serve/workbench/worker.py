"""Running one slow task at a time in the background, and saying how it is going."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from secrets import token_hex
from time import monotonic
from typing import Any

from react_agent.core.approval import Call, Consent
from react_agent.support.errors import UsageError
from react_agent.support.progress import Pace
from react_agent.support.text import to_json
from react_agent.support.threads import Cancellation, Cancelled, start


class Task:
    def __init__(self, label: str, expected_seconds: float | None) -> None:
        self.label, self.cancellation = label, Cancellation()
        self._began, self._expected_seconds = monotonic(), expected_seconds
        self.pace = Pace()
        self._request: tuple[dict[str, Any], Future[Consent]] | None = None

    def confirm(self, call: Call) -> Consent:
        """Wait until the page says whether this one call is allowed."""
        answer: Future[Consent] = Future()
        arguments = {k: v if isinstance(v, str) else to_json(v) for k, v in call.arguments.items()}
        shown = {"id": token_hex(8), "tool": call.tool, "arguments": arguments}
        place = {"number": call.number, "total": call.total}
        self._request = shown | place | {"is_known_to_write": bool(call.effect)}, answer
        self.cancellation.wait_for(answer)
        self._request = None
        self.cancellation.check()
        return answer.result()

    def answer(self, request_id: str, consent: Consent) -> None:
        if (request := self._request) and request[0]["id"] == request_id:
            with suppress(InvalidStateError):  # It was answered in another tab.
                request[1].set_result(consent)

    def status(self) -> dict[str, Any]:
        elapsed, request, left = monotonic() - self._began, self._request, self.pace.seconds_left
        if left is None and self._expected_seconds:
            left = max(self._expected_seconds - elapsed, 0)
        counts = {"done": self.pace.done, "total": self.pace.total}
        times = {"elapsed": elapsed, "left": left}
        return {"label": self.label, "confirm": request and request[0], **counts, **times}


class Worker:
    def __init__(self, mask: Callable[[str], str]) -> None:
        self.task: Task | None = None
        self.error: str | None = None
        self._mask, self._lock = mask, threading.RLock()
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
            self.task = None if self.task is task else self.task
