"""A model on mistral.rs, for checkpoints that are not GGUF and that we cannot convert."""

import os
import subprocess
import sys
import threading
from pathlib import Path

from react_agent.core.model import Completion, Request
from react_agent.models.embedded import lark
from react_agent.models.embedded.child import Child
from react_agent.support.errors import UsageError
from react_agent.support.text import clip, one_line
from react_agent.support.threads import OutOfTime

QUANTISATION = "Q4K"
MAX_TOKENS = 300
# On a CPU, mistralrs never evicts a cached prompt: each request keeps 100 MB for every 512 tokens.
_BLOCK_TOKENS = 512
_MAX_BLOCKS = 24
_QUANTISE = """
import sys
from mistralrs import ModelDType, Runner, Which
model = Which.Plain(model_id=sys.argv[1], write_uqff=sys.argv[2], dtype=ModelDType.BF16)
Runner(which=model, in_situ_quant=sys.argv[3])
"""
# One layer at a time, in one heap: that takes the peak for 1.7B weights from 10 GB to under 7.
_FRUGAL = {"MISTRALRS_ISQ_SINGLETHREAD": "1", "MALLOC_ARENA_MAX": "1", "RUST_LOG": "off"}


class MistralModel:
    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._launch()

    def complete(self, request: Request) -> Completion:
        asked = {
            "prompt": request.prompt,
            "max_tokens": MAX_TOKENS,
            "temperature": request.temperature or 0,
            "top_k": None if request.temperature else 1,
            "stop_seqs": list(request.stop),
        }
        if request.grammar:
            # With no stop, a finished grammar can be followed by empty tokens up to the limit.
            grammar = lark.react_step(request.grammar, end='"\\n\\n"')
            asked |= {"grammar": grammar, "grammar_type": "lark", "stop_seqs": ["\n\n"]}
        with self._lock:
            if self._blocks >= _MAX_BLOCKS or not self._child.is_alive:
                self._child.stop()
                self._launch()
            try:
                completion = Completion(**request.deadline.do(lambda: self._child.receive(asked)))
            except OutOfTime:
                self._child.stop()
                raise
            self._blocks += (
                completion.input_tokens + completion.output_tokens
            ) // _BLOCK_TOKENS + 1
        return completion

    def call_tools(self, request: Request) -> Completion:
        raise UsageError("This model cannot call tools. Use --engine react, or a GGUF file of it.")

    def _launch(self) -> None:
        self._blocks, self._child = 0, Child("mistral_worker.py", self._folder)
        self.context: int | None = self._child.receive()["context"]


def quantise(weights: Path, folder: Path) -> None:
    folder.mkdir()
    # In a child, so that its memory goes back to the system and Ctrl-C can stop it.
    child = subprocess.run(
        [sys.executable, "-P", "-c", _QUANTISE, weights, folder / "model.uqff", QUANTISATION],
        env=os.environ | _FRUGAL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if child.returncode:
        last_words = child.stderr.strip().rpartition("\n")[2] or "it was killed; is 8 GB free?"
        raise ValueError(clip(one_line(last_words), 300))
