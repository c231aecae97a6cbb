"""llama.cpp's server in a child process, with the KV caches that it keeps on disk."""

import atexit
import json
import os
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import requests

from react_agent.support.errors import ModelFailure
from react_agent.support.progress import status
from react_agent.support.text import clip, digest, one_line
from react_agent.support.threads import start

_WORKER = Path(__file__).with_name("worker.py")

_KEPT_PREFIXES = 12  # Each takes about 75 MB for a thousand tokens.


class LlamaServer:
    """The child process that holds the weights, and our HTTP session with it."""

    def __init__(self, *arguments: object) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(_WORKER), *map(str, arguments)],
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


class PrefixCache:
    """The KV caches of prompt prefixes, kept on disk because a CPU reads a prompt slowly.

    Each prefix has two files: its text in NAME.txt, and its KV cache in NAME.bin.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.in_memory = ""
        with suppress(OSError):  # Without the folder, a prefix is computed each time.
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(0o700)  # The prefixes hold the descriptions of the user's tools.

    def load(self, prefix: str, server: LlamaServer, compute: Callable[[], object]) -> None:
        """Restore the saved prefix that shares the most with this one, and compute the rest."""
        if prefix == self.in_memory:
            return
        with suppress(ModelFailure, OSError, ValueError):  # The files are damaged or too old.
            saved = {file.read_bytes().decode(): file for file in self.folder.glob("*.txt")}
            nearest = max(
                [self.in_memory, *saved],
                key=lambda text: (text == prefix, len(os.path.commonprefix([text, prefix]))),  # noqa: RUF071
            )
            if nearest != self.in_memory:
                file = saved[nearest].with_suffix(".bin")
                server.post("/slots/0?action=restore", filename=file.name)
                file.touch()
                self.in_memory = nearest
        if prefix != self.in_memory:
            with status("Reading the prompt's fixed start, which is then kept on disk."):
                compute()
            self.in_memory = prefix
            with suppress(ModelFailure, OSError):
                self._save(prefix, server)

    def _save(self, prefix: str, server: LlamaServer) -> None:
        file = self.folder / f"{digest(prefix)[:32]}.bin"
        draft = file.with_name(f"draft{os.getpid()}.tmp")
        server.post("/slots/0?action=save", filename=draft.name)
        draft.replace(file)
        file.with_suffix(".txt").write_bytes(prefix.encode())
        newest_first = sorted(self.folder.glob("*.bin"), key=os.path.getmtime, reverse=True)
        for old in newest_first[_KEPT_PREFIXES:]:
            old.with_suffix(".txt").unlink(missing_ok=True)
            old.unlink()
