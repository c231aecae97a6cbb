"""A small model in this process, on mistralrs. The only kind that can follow a grammar."""

import json
import os
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from react_agent.models.model import Choice, Completion, Grammar, Request
from react_agent.support.errors import ModelFailure, UsageError

os.environ.setdefault("RUST_LOG", "off")  # read when mistralrs is imported

from mistralrs import CompletionRequest, ModelDType, Runner, Which

MAX_TOKENS = 200
# Each cached prompt costs 0.2 MB a token, and each request extends the one before it.
_CACHED_PROMPTS = 1
_PIECE = re.compile(r"[ ]?[A-Za-z]+|.", re.DOTALL)


@cache
def load_embedded(folder: Path) -> "EmbeddedModel":
    """Every agent in the process shares one copy."""
    return EmbeddedModel(folder)


class EmbeddedModel:
    def __init__(self, folder: Path) -> None:
        shards = sorted(shard.name for shard in folder.glob("*.uqff"))
        try:
            config = json.loads((folder / "config.json").read_bytes())
            which: Any = Which.Plain(model_id=str(folder), from_uqff=shards, dtype=ModelDType.F32)
            self._runner = Runner(which=which, max_seqs=1, prefix_cache_n=_CACHED_PROMPTS)
        except (OSError, ValueError) as error:
            raise UsageError(f"Cannot load {folder} ({error}). Delete it, and run again.") from None
        self.context: int | None = config.get("max_position_embeddings")
        self._lock = threading.Lock()

    def complete(self, request: Request) -> Completion:
        with self._lock:
            writer = _Writer(self._runner, request)
            if request.grammar:
                writer.follow(request.grammar)
            else:
                writer.text = writer.generate(max_tokens=MAX_TOKENS, stop_seqs=list(request.stop))
            return Completion(
                writer.text, writer.input_tokens, writer.output_tokens, writer.truncated
            )

    def call_tools(self, request: Request) -> Completion:
        raise UsageError("The embedded model cannot call tools. Use --engine react.")


class _Writer:
    """Writes one completion.

    Text that the grammar leaves no choice about is appended and not generated: the model reads
    several times faster than it writes, and what it has read stays cached.
    """

    def __init__(self, runner: Runner, request: Request) -> None:
        self._runner, self._request = runner, request
        self.text, self.input_tokens, self.output_tokens, self.truncated = "", 0, 0, False

    def follow(self, grammar: Grammar) -> None:
        with suppress(StopIteration):
            expected = next(grammar)
            while True:
                start = len(self.text)
                if isinstance(expected, Choice):
                    self._choose(expected.options)
                else:
                    line = self.generate(max_tokens=expected.max_tokens, pattern=r" [^\s][^\n]*")
                    self.text += line.rstrip("\n\ufffd")
                expected = grammar.send(self.text[start:])
        self.truncated = False

    def _choose(self, options: Sequence[str]) -> None:
        """Let the model write only as much as tells the options apart."""
        options = list(dict.fromkeys(options))
        if len(options) == 1:
            self.text += options[0]
            return
        # Stop short of a part word or a space: a token carries the space before it.
        shared = re.sub(r" ?[A-Za-z]*\Z", "", _shared_start(options))
        self.text += shared
        forks = _forks([option.removeprefix(shared) for option in options])
        pattern = "|".join(map(_literal, forks))
        written = self.generate(max_tokens=MAX_TOKENS, pattern=pattern, end="\t").rstrip("\t")
        if written not in forks:
            raise ModelFailure("The embedded model left its grammar.")
        self.text += forks[written]

    def generate(self, *, pattern: str | None = None, end: str = "\n", **options: Any) -> str:
        self._request.deadline.check()
        if pattern:
            # With no stop, a finished pattern can be followed by empty tokens up to the limit.
            options |= {"grammar": f"({pattern}){end}", "grammar_type": "regex", "stop_seqs": [end]}
        prompt = self._request.prompt + self.text
        try:
            reply = self._runner.send_completion_request(
                CompletionRequest(prompt=prompt, model="default", temperature=0, top_k=1, **options)
            )
        except ValueError as error:
            raise ModelFailure(f"The embedded model failed: {error}") from None
        self.input_tokens = reply.usage.prompt_tokens
        self.output_tokens += reply.usage.completion_tokens
        self.truncated = reply.choices[0].finish_reason == "length"
        return reply.choices[0].text


def _forks(options: Sequence[str]) -> dict[str, str]:
    """The options, each keyed by its text up to the first word or character that sets it apart."""
    ordered = sorted(options)
    forks = {}
    for at, option in enumerate(ordered):
        neighbours = ordered[max(at - 1, 0) : at] + ordered[at + 1 : at + 2]
        shared = max(len(_shared_start([option, other])) for other in neighbours)
        ends = (piece.end() for piece in _PIECE.finditer(option) if piece.end() > shared)
        forks[option[: next(ends, len(option))]] = option
    return forks


def _shared_start(texts: Sequence[str]) -> str:
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False))
    return "".join(column[0] for column in columns)


def _literal(text: str) -> str:
    return "".join(char if char.isalnum() else f"\\x{{{ord(char):x}}}" for char in text)
