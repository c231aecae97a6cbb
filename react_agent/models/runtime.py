"""mistralrs in a child process, which can be stopped mid-reply and gives its memory back."""

import atexit
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from react_agent.models.model import Completion
from react_agent.support.errors import ModelFailure
from react_agent.support.threads import Deadline, OutOfTime

# On a CPU, mistralrs never evicts a cached prompt: each request keeps 100 MB for every 512 tokens.
_BLOCK_TOKENS = 512
_MAX_BLOCKS = 24


class Runtime:
    def __init__(self, folder: Path) -> None:
        self._blocks = 0
        self._child = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("worker.py")), str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"RUST_LOG": "off"},
            start_new_session=True,  # Ctrl-C in a chat cancels the turn, not the model
        )
        atexit.register(self.stop)
        self.context: int | None = self._receive()["context"]

    @property
    def is_spent(self) -> bool:
        return self._blocks >= _MAX_BLOCKS or self._child.poll() is not None

    def generate(self, deadline: Deadline, **request: object) -> Completion:
        deadline.check()
        try:
            completion = Completion(**deadline.do(lambda: self._receive(request)))
        except OutOfTime:
            self.stop()
            raise
        self._blocks += (completion.input_tokens + completion.output_tokens) // _BLOCK_TOKENS + 1
        return completion

    def stop(self) -> None:
        atexit.unregister(self.stop)
        self._child.kill()
        self._child.wait()

    def _receive(self, request: object = None) -> dict[str, Any]:
        assert self._child.stdin and self._child.stdout
        try:
            if request:
                self._child.stdin.write(json.dumps(request).encode() + b"\n")
                self._child.stdin.flush()
            reply: dict[str, Any] = json.loads(self._child.stdout.readline())
        except (OSError, ValueError):
            self.stop()
            raise ModelFailure("The embedded model stopped. Is 8 GB of memory free?") from None
        if "error" in reply:
            raise ModelFailure(f"The embedded model failed: {reply['error']}")
        return reply
