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
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(_WORKER), json.dumps(asdict(settings))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C in a chat cancels the turn, and not the model.
        )
        self.pid = self._process.pid
        self._stderr_tail: Future[deque[bytes]] = start(deque, self._process.stderr, 20)
        atexit.register(self.stop)
        assert self._process.stdout
        try:
            address = json.loads(self._process.stdout.readline())
        except (OSError, ValueError):
            raise self.failure() from None
        self._url, self._http = address["url"], requests.Session()
        self._http.trust_env = False  # A proxy must not come between us and our own child.
        # The server hangs up after a streamed reply, and a request that raced it would be lost.
        self._http.headers.update(Connection="close", Authorization=f"Bearer {address['key']}")
        self.properties = self._http.get(f"{self._url}/props").json()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def post(self, path: str, **body: object) -> requests.Response:
        try:
            reply = self._http.post(self._url + path, json=body, stream=bool(body.get("stream")))
        except requests.RequestException:
            raise self.failure() from None
        if not reply.ok:
            raise ModelFailure(f"The embedded model failed: {reply.json()['error']['message']}")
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
        lines = [one_line(line.decode(errors="replace")) for line in self._stderr_tail.result()]
        cause = next((line for line in lines if "error" in line.lower()), "Is enough memory free?")
        return ModelFailure(f"The embedded model stopped. {clip(cause, 300)}")
