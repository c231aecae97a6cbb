"""A small model on this machine. The only kind that can follow a grammar."""

import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path

from react_agent.models.model import Choice, Completion, Grammar, Request
from react_agent.models.runtime import Runtime
from react_agent.support.errors import ModelFailure, UsageError

MAX_TOKENS = 200
_PIECE = re.compile(r"[ ]?[A-Za-z]+|.", re.DOTALL)


@cache
def load_embedded(folder: Path) -> "EmbeddedModel":
    """Every agent in the process shares one copy."""
    try:
        return EmbeddedModel(folder)
    except ModelFailure as error:
        raise UsageError(f"{error} If so, delete {folder} and run again.") from None


class EmbeddedModel:
    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._runtime = Runtime(folder)
        self.context = self._runtime.context

    def complete(self, request: Request) -> Completion:
        with self._lock:
            if self._runtime.is_spent:
                self._runtime.stop()
                self._runtime = Runtime(self._folder)
            if request.grammar:
                return _Writer(self._runtime, request).follow(request.grammar)
            return self._runtime.generate(
                request.deadline,
                prompt=request.prompt,
                max_tokens=MAX_TOKENS,
                stop_seqs=list(request.stop),
            )

    def call_tools(self, request: Request) -> Completion:
        raise UsageError("The embedded model cannot call tools. Use --engine react.")


class _Writer:
    """Writes one completion.

    Text that the grammar leaves no choice about is appended and not generated: the model reads
    several times faster than it writes, and what it has read stays cached.
    """

    def __init__(self, runtime: Runtime, request: Request) -> None:
        self._runtime, self._request = runtime, request
        self._text, self._input_tokens, self._output_tokens = "", 0, 0

    def follow(self, grammar: Grammar) -> Completion:
        with suppress(StopIteration):
            expected = next(grammar)
            while True:
                start = len(self._text)
                if isinstance(expected, Choice):
                    self._choose(expected.options)
                else:
                    line = self._generate(r" [^\s][^\n]*", "\n", expected.max_tokens)
                    self._text += line.rstrip("\ufffd")
                expected = grammar.send(self._text[start:])
        return Completion(self._text, self._input_tokens, self._output_tokens)

    def _choose(self, options: Sequence[str]) -> None:
        """Let the model write only as much as tells the options apart."""
        options = list(dict.fromkeys(options))
        if len(options) == 1:
            self._text += options[0]
            return
        # Stop short of a part word or a space: a token carries the space before it.
        shared = re.sub(r" ?[A-Za-z]*\Z", "", _shared_start(options))
        self._text += shared
        forks = _forks([option.removeprefix(shared) for option in options])
        written = self._generate("|".join(map(_literal, forks)), "\t", MAX_TOKENS)
        if written not in forks:
            raise ModelFailure("The embedded model left its grammar.")
        self._text += forks[written]

    def _generate(self, pattern: str, end: str, max_tokens: int) -> str:
        # With no stop, a finished pattern can be followed by empty tokens up to the limit.
        reply = self._runtime.generate(
            self._request.deadline,
            prompt=self._request.prompt + self._text,
            grammar=f"({pattern}){end}",
            grammar_type="regex",
            stop_seqs=[end],
            max_tokens=max_tokens,
        )
        self._input_tokens = reply.input_tokens
        self._output_tokens += reply.output_tokens
        return reply.text.rstrip(end)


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
