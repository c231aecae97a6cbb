"""llama.cpp's server in a child process."""

import atexit
import json
import subprocess
import sys
from collections import deque
from concurrent.futures import Future
from dataclasses import asdict, dataclass
from pathlib import Path

import requests

from react_agent.support.errors import ModelFailure
from react_agent.support.text import clip, one_line
from react_agent.support.threads import start

_WORKER = Path(__file__).with_name("worker.py")
_KEPT_ERROR_LINES = 20


@dataclass(frozen=True, kw_only=True)
class ServerSettings:
    """The arguments of `serve` in worker.py."""

    weights: str
    adapter: str | None
    context_window: int
    threads: int | None  # None leaves it to llama.cpp.
    prefix_folder: str
    chat_template: str  # If it is empty, the file's own is used.


class LlamaServer:
    """The child process that holds the weights, and our HTTP session with it."""

    def __init__(self, settings: ServerSettings) -> None:
        settings_json = json.dumps(asdict(settings))
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(_WORKER), settings_json],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C in a chat cancels the turn, and not the model.
        )
        self.pid = self._process.pid
        # A thread drains the pipe into a deque, which keeps only the last lines.
        self._stderr_tail: Future[deque[bytes]] = start(
            deque, self._process.stderr, _KEPT_ERROR_LINES
        )
        atexit.register(self.stop)
        assert self._process.stdout
        try:
            address = json.loads(self._process.stdout.readline())
        except (OSError, ValueError):
            raise self.failure() from None
        self._url = address["url"]
        self._http = requests.Session()
        self._http.trust_env = False  # A proxy must not come between us and our own child.
        # The server hangs up after a streamed reply, and a request that raced it would be lost.
        self._http.headers.update(Connection="close", Authorization=f"Bearer {address['key']}")
        self.properties = self._http.get(f"{self._url}/props").json()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def post(self, path: str, **body: object) -> requests.Response:
        is_streamed = bool(body.get("stream"))
        try:
            reply = self._http.post(self._url + path, json=body, stream=is_streamed)
        except requests.RequestException:
            raise self.failure() from None
        if not reply.ok:
            cause = reply.json()["error"]["message"]
            raise ModelFailure(f"The embedded model failed: {cause}")
        return reply

    def scale_adapter(self, scale: float) -> None:
        """Turn the adapter on or off, and forget the tokens that were read before."""
        try:
            self._http.post(f"{self._url}/lora-adapters", json=[{"id": 0, "scale": scale}])
        except requests.RequestException:
            raise self.failure() from None
        self.post("/slots/0?action=erase")

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self._process.kill()
        self._process.wait()

    def failure(self) -> ModelFailure:
        """Stop the process, and return an error that quotes its own."""
        self.stop()
        cause = "Is enough memory free?"
        for raw_line in self._stderr_tail.result():
            line = one_line(raw_line.decode(errors="replace"))
            if "error" in line.lower():
                cause = line
                break
        return ModelFailure(f"The embedded model stopped. {clip(cause, 300)}")
