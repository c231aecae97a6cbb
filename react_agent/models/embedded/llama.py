"""A GGUF model on llama.cpp."""

import json
import math
import os
import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import requests

from react_agent.core.usage import Usage
from react_agent.models.embedded import lark, weights
from react_agent.models.embedded.adapter import ADAPTER, adapter_hash, check_weights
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
    if not source:
        check_weights(path)
    try:
        adapter = None if source else ADAPTER
        return LlamaModel(path, folder, context_window, threads=threads, adapter=adapter)
    except ModelFailure as error:
        is_ours = path.is_relative_to(folder)
        cure = f"If it is damaged, delete {path} and run again." if is_ours else f"Check {path}."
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
        file = path.stat()
        prefix_folder = folder / "starts" / digest([str(path), file.st_size, file.st_mtime])[:16]
        self._adapter_hash = adapter_hash(adapter) if adapter else None
        self._active_adapter = self._adapter_hash
        self._prefixes = PrefixCache(prefix_folder, self._active_adapter)
        self._settings = ServerSettings(
            weights=str(path),
            adapter=str(adapter) if adapter else None,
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
        grammar = request.grammar and lark.tool_call(request.grammar)
        reply = report_call("local", request, lambda: self.generate(request, grammar))
        return reply.with_written_calls()

    def chances(self, request: Request, options: Sequence[str]) -> tuple[list[float], int]:
        with self._lock:
            prompt = self.tokenize(self.render(request), add_special=True)
            # The server lists nothing if the token that it writes ends inside a character. So it
            # is made to write a plain one, which does not change the probabilities that it lists.
            bias = [[self.tokenize(".")[-1], 1000]]

            def next_tokens(written: Tokens) -> dict[int, float]:
                body = {"n_predict": 1, "n_probs": _LISTED_TOKENS, "temperature": 0}
                events = self._stream(request, prompt=[*prompt, *written], logit_bias=bias, **body)
                listed = filter(None, (event.get("completion_probabilities") for event in events))
                top = (token for steps in listed for token in steps[0]["top_logprobs"])
                return {token["id"]: math.exp(token["logprob"] or 0) for token in top}

            space = " " if request.prefill.endswith(":") else ""
            tokens = [self.tokenize(space + option) for option in options]
            return option_chances(tokens, next_tokens), len(prompt)

    def chances_aside(self, request: Request, options: Sequence[str]) -> list[float]:
        question = digest([request.prompt, list(options)])
        with self._lock:
            if question not in self._side_answers:
                with self._slot_put_aside():
                    *examples, last = request.messages
                    blank = replace(request, messages=[*examples, replace(last, content="")])
                    self.load_prefix_cache([request, blank])
                    self._side_answers[question] = self.chances(request, options)[0]
            return self._side_answers[question]

    def load_prefix_cache(self, requests: Sequence[Request]) -> None:
        with self._lock:
            prompts = [self.render(request) for request in requests]
            prefix = os.path.commonprefix(prompts).rstrip()  # noqa: RUF071
            self._use_adapter(self._adapter_for(requests[0]))
            compute = partial(self._stream, requests[0], prompt=prefix, n_predict=1)
            self._prefixes.load(prefix, self.server, compute)

    def generate(self, request: Request, grammar: str | None) -> Reply:
        with self._lock:
            events = self._stream(
                request,
                prompt=self.render(request),
                grammar=f"%llguidance {{}}\n{grammar}" if grammar else "",
                stop=list(request.stop),
                n_predict=MAX_TOKENS if request.json_schema is None else MAX_JSON_TOKENS,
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
            self.server.scale_adapter(1 if adapter else 0)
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
        if not events[-1].get("stop"):
            raise ModelFailure(f"The embedded model failed: {events[-1].get('error', 'no reply')}")
        self.timings.update({name: events[-1]["timings"][name] for name in _TIMINGS})
        return events

    def render(self, request: Request) -> str:
        """Return the text that the model reads, in its own chat template."""
        if not self.server.is_alive:
            self.server = LlamaServer(self._settings)
            self._note_empty_slot(self._adapter_hash)
        chat: dict[str, Any] = {"messages": [message.to_openai() for message in request.messages]}
        if request.tools:
            if not self.server.properties["chat_template_caps"]["supports_tools"]:
                raise UsageError(
                    "This model's chat template cannot call tools. Use --engine react."
                )
            chat["tools"] = list(request.tools)
        # Outside text must not be able to write a special token, and so end a turn.
        chat = map_strings(chat, lambda text: _MAY_BE_SPECIAL.sub(self._defused, text))
        return str(self.server.post("/apply-template", **chat).json()["prompt"]) + request.prefill

    def _defused(self, found: re.Match[str]) -> str:
        """Put a space into text that this model's vocabulary has as a special token."""
        if (text := found[0]) not in self._is_special:
            as_text = self.tokenize(text, parse_special=False)
            self._is_special[text] = text == "<|" or self.tokenize(text) != as_text
        return f"{text[0]} {text[1:]}" if self._is_special[text] else text

    def tokenize(self, text: str, **options: bool) -> Tokens:
        return tuple(self.server.post("/tokenize", content=text, **options).json()["tokens"])


def report_call(name: str, request: Request, generate: Callable[[], Reply]) -> Reply:
    """Generate a reply, and report the call to LangChain's callbacks as a chat model does."""
    if request.callbacks is None:
        return generate()
    from langchain_core.callbacks import CallbackManager
    from langchain_core.messages import AIMessage, HumanMessage
    from langchain_core.outputs import ChatGeneration, LLMResult

    manager = CallbackManager.configure(request.callbacks)
    (run,) = manager.on_chat_model_start({"name": name}, [[HumanMessage(request.prompt)]])
    try:
        reply = generate()
    except BaseException as error:
        run.on_llm_error(error)
        raise
    counts = ("input_tokens", "output_tokens", "total_tokens")
    usage = {count: getattr(reply.usage, count) for count in counts}
    message = AIMessage(reply.text, usage_metadata=usage, response_metadata={"model_name": name})
    run.on_llm_end(LLMResult(generations=[[ChatGeneration(message=message)]]))
    return reply
