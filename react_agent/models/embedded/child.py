"""A runtime in a child process, where a crash is only an error and memory goes back at the end."""

import atexit
import json
import os
import subprocess
import sys
from collections import deque
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from react_agent.support.errors import ModelFailure
from react_agent.support.text import clip, one_line
from react_agent.support.threads import start


class Child:
    """A request and a reply are each a line of JSON. The first reply comes unasked."""

    def __init__(self, worker: str, *arguments: object) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name(worker)), *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | {"RUST_LOG": "off"},
            start_new_session=True,  # Ctrl-C in a chat cancels the turn, not the model
        )
        self.pid = self._process.pid
        self._last_words: Future[deque[bytes]] = start(deque, self._process.stderr, 20)
        atexit.register(self.stop)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self._process.kill()
        self._process.wait()

    def receive(self, request: object = None) -> dict[str, Any]:
        assert self._process.stdin and self._process.stdout
        try:
            if request:
                self._process.stdin.write(json.dumps(request).encode() + b"\n")
                self._process.stdin.flush()
            reply: dict[str, Any] = json.loads(self._process.stdout.readline())
        except (OSError, ValueError):
            raise self.failure() from None
        if "error" in reply:
            raise ModelFailure(f"The embedded model failed: {reply['error']}")
        return reply

    def failure(self) -> ModelFailure:
        self.stop()
        lines = [one_line(line.decode(errors="replace")) for line in self._last_words.result()]
        cause = next((line for line in lines if "error" in line.lower()), "Is enough memory free?")
        return ModelFailure(f"The embedded model stopped. {clip(cause, 300)}")
