"""A GGUF model on llama.cpp."""

import json
import os
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import requests

from react_agent.core.model import Completion, Request
from react_agent.models.embedded import lark
from react_agent.models.embedded.child import Child
from react_agent.models.replies import reply_with_calls
from react_agent.support.errors import ModelFailure, UsageError
from react_agent.support.progress import status
from react_agent.support.text import digest

CONTEXT = 8192
MAX_TOKENS = 300
_KEPT_STARTS = 8  # each is about 75 MB for a thousand tokens


class LlamaModel:
    def __init__(self, path: Path, cache: Path, context: int | None) -> None:
        about = path.stat()
        self._starts = cache / "starts" / digest([str(path), about.st_size, about.st_mtime])[:16]
        with suppress(OSError):  # without it, a start is merely read again
            self._starts.mkdir(parents=True, exist_ok=True)
        self._arguments = path, context or CONTEXT, self._starts
        self._http, self._lock = requests.Session(), threading.Lock()
        self._http.trust_env = False  # a proxy must not come between us and our own child
        # The server hangs up after a streamed reply, and a request that raced it would be lost.
        self._http.headers["Connection"] = "close"
        self.work: Counter[str] = Counter()  # what the runtime has read and written, for benchmarks
        self._launch()

    def complete(self, request: Request) -> Completion:
        return self._generate(request, request.grammar and lark.react_step(request.grammar))

    def call_tools(self, request: Request) -> Completion:
        completion = self._generate(request, request.grammar and lark.tool_call(request.grammar))
        return replace(completion, text=reply_with_calls(completion.text, []))

    def read_ahead(self, alike: Sequence[Request]) -> None:
        """Have in memory what these requests begin with: from the disk, if it was ever read."""
        with self._lock:
            start = os.path.commonprefix([self._as_text(request) for request in alike]).rstrip()  # noqa: RUF071
            file = self._starts / f"{digest(start)[:32]}.bin"
            saved = sorted(self._starts.glob("*.bin"), key=os.path.getmtime, reverse=True)
            # Another start is better than none, as it may begin in the same way.
            for candidate in [file] if file in saved else saved[:1]:
                with suppress(ModelFailure, OSError):  # damaged, or another release of llama.cpp's
                    self._post("/slots/0?action=restore", filename=candidate.name)
                    if candidate == file:
                        return file.touch()
            with status("Reading the prompt's fixed start, which is then kept on disk."):
                self._post("/completion", prompt=start, n_predict=1)
            with suppress(ModelFailure, OSError):
                draft = file.with_name(f"draft{os.getpid()}.bin")
                self._post("/slots/0?action=save", filename=draft.name)
                draft.replace(file)
                for old in saved[_KEPT_STARTS - 1 :]:
                    old.unlink()
            return None

    def _launch(self) -> None:
        self.child = Child("llama_worker.py", *self._arguments)
        address = self.child.receive()
        self._url = address["url"]
        self._http.headers["Authorization"] = f"Bearer {address['key']}"
        about = self._http.get(f"{self._url}/props").json()
        self.context: int | None = about["default_generation_settings"]["n_ctx"]
        self._takes_tools = about["chat_template_caps"]["supports_tools"]

    def _as_text(self, request: Request) -> str:
        """In the model's own chat template."""
        if not self.child.is_alive:
            self._launch()
        if request.turns:
            *earlier, begun = request.turns
            roles = ("user", "assistant")
            messages = [{"role": roles[at % 2], "content": text} for at, text in enumerate(earlier)]
            return str(self._post("/apply-template", messages=messages).json()["prompt"]) + begun
        if not self._takes_tools:
            raise UsageError("This model's chat template cannot call tools. Use --engine react.")
        # Outside text must not be able to end a turn.
        chat = json.loads(request.prompt.replace("<|", "< |"))
        return str(self._post("/apply-template", **chat).json()["prompt"])

    def _generate(self, request: Request, grammar: str | None) -> Completion:
        with self._lock:
            request.deadline.check()
            text, last = "", dict[str, Any]()
            # Streamed, so that hanging up stops the work.
            with self._post(
                "/completion",
                prompt=self._as_text(request),
                grammar=f"%llguidance {{}}\n{grammar}" if grammar else "",
                stop=list(request.stop),
                n_predict=MAX_TOKENS,
                temperature=request.temperature or 0,
                stream=True,
                return_progress=True,
            ) as reply:
                try:
                    for line in reply.iter_lines(chunk_size=None):
                        request.deadline.check()
                        if line.startswith(b"data: "):
                            last = json.loads(line.removeprefix(b"data: "))
                            text += last.get("content", "")
                except requests.RequestException:
                    raise self.child.failure() from None
        if not last.get("stop"):
            raise ModelFailure(f"The embedded model failed: {last.get('error', 'no reply')}")
        self.work.update(
            {
                name: last["timings"][name]
                for name in ("prompt_n", "prompt_ms", "predicted_n", "predicted_ms")
            }
        )
        counts = last["tokens_evaluated"], last["tokens_predicted"]
        return Completion(text, *counts, truncated=last["stop_type"] == "limit")

    def _post(self, path: str, **body: object) -> requests.Response:
        try:
            reply = self._http.post(self._url + path, json=body, stream=bool(body.get("stream")))
        except requests.RequestException:
            raise self.child.failure() from None
        if not reply.ok:
            raise ModelFailure(f"The embedded model failed: {reply.json()['error']['message']}")
        return reply
