"""A GGUF model on llama.cpp."""

import json
import math
import os
import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import requests

from react_agent.core.usage import Usage
from react_agent.models.embedded import lark, weights
from react_agent.models.embedded.adapter import ADAPTER, adapter_hash, check_weights
from react_agent.models.embedded.callbacks import report_call
from react_agent.models.embedded.chances import Tokens, option_chances
from react_agent.models.embedded.cores import core_limit
from react_agent.models.embedded.prefix_cache import PrefixCache
from react_agent.models.embedded.server import LlamaServer, ServerSettings
from react_agent.models.messages import Reply
from react_agent.models.protocol import Model, Request
from react_agent.support.errors import ModelFailure, UsageError
from react_agent.support.text import digest, map_strings

MAX_TOKENS = 300
MAX_JSON_TOKENS = 1200
_LISTED_TOKENS = 200
_MAY_BE_SPECIAL = re.compile(r"<\||<[^\s<>]{1,40}>|\[/?[A-Z_]{2,30}\]")
_TIMINGS = ("prompt_n", "prompt_ms", "predicted_n", "predicted_ms")


@cache
def load_embedded(
    source: str, folder: Path, context_window: int, threads: int | None, token: str | None
) -> Model:
    """Load the model, once for all the agents in the process. With no source, it is the default."""
    path = weights.prepare_gguf(source, folder, token)
    adapter = None
    if not source:
        check_weights(path)
        adapter = ADAPTER
    try:
        return LlamaModel(path, folder, context_window, threads=threads, adapter=adapter)
    except ModelFailure as error:
        if path.is_relative_to(folder):
            cure = f"If it is damaged, delete {path} and run again."
        else:
            cure = f"Check {path}."
        raise UsageError(f"{error} {cure}") from None


class LlamaModel(Model):
    """The embedded model, which takes grammars and gives token probabilities."""

    def __init__(
        self,
        path: Path,
        folder: Path,
        context_window: int,
        *,
        threads: int | None = None,
        adapter: Path | None = None,
    ) -> None:
        status = path.stat()
        weights_id = digest([str(path), status.st_size, status.st_mtime])[:16]
        prefix_folder = folder / "starts" / weights_id
        adapter_file = str(adapter) if adapter else None
        self._adapter_hash = adapter_hash(adapter) if adapter else None
        self._active_adapter = self._adapter_hash
        self._prefixes = PrefixCache(prefix_folder, self._active_adapter)
        self._settings = ServerSettings(
            weights=str(path),
            adapter=adapter_file,
            context_window=context_window,
            threads=threads or core_limit(),
            prefix_folder=str(prefix_folder),
            chat_template=weights.chat_template_for(path),
        )
        self._is_special: dict[str, bool] = {}
        self._side_answers: dict[str, list[float]] = {}
        self._lock = threading.RLock()
        self.server = LlamaServer(self._settings)
        self.context_window = self.server.properties["default_generation_settings"]["n_ctx"]
        self.timings: Counter[str] = Counter()  # The benchmarks read these.

    def complete(self, request: Request) -> Reply:
        grammar = lark.of_text_request(request)
        return report_call("local", request, lambda: self.generate(request, grammar))

    def call_tools(self, request: Request) -> Reply:
        grammar = lark.tool_call(request.grammar) if request.grammar else None
        reply = report_call("local", request, lambda: self.generate(request, grammar))
        return reply.with_written_calls()

    def chances(self, request: Request, options: Sequence[str]) -> tuple[list[float], int]:
        with self._lock:
            prompt = self.tokenize(self.render(request), add_special=True)
            # The server lists nothing if the token that it writes ends inside a character. So it
            # is made to write a plain one, which does not change the probabilities that it lists.
            full_stop = self.tokenize(".")[-1]
            bias = [[full_stop, 1000]]

            def next_tokens(written: Tokens) -> dict[int, float]:
                events = self._stream(
                    request,
                    prompt=[*prompt, *written],
                    logit_bias=bias,
                    n_predict=1,
                    n_probs=_LISTED_TOKENS,
                    temperature=0,
                )
                return _listed_probabilities(events)

            space = " " if request.prefill.endswith(":") else ""
            tokens = [self.tokenize(space + option) for option in options]
            return option_chances(tokens, next_tokens), len(prompt)

    def chances_aside(self, request: Request, options: Sequence[str]) -> list[float]:
        question = digest([request.prompt, list(options)])
        with self._lock:
            if question not in self._side_answers:
                with self._slot_put_aside():
                    *examples, last = request.messages
                    blank_turn = replace(last, content="")
                    blank = replace(request, messages=[*examples, blank_turn])
                    self.load_prefix_cache([request, blank])
                    chances, _ = self.chances(request, options)
                    self._side_answers[question] = chances
            return self._side_answers[question]

    def load_prefix_cache(self, requests: Sequence[Request]) -> None:
        with self._lock:
            prompts = [self.render(request) for request in requests]
            prefix = os.path.commonprefix(prompts).rstrip()  # noqa: RUF071
            self._use_adapter(self._adapter_for(requests[0]))
            compute = partial(self._stream, requests[0], prompt=prefix, n_predict=1)
            self._prefixes.load(prefix, self.server, compute)

    def generate(self, request: Request, grammar: str | None) -> Reply:
        """Write a reply, constrained by a grammar in Lark if one is given."""
        server_grammar = f"%llguidance {{}}\n{grammar}" if grammar else ""
        max_tokens = MAX_TOKENS if request.json_schema is None else MAX_JSON_TOKENS
        with self._lock:
            events = self._stream(
                request,
                prompt=self.render(request),
                grammar=server_grammar,
                stop=list(request.stop),
                n_predict=max_tokens,
                temperature=request.temperature or 0,
            )
        last = events[-1]
        usage = Usage(
            input_tokens=last["tokens_evaluated"],
            output_tokens=last["tokens_predicted"],
            cache_read_tokens=last["tokens_evaluated"] - last["timings"]["prompt_n"],
        )
        text = "".join(event.get("content", "") for event in events)
        return Reply(text, usage=usage, truncated=last["stop_type"] == "limit")

    @contextmanager
    def _slot_put_aside(self) -> Iterator[None]:
        """Keep what the server has read, since it has one slot and would read it again slowly."""
        adapter = self._active_adapter
        prefix = self._prefixes.in_memory
        file = Path(self._settings.prefix_folder, f"aside{os.getpid()}.tmp")
        with suppress(ModelFailure):  # The folder may be read-only.
            self.server.post("/slots/0?action=save", filename=file.name)
        try:
            yield
        finally:
            with suppress(ModelFailure, OSError):
                self._use_adapter(adapter)
                self.server.post("/slots/0?action=restore", filename=file.name)
                self._prefixes.in_memory = prefix
                file.unlink()

    def _adapter_for(self, request: Request) -> str | None:
        return self._adapter_hash if request.wants_adapter else None

    def _use_adapter(self, adapter: str | None) -> None:
        if adapter != self._active_adapter:
            scale = 1 if adapter else 0
            self.server.scale_adapter(scale)
            self._note_empty_slot(adapter)

    def _note_empty_slot(self, adapter: str | None) -> None:
        self._active_adapter = adapter
        self._prefixes = PrefixCache(Path(self._settings.prefix_folder), adapter)

    def _stream(self, request: Request, **body: object) -> list[dict[str, Any]]:
        """Run a completion as a stream, so that hanging up at the deadline stops the work."""
        request.deadline.check()
        self._use_adapter(self._adapter_for(request))
        events: list[dict[str, Any]] = [{}]
        with self.server.post("/completion", stream=True, return_progress=True, **body) as reply:
            try:
                for line in reply.iter_lines(chunk_size=None):
                    request.deadline.check()
                    if line.startswith(b"data: "):
                        events.append(json.loads(line.removeprefix(b"data: ")))
            except requests.RequestException:
                raise self.server.failure() from None
        last = events[-1]
        if not last.get("stop"):
            cause = last.get("error", "no reply")
            raise ModelFailure(f"The embedded model failed: {cause}")
        timings = {name: last["timings"][name] for name in _TIMINGS}
        self.timings.update(timings)
        return events

    def render(self, request: Request) -> str:
        """Return the text that the model reads, in its own chat template."""
        if not self.server.is_alive:
            self.server = LlamaServer(self._settings)
            self._note_empty_slot(self._adapter_hash)
        messages = [message.to_openai() for message in request.messages]
        chat: dict[str, Any] = {"messages": messages}
        if request.tools:
            if not self.server.properties["chat_template_caps"]["supports_tools"]:
                raise UsageError(
                    "This model's chat template cannot call tools. Use --engine react."
                )
            chat["tools"] = list(request.tools)
        # Outside text must not be able to write a special token, and so end a turn.
        chat = map_strings(chat, lambda text: _MAY_BE_SPECIAL.sub(self._defused, text))
        rendered = self.server.post("/apply-template", **chat).json()
        return str(rendered["prompt"]) + request.prefill

    def _defused(self, found: re.Match[str]) -> str:
        """Put a space into text that this model's vocabulary has as a special token."""
        text = found[0]
        if text not in self._is_special:
            as_text = self.tokenize(text, parse_special=False)
            self._is_special[text] = text == "<|" or self.tokenize(text) != as_text
        if self._is_special[text]:
            return f"{text[0]} {text[1:]}"
        return text

    def tokenize(self, text: str, **options: bool) -> Tokens:
        reply = self.server.post("/tokenize", content=text, **options)
        return tuple(reply.json()["tokens"])


def _listed_probabilities(events: list[dict[str, Any]]) -> dict[int, float]:
    """Return the probability of each token that the server lists as likely, by its id."""
    probabilities = {}
    for event in events:
        if steps := event.get("completion_probabilities"):
            for token in steps[0]["top_logprobs"]:
                logprob = token["logprob"] or 0
                probabilities[token["id"]] = math.exp(logprob)
    return probabilities
