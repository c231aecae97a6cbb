"""One outside service over HTTP: paced, retried within bounds, and left alone while it is down."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import requests
from filelock import FileLock
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import NewConnectionError
from urllib3.exceptions import TimeoutError as SocketTimeout

from react_agent.support.errors import Unavailable
from react_agent.support.secrets import MASK
from react_agent.support.text import clip, digest, leaves, one_line

T = TypeVar("T")

USER_AGENT = "react-agent/0.5"
RETRIES = 2
RETRY_PAUSE = 1.0
LONGEST_RETRY_AFTER = 30.0
CONNECT_TIMEOUT = 5.0
DOWN_SECONDS = 60.0
# What a reader raises on a reply of the wrong shape.
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, SyntaxError, RecursionError)


class _Queue:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.last_request = 0.0


# Every agent shares a service's queue, since the service counts them as one client.
_queues: dict[tuple[str, str], _Queue] = {}


@dataclass
class Service:
    """A service's address, and the rules for sending it requests."""

    name: str
    url: str
    interval: float = 0.0
    pace_folder: Path | None = None  # Processes that share it keep the interval between them.
    timeout: float = 15.0
    headers: Mapping[str, str] | None = None
    circuit_breaker: bool = False  # After a timeout or two failures, later calls fail at once.
    advice: Mapping[int, str] | None = None  # What to tell the user after each error status.

    def __post_init__(self) -> None:
        self._failures = 0
        self._down_until = 0.0
        self._last_failure = ""
        self._session = requests.Session()
        self._session.headers.update({"User-Agent": USER_AGENT, **(self.headers or {})})
        retry = _Retry(
            total=RETRIES,
            allowed_methods=None,
            status_forcelist=(429, 500, 502, 503, 504),
            raise_on_status=False,
        )
        self._session.mount(self.url, HTTPAdapter(max_retries=retry, pool_maxsize=64))

    def call(self, method: str, path: str, read: Callable[[bytes], T], **request: Any) -> T:
        """Send a request and return `read` of its reply. Every failure raises Unavailable."""
        self._fail_if_known_down()
        with self._turn() if self.interval else nullcontext():
            try:
                reply = self._session.request(
                    method, self.url + path, timeout=(CONNECT_TIMEOUT, self.timeout), **request
                )
            except requests.Timeout:
                raise self._failed(Unavailable(f"{self.name} timed out."), weight=2) from None
            except (requests.RequestException, UnicodeError):
                # The library's text holds the URL and headers, and so may hold a key.
                raise self._failed(Unavailable(f"{self.name} could not be reached.")) from None
            if reply.status_code != 200:
                # A refusal of this one request says nothing about the next.
                weight = 0 if reply.status_code in (400, 414, 422) else 1
                raise self._failed(Unavailable(self._refusal(reply)), weight)
            try:
                result = read(reply.content)
            except UNREADABLE:
                raise self._failed(Unavailable(f"{self.name} sent an unreadable reply.")) from None
            self._failures = 0
            return result

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Wait until this request may go: one at a time, and an interval apart."""
        with ExitStack() as stack:
            queue = _queues.setdefault((self.name, self.url), _Queue())
            stack.enter_context(queue.lock)
            if self.pace_folder:
                file = self.pace_folder / "pace" / digest(self.url)[:16]
                with suppress(OSError):  # With no folder, the pace holds within this process.
                    file.parent.mkdir(parents=True, exist_ok=True)
                    stack.enter_context(FileLock(file.with_suffix(".lock")))
                    stack.callback(file.touch)
                    queue.last_request = max(queue.last_request, file.stat().st_mtime)
            self._fail_if_known_down()  # It may have gone down while we queued.
            left = queue.last_request + self.interval - time.time()
            time.sleep(min(max(left, 0), self.interval))  # The clock may have been set back.
            try:
                yield
            finally:
                queue.last_request = time.time()

    def _refusal(self, reply: requests.Response) -> str:
        """Word an error status. With `advice`, add the service's own reason, without any key."""
        status = reply.status_code
        reason = ""
        if self.advice:
            with suppress(*UNREADABLE):
                texts = [text for _, text in leaves(reply.json()) if isinstance(text, str)]
                reason = ": ".join(texts)
        for name in self._session.headers.keys() & {"Authorization", "X-API-KEY"}:
            key = str(self._session.headers[name]).split()[-1]
            reason = reason.replace(key, MASK)
        guess = ""
        # Our advice is only a guess, except about a key.
        if self.advice and (not reason or status in (401, 403)):
            guess = self.advice.get(status, "")
        return one_line(f"{self.name} answered HTTP {status}. {clip(reason, 300)} {guess}")

    def _failed(self, error: Unavailable, weight: int = 1) -> Unavailable:
        self._failures += weight
        if self.circuit_breaker and self._failures >= 2:
            self._down_until = time.monotonic() + DOWN_SECONDS
            self._last_failure = str(error)
        return error

    def _fail_if_known_down(self) -> None:
        if time.monotonic() < self._down_until:
            raise Unavailable(self._last_failure)


class _Retry(Retry):
    def get_backoff_time(self) -> float:
        # urllib3 makes its first retry at once, which would break a limit of one request a second.
        return RETRY_PAUSE * len(self.history)

    def increment(self, *args: Any, **kwargs: Any) -> Self:
        error: Exception | None = kwargs.get("error")
        response: BaseHTTPResponse | None = kwargs.get("response")
        timed_out = isinstance(error, SocketTimeout) and not isinstance(error, NewConnectionError)
        too_late = response and (self.get_retry_after(response) or 0) > LONGEST_RETRY_AFTER
        retry = self.new(total=0) if timed_out or too_late else self
        if timed_out:
            retry.read = False  # so that requests reports it as a timeout
        return Retry.increment(retry, *args, **kwargs)
