"""An audit: write questions for the tools, and score them as an ordinary experiment."""

import math
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from react_agent.agent.asking import first_prompt
from react_agent.agent.options import DECLARED, Options
from react_agent.agent.parts import AgentParts
from react_agent.batch.questions import read_questions
from react_agent.lab import folder as files
from react_agent.lab import spec_file
from react_agent.lab.audit.writer import QuestionWriter
from react_agent.lab.question_files import rows_in, with_corrections
from react_agent.lab.running import check_folder
from react_agent.lab.scoring.labels import label_of
from react_agent.lab.scoring.results import score_folder
from react_agent.lab.spec import Spec, check_expected_tools, load_spec
from react_agent.lab.variants import Variant
from react_agent.models.loading import TOKENS_READ_A_SECOND, capabilities_of, model_name
from react_agent.models.protocol import estimate_tokens
from react_agent.prompting.listing import Listing
from react_agent.prompting.prompt_set import merge
from react_agent.support.errors import UsageError, warn
from react_agent.support.files import decode_utf8, read_bytes
from react_agent.support.output import ANY_FILE, Output, make_folder
from react_agent.support.progress import Progress
from react_agent.support.settings import Settings
from react_agent.support.text import json_lines

VARIANT = "as-is"
_AS_A_HOST = {"engine": "graph", "prompt": "audit@1"}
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
        measure = {"measure": "probability"} if can.probabilities else {"first_call": True}
        base: dict[str, Any] = {**self.given, "model": model, "every_operation": True}
        # An MCP host lets its model choose by native tool calling.
        usual = _AS_A_HOST if can.tool_calls and not can.probabilities else {}
        base.pop("allow_writes", None)
        self._tables: dict[str, Any] = self._spec_tables(base, usual) | measure
        first = {k: v for k, v in self._tables["variant"][0].items() if k in DECLARED}
        self.parts = AgentParts(Options(**merge(self._tables["base"], first) | measure))
        self.parts.check()
        self._check_tools_fit()
        self._path = Path(self._tables["questions"])
        self._is_own_file = self._path.resolve() == (self.folder / files.QUESTIONS).resolve()
        self._is_own_file &= not (self.questions or self.baseline)
        self._rows = rows_in(self._path) if self._is_own_file else read_questions(self._path)
        if not self.baseline:  # Against a baseline, a tool that has gone fails the gate.
            left_out = self.parts.toolbox.left_out
            check_expected_tools(Spec(self._rows, [Variant(VARIANT, self.parts)]), left_out)
        make_folder(self.folder, None if self._is_own_file else self._path)

    @property
    def tools_to_write_for(self) -> list[Listing]:
        """The file is the user's, so rows are only ever added, for tools that have none."""
        expected = {tool for _, meta in self._rows for tool in label_of(meta).tools}
        listings = self.parts.setup.listings if self._is_own_file else []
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
        path = self.folder / files.SPEC
        spec_file.write_tables(path, self._tables, is_merged=True)
        return load_spec(path, Variant(VARIANT, self.parts))

    def _spec_tables(self, base: dict[str, Any], usual: Mapping[str, Any]) -> dict[str, Any]:
        """Return the folder's spec with today's flags in it. What was typed into it stays."""
        path = self.folder / files.SPEC
        saved = spec_file.read_tables(path) if path.exists() else {}
        flags = saved.get("from_flags", [])
        typed = {
            name: value
            for name, value in saved.get("base", {}).items()
            if name not in flags and value != _AS_A_HOST.get(name)
        }
        source = self.questions or self._baselines_questions()
        source = source or Path(saved.get("questions", self.folder / files.QUESTIONS))
        others = ("questions_from", "measure", "first_call")
        return {
            **{"audit": True, "both_orders": True},
            **{key: value for key, value in saved.items() if key not in others},
            **with_corrections(source, saved, self.folder),
            "from_flags": sorted(base),
            "base": {**usual, **typed, **base},
            "variant": saved.get("variant") or [{"name": VARIANT}],
        }

    @property
    def _near_misses(self) -> int:
        return 0 if self._rows else max(self.each, len(self.parts.setup.listings) * self.each // 12)

    def _append(self, rows: list[dict[str, Any]]) -> None:
        if rows:
            old = decode_utf8(read_bytes(self._path), self._path) if self._path.exists() else ""
            text = old + "\n" * (old[-1:] not in ("", "\n")) + json_lines(rows)
            Output(self._path, ANY_FILE).write(text, keep=False)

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
