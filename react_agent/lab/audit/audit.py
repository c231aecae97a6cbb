"""An audit: write questions for the tools, and score them as an ordinary experiment."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from react_agent.agent.asking import first_prompt
from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.options import DECLARED, Options
from react_agent.batch.questions import read_questions
from react_agent.files.output import ANY_FILE, Output
from react_agent.files.reading import decode_utf8, read_bytes
from react_agent.lab import folder as files
from react_agent.lab import spec_file
from react_agent.lab.audit.writer import QuestionWriter
from react_agent.lab.baseline import changed_tools, first_run, load_baseline
from react_agent.lab.labels import label_of
from react_agent.lab.question_files import rows_in
from react_agent.lab.running import check_folder, run_spec
from react_agent.lab.spec import Spec, check_expected_tools, for_an_audit, load_spec
from react_agent.lab.variants import Variant
from react_agent.models.loading import TOKENS_READ_A_SECOND, model_name
from react_agent.models.protocol import estimate_tokens
from react_agent.prompting.listing import Listing
from react_agent.prompting.prompt_set import merge
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import UsageError, warn
from react_agent.support.progress import Progress
from react_agent.support.text import clip, counted, json_lines

VARIANT = "as-is"
_ROOM_FOR_A_QUESTION = 300  # In tokens.
# The embedded model takes about these times on two cores.
_SECONDS_TO_WRITE, _SECONDS_TO_SCORE = 4.5, 1.5


@dataclass
class Audit:
    """Making one checks everything that could refuse it, before the folder is touched."""

    given: Mapping[str, Any]  # These are the agent's options, as the user gave them.
    folder: Path
    questions: Path | None = None
    baseline: Path | None = None
    each: int = 4
    writer: str | None = None
    fresh: bool = False

    def __post_init__(self) -> None:
        check_folder(self.folder)
        path = self.folder / files.SPEC
        is_begun = (self.folder / files.MANIFEST).exists()
        is_other_experiment = is_begun and not files.read_manifest(self.folder).is_audit
        if is_other_experiment or not spec_file.is_ours(path):
            raise UsageError(f"{self.folder} holds another experiment. Choose another --out.")
        saved = spec_file.read_tables(path) if path.exists() else {}
        env_vars = EnvVars.load(self.given.get("env_file"))
        self.models = [model_name(name, env_vars) for name in self.given.get("model") or [None]]
        self._tables = self._spec_tables(saved)
        first = {key: value for key, value in self._tables["variant"][0].items() if key in DECLARED}
        options = merge(self._tables["base"], first)
        every = [LoadedAgent(Options(**for_an_audit(options | {"model": m}))) for m in self.models]
        self.agent, self._path = every[0], Path(self._tables["questions"])
        is_in_folder = self._path.resolve() == (self.folder / files.QUESTIONS).resolve()
        self._may_add_rows = is_in_folder and not (self.questions or self.baseline)
        self._rows = rows_in(self._path) if self._may_add_rows else read_questions(self._path)
        for agent in every:
            agent.check()
        self._fits = all(self._tools_fit(agent) for agent in every)
        wording = self._tables["variant"][0].get("name", VARIANT)
        self._variants = [Variant(wording, agent) for agent in every]
        self._tables["variant"] = self._without_applied_edits(self._tables["variant"])
        self.saved = None
        if self.baseline:  # Against a baseline, a tool that has gone fails the gate.
            self.saved = load_baseline(self.baseline, self._variants, self.folder)
        else:
            check_expected_tools(Spec(self._rows, self._variants), self.agent.toolbox.left_out)
        is_a_gate = self.baseline and saved.get("questions") == str(self._path.resolve())
        if not (self.fresh or is_a_gate):
            self._check_it_is_the_same_audit()
        files.make_folder(self.folder, None if self._may_add_rows else self._path)

    @property
    def tools_to_write_for(self) -> list[Listing]:
        """The file is the user's, so rows are only ever added, for tools that have none."""
        expected = {tool for _, meta in self._rows for tool in label_of(meta).tools}
        listings = self.agent.setup.listings if self._may_add_rows else []
        return [each for each in listings if not {each.name, each.tool.key} & expected]

    def time_needed(self) -> str:
        to_write = len(self.tools_to_write_for) * self.each + self._near_misses
        total, listings = to_write + len(self._rows), self.agent.setup.listings
        plan = f"{len(listings)} tools, {total} questions ({to_write} to write), in both orders"
        if not self._fits:
            return f"{len(listings)} tools do not fit its context, so it is not asked."
        if not self.agent.capabilities.probabilities:
            return f"{plan}: {2 * total * len(self.models)} calls to score them."
        tokens = estimate_tokens(self.agent.setup.prompts.tool_list(listings))
        reading = tokens / TOKENS_READ_A_SECOND
        seconds = to_write * _SECONDS_TO_WRITE + 2 * (reading + total * _SECONDS_TO_SCORE)
        minutes = counted(math.ceil(seconds / 60), "minute")
        return f"{plan}: about {minutes} on two cores, less what is stored."

    def write_questions(self, progress: Progress) -> None:
        if not (tools := self.tools_to_write_for):
            return
        options = {"model": self.writer, "measure": None, "guide": None} if self.writer else {}
        written = [(text, str(label_of(meta))) for text, meta in self._rows]
        writer = QuestionWriter(self.agent.changed(**options), self.agent.setup.listings, written)
        progress(0, len(tools))
        if self._near_misses:
            self._append(writer.for_no_tool(self._near_misses))
        for done, listing in enumerate(tools, 1):
            self._append(rows := writer.for_tool(listing, self.each))
            if len(rows) < self.each:
                few = counted(len(rows), "usable question")
                warn(f"The model wrote only {few} for {listing.name}. Add to {self._path}.")
            progress(done, len(tools))
        if not self._path.exists():
            raise UsageError("The model wrote no usable question. Use --writer or --questions.")

    def score(self, progress: Progress) -> Spec:
        path = self.folder / files.SPEC
        spec_file.write_tables(path, self._tables, is_merged=True)
        spec = load_spec(path, self._variants)
        if self._fits:
            run_spec(spec, self.folder, progress, fresh=self.fresh)
        else:
            manifest = files.manifest_of(spec, self.folder)
            manifest.runs, manifest.finished = 0, True
            files.write_manifest(self.folder, manifest)
        return spec

    def _spec_tables(self, saved: dict[str, Any]) -> dict[str, Any]:
        """Return the folder's spec with today's flags in it. What was typed into it stays."""
        flags = dict(self.given)
        flags["model"] = self.models if self.models[1:] else self.models[0]
        flags["every_operation"] = True
        old_flags = saved.get("from_flags", ())
        typed = {key: value for key, value in saved.get("base", {}).items() if key not in old_flags}
        source = self.questions or self._baselines_questions()
        source = source or Path(saved.get("questions", self.folder / files.QUESTIONS))
        replaced = ("questions_from", "measure", "first_call")
        return {
            **{"audit": True, "both_orders": True},
            **{key: value for key, value in saved.items() if key not in replaced},
            "questions": source,
            "from_flags": sorted(flags),
            "base": typed | flags,
            "variant": saved.get("variant") or [{"name": VARIANT}],
        }

    def _without_applied_edits(self, variants: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Drop each edit whose texts the tools now have, since it is the same as the baseline."""
        for edit in [each for each in variants if each.get("tuned") and "ablate" not in each]:
            if edit.get("descriptions", {}).items() <= self.agent.descriptions.items():
                warn(f"The edit {edit['name']} is applied: the tools now have its text.")
                variants = spec_file.without_edit(variants, edit["name"])
        return variants

    @property
    def _near_misses(self) -> int:
        return 0 if self._rows else max(self.each, len(self.agent.setup.listings) * self.each // 12)

    def _append(self, rows: list[dict[str, Any]]) -> None:
        if rows:
            old = decode_utf8(read_bytes(self._path), self._path) if self._path.exists() else ""
            text = old + "\n" * (old[-1:] not in ("", "\n")) + json_lines(rows)
            Output(self._path, ANY_FILE).write(text, keep=False)

    def _baselines_questions(self) -> Path | None:
        if not self.baseline:
            return None
        spec = self.baseline / files.SPEC
        if not spec.exists():
            raise UsageError(f"{self.baseline} is not an audit's folder: it has no {files.SPEC}.")
        return Path(spec_file.read_tables(spec)["questions"])

    def _check_it_is_the_same_audit(self) -> None:
        if not (run := first_run(self.folder)):
            return
        if run.model not in self.models:
            raise UsageError(
                f"{self.folder} holds the scores of {run.model}. Give that as --model too, choose "
                "another --out, or add --fresh to replace them."
            )
        if changed := changed_tools(run, self.agent):
            raise UsageError(
                f"{self.folder} is the baseline of other tools: {clip(', '.join(changed), 200)} "
                f"changed. Compare with it (--baseline {self.folder} --out NEW), or add --fresh "
                "to replace its scores."
            )

    def _tools_fit(self, agent: LoadedAgent) -> bool:
        """Tell whether the model can read all the tools. With questions, it need not."""
        window = agent.setup.context_window or agent.capabilities.context_window
        window = window or agent.prepare().context_window
        prompt = first_prompt(agent, "?", replace(agent.setup, context_window=None))
        needed = estimate_tokens(prompt, at_most=True) + _ROOM_FOR_A_QUESTION
        if window and needed > window and (self._may_add_rows or first_run(self.folder)):
            raise UsageError(
                f"These {len(agent.setup.listings)} tools take up to {needed:,} tokens, and the "
                f"context of {agent.model_name} is {window:,}. Audit a part of them with --only, "
                "or give --questions and a new --out to learn whether a search finds them."
            )
        return not window or needed <= window
