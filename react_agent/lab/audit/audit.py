"""An audit: write questions for the tools, and score them as an ordinary experiment."""

import math
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from react_agent.agent.asking import first_prompt
from react_agent.agent.options import Options
from react_agent.agent.parts import AgentParts
from react_agent.batch.questions import read_questions
from react_agent.lab import folder as files
from react_agent.lab import spec_file
from react_agent.lab.audit.writer import QuestionWriter
from react_agent.lab.running import check_folder
from react_agent.lab.scoring.labels import label_of
from react_agent.lab.scoring.results import score_folder
from react_agent.lab.spec import Spec, check_expected_tools, load_spec
from react_agent.lab.variants import Variant
from react_agent.models.loading import TOKENS_READ_A_SECOND, capabilities_of, model_name
from react_agent.models.protocol import estimate_tokens
from react_agent.prompting.listing import Listing
from react_agent.support.errors import UsageError, warn
from react_agent.support.files import decode, read_bytes, write_text
from react_agent.support.progress import Progress
from react_agent.support.settings import Settings
from react_agent.support.text import json_lines

VARIANT = "as-is"
_ROOM_FOR_A_QUESTION = 300  # In tokens.
# The embedded model takes about these times on two cores.
_SECONDS_TO_WRITE, _SECONDS_TO_SCORE = 4.5, 1.5


@dataclass
class Audit:
    given: Mapping[str, Any]  # These are the agent's options, as the user gave them.
    folder: Path
    questions: Path | None = None
    baseline: Path | None = None
    each: int = 4
    writer: str | None = None

    def __post_init__(self) -> None:
        check_folder(self.folder)
        is_begun = (self.folder / files.MANIFEST).exists()
        is_other_experiment = is_begun and not files.read_manifest(self.folder).get("audit")
        if is_other_experiment or not spec_file.is_ours(self.folder / files.SPEC):
            raise UsageError(f"{self.folder} holds another experiment. Choose another --out.")
        model = model_name(self.given.get("model"), Settings.load(self.given.get("env_file")))
        can = capabilities_of(model)
        self._measure = {"measure": "probability"} if can.probabilities else {"first_call": True}
        self._base: dict[str, Any] = {**self.given, "model": model, "every_operation": True}
        if can.tool_calls and not can.probabilities:
            # An MCP host lets its model choose by native tool calling.
            self._base = {"engine": "graph", "prompt": "audit@1"} | self._base
        self._base.pop("allow_writes", None)
        self.parts = AgentParts(Options(**self._base | self._measure))
        self.parts.check()
        self._check_tools_fit()
        self._source = self.questions or self._baselines_questions()
        self._path = self._source or self.folder / files.QUESTIONS
        self._rows = read_questions(self._path) if self._source or self._path.exists() else []

    @property
    def tools_to_write_for(self) -> list[Listing]:
        """The file is the user's, so rows are only ever added, for tools that have none."""
        expected = {tool for _, meta in self._rows for tool in label_of(meta).tools}
        listings = [] if self._source else self.parts.setup.listings
        return [each for each in listings if not {each.name, each.tool.key} & expected]

    def time_needed(self) -> str:
        to_write = len(self.tools_to_write_for) * self.each + self._near_misses
        total, listings = to_write + len(self._rows), self.parts.setup.listings
        plan = f"{len(listings)} tools, {total} questions ({to_write} to write), in both orders"
        if not self.parts.capabilities.probabilities:
            return f"{plan}: {2 * total} calls to score them."
        reading = (
            estimate_tokens(self.parts.setup.prompts.tool_list(listings)) / TOKENS_READ_A_SECOND
        )
        seconds = to_write * _SECONDS_TO_WRITE + 2 * (reading + total * _SECONDS_TO_SCORE)
        return f"{plan}: about {math.ceil(seconds / 60)} minutes on two cores, less what is stored."

    def write_questions(
        self, show_progress: Callable[[], AbstractContextManager[Progress]]
    ) -> None:
        if not (tools := self.tools_to_write_for):
            return
        options = {"model": self.writer, "measure": None, "guide": None} if self.writer else {}
        written = [row.text for row in self._rows]
        writer = QuestionWriter(self.parts.changed(**options), self.parts.setup.listings, written)
        with show_progress() as progress:
            progress(0, len(tools))
            if self._near_misses:
                self._append(writer.for_no_tool(self._near_misses))
            for done, listing in enumerate(tools, 1):
                self._append(rows := writer.for_tool(listing, self.each))
                if len(rows) < self.each:
                    warn(
                        f"Only {len(rows)} usable questions were written for {listing.name}. "
                        f"Add yours to {self._path}."
                    )
                progress(done, len(tools))
        if not self._path.exists():
            raise UsageError("The model wrote no usable question. Use --writer or --questions.")

    def write_spec(self) -> Spec:
        """Write the folder's spec, keeping the variants that have been added to it, and load it."""
        path = self.folder / files.SPEC
        added = spec_file.read_tables(path)["variant"][1:] if path.exists() else []
        top = {"questions": self._path, "audit": True, "both_orders": True, **self._measure}
        spec_file.write_tables(
            path, top | {"base": self._base, "variant": [{"name": VARIANT}, *added]}
        )
        spec = load_spec(path, Variant(VARIANT, self.parts))
        # Against a baseline, a tool that has gone scores 0 and fails the gate.
        if not self.baseline:
            check_expected_tools(spec)
        return spec

    @property
    def _near_misses(self) -> int:
        return 0 if self._rows else max(self.each, len(self.parts.setup.listings) * self.each // 12)

    def _append(self, rows: list[dict[str, Any]]) -> None:
        if rows:
            old = decode(read_bytes(self._path), str(self._path)) if self._path.exists() else ""
            write_text(self._path, old + "\n" * (old[-1:] not in ("", "\n")) + json_lines(rows))

    def _baselines_questions(self) -> Path | None:
        if not self.baseline:
            return None
        if self.baseline.resolve() == self.folder.resolve():
            raise UsageError("--baseline must be another folder than --out.")
        score_folder(self.baseline)  # A damaged baseline is refused before any time is spent.
        spec = self.baseline / files.SPEC
        if not spec.exists():
            raise UsageError(f"{self.baseline} is not an audit's folder: it has no {files.SPEC}.")
        return Path(spec_file.read_tables(spec)["questions"])

    def _check_tools_fit(self) -> None:
        parts = self.parts
        window = parts.setup.context_window or parts.capabilities.context_window
        window = window or parts.prepare().context_window
        needed = estimate_tokens(first_prompt(parts, "?"), at_most=True) + _ROOM_FOR_A_QUESTION
        if window and needed > window:
            raise UsageError(
                f"These {len(parts.setup.listings)} tools take up to {needed:,} tokens, and the "
                f"context of {parts.model_name} is {window:,}. Audit a part of them with --only."
            )
