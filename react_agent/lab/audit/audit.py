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
_SECONDS_TO_WRITE = 4.5
_SECONDS_TO_SCORE = 1.5


@dataclass
class Audit:
    """An audit to run. Making one checks all that could refuse it, before the folder is touched."""

    given: Mapping[str, Any]  # The agent's options, as the user gave them.
    folder: Path
    questions: Path | None = None
    baseline: Path | None = None
    each: int = 4
    writer: str | None = None
    fresh: bool = False

    def __post_init__(self) -> None:
        check_folder(self.folder)
        saved_tables = self._read_saved_tables()
        env_vars = EnvVars.load(self.given.get("env_file"))
        given_models = self.given.get("model") or [None]
        self.models = [model_name(name, env_vars) for name in given_models]
        self._tables = self._spec_tables(saved_tables)
        agents = self._load_agents()
        self.agent = agents[0]

        self._path = Path(self._tables["questions"])
        is_in_folder = self._path.resolve() == (self.folder / files.QUESTIONS).resolve()
        self._may_add_rows = is_in_folder and not (self.questions or self.baseline)
        self._rows = rows_in(self._path) if self._may_add_rows else read_questions(self._path)

        for agent in agents:
            agent.check()
        self._fits = all(self._tools_fit(agent) for agent in agents)
        wording = self._tables["variant"][0].get("name", VARIANT)
        self._variants = [Variant(wording, agent) for agent in agents]
        self._tables["variant"] = self._without_applied_edits(self._tables["variant"])

        self.saved = None
        if self.baseline:  # Against a baseline, a tool that has gone fails the gate.
            self.saved = load_baseline(self.baseline, self._variants, self.folder)
        else:
            check_expected_tools(Spec(self._rows, self._variants), self.agent.toolbox.left_out)
        has_same_questions = saved_tables.get("questions") == str(self._path.resolve())
        is_a_gate = self.baseline and has_same_questions
        if not (self.fresh or is_a_gate):
            self._check_it_is_the_same_audit()
        source = None if self._may_add_rows else self._path
        files.make_folder(self.folder, source)

    @property
    def tools_to_write_for(self) -> list[Listing]:
        """The tools that have no question. The file is the user's, so rows are only ever added."""
        expected: set[str] = set()
        for _, meta in self._rows:
            expected.update(label_of(meta).tools)
        if not self._may_add_rows:
            return []
        listings = self.agent.setup.listings
        return [each for each in listings if expected.isdisjoint([each.name, each.tool.key])]

    def time_needed(self) -> str:
        """Say how much work the audit is, in model calls or in minutes."""
        to_write = len(self.tools_to_write_for) * self.each + self._near_misses
        total = to_write + len(self._rows)
        listings = self.agent.setup.listings
        if not self._fits:
            return f"{len(listings)} tools do not fit its context, so it is not asked."
        plan = f"{len(listings)} tools, {total} questions ({to_write} to write), in both orders"
        if not self.agent.capabilities.probabilities:
            calls = 2 * total * len(self.models)
            return f"{plan}: {calls} calls to score them."
        tool_list = self.agent.setup.prompts.tool_list(listings)
        seconds_to_read = estimate_tokens(tool_list) / TOKENS_READ_A_SECOND
        seconds_an_order = seconds_to_read + total * _SECONDS_TO_SCORE
        seconds = to_write * _SECONDS_TO_WRITE + 2 * seconds_an_order
        minutes = counted(math.ceil(seconds / 60), "minute")
        return f"{plan}: about {minutes} on two cores, less what is stored."

    def write_questions(self, progress: Progress) -> None:
        """Have a model write questions for the tools that have none, and add them to the file."""
        tools = self.tools_to_write_for
        if not tools:
            return
        options = {}
        if self.writer:
            options = {"model": self.writer, "measure": None, "guide": None}
        written = [(text, str(label_of(meta))) for text, meta in self._rows]
        writer = QuestionWriter(self.agent.changed(**options), self.agent.setup.listings, written)
        progress(0, len(tools))
        if self._near_misses:
            self._append(writer.for_no_tool(self._near_misses))
        for done, listing in enumerate(tools, 1):
            rows = writer.for_tool(listing, self.each)
            self._append(rows)
            if len(rows) < self.each:
                few = counted(len(rows), "usable question")
                warn(f"The model wrote only {few} for {listing.name}. Add to {self._path}.")
            progress(done, len(tools))
        if not self._path.exists():
            raise UsageError("The model wrote no usable question. Use --writer or --questions.")

    def score(self, progress: Progress) -> Spec:
        """Write the folder's spec, and run it if the tools fit the model's context."""
        path = self.folder / files.SPEC
        spec_file.write_tables(path, self._tables, is_merged=True)
        spec = load_spec(path, self._variants)
        if self._fits:
            run_spec(spec, self.folder, progress, fresh=self.fresh)
        else:
            manifest = files.manifest_of(spec, self.folder)
            manifest.runs = 0
            manifest.finished = True
            files.write_manifest(self.folder, manifest)
        return spec

    def _read_saved_tables(self) -> dict[str, Any]:
        """Read the folder's spec, if it has one. Refuse a folder that is not an audit's."""
        path = self.folder / files.SPEC
        is_begun = (self.folder / files.MANIFEST).exists()
        is_other_experiment = is_begun and not files.read_manifest(self.folder).is_audit
        if is_other_experiment or not spec_file.is_ours(path):
            raise UsageError(f"{self.folder} holds another experiment. Choose another --out.")
        return spec_file.read_tables(path) if path.exists() else {}

    def _spec_tables(self, saved: dict[str, Any]) -> dict[str, Any]:
        """Return the folder's spec with today's flags in it. What was typed into it stays."""
        flags = dict(self.given)
        flags["model"] = self.models if len(self.models) > 1 else self.models[0]
        flags["every_operation"] = True
        old_flags = saved.get("from_flags", ())
        old_base = saved.get("base", {})
        typed = {key: value for key, value in old_base.items() if key not in old_flags}
        source = self.questions or self._baselines_questions()
        if not source:
            source = Path(saved.get("questions", self.folder / files.QUESTIONS))
        replaced = ("questions_from", "measure", "first_call")
        kept = {key: value for key, value in saved.items() if key not in replaced}
        return {
            "audit": True,
            "both_orders": True,
            **kept,
            "questions": source,
            "from_flags": sorted(flags),
            "base": typed | flags,
            "variant": saved.get("variant") or [{"name": VARIANT}],
        }

    def _load_agents(self) -> list[LoadedAgent]:
        """Load the first variant on each model."""
        variant = self._tables["variant"][0]
        own = {key: value for key, value in variant.items() if key in DECLARED}
        shared = merge(self._tables["base"], own)
        agents = []
        for model in self.models:
            options = for_an_audit(shared | {"model": model})
            agents.append(LoadedAgent(Options(**options)))
        return agents

    def _without_applied_edits(self, variants: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Drop each edit whose texts the tools now have, since it is the same as the baseline."""
        edits = [each for each in variants if each.get("tuned") and "ablate" not in each]
        for edit in edits:
            texts = edit.get("descriptions", {})
            if texts.items() <= self.agent.descriptions.items():
                warn(f"The edit {edit['name']} is applied: the tools now have its text.")
                variants = spec_file.without_edit(variants, edit["name"])
        return variants

    @property
    def _near_misses(self) -> int:
        """The number of questions to write that no tool fits. Only a new file gets them."""
        if self._rows:
            return 0
        for_tools = len(self.agent.setup.listings) * self.each
        return max(self.each, for_tools // 12)

    def _append(self, rows: list[dict[str, Any]]) -> None:
        if not rows:
            return
        text = ""
        if self._path.exists():
            text = decode_utf8(read_bytes(self._path), self._path)
        if text and not text.endswith("\n"):
            text += "\n"
        text += json_lines(rows)
        Output(self._path, ANY_FILE).write(text, keep=False)

    def _baselines_questions(self) -> Path | None:
        if not self.baseline:
            return None
        spec = self.baseline / files.SPEC
        if not spec.exists():
            raise UsageError(f"{self.baseline} is not an audit's folder: it has no {files.SPEC}.")
        return Path(spec_file.read_tables(spec)["questions"])

    def _check_it_is_the_same_audit(self) -> None:
        """Refuse to replace scores that were measured on another model, or with other tools."""
        run = first_run(self.folder)
        if not run:
            return
        if run.model not in self.models:
            raise UsageError(
                f"{self.folder} holds the scores of {run.model}. Give that as --model too, choose "
                "another --out, or add --fresh to replace them."
            )
        if changed := changed_tools(run, self.agent):
            names = clip(", ".join(changed), 200)
            raise UsageError(
                f"{self.folder} is the baseline of other tools: {names} "
                f"changed. Compare with it (--baseline {self.folder} --out NEW), or add --fresh "
                "to replace its scores."
            )

    def _tools_fit(self, agent: LoadedAgent) -> bool:
        """Tell whether the model can read all the tools. With questions, it need not."""
        window = agent.setup.context_window or agent.capabilities.context_window
        if not window:
            window = agent.prepare().context_window
        unlimited = replace(agent.setup, context_window=None)
        prompt = first_prompt(agent, "?", unlimited)
        needed = estimate_tokens(prompt, at_most=True) + _ROOM_FOR_A_QUESTION
        if not window or needed <= window:
            return True
        if self._may_add_rows or first_run(self.folder):
            count = len(agent.setup.listings)
            raise UsageError(
                f"These {count} tools take up to {needed:,} tokens, and the "
                f"context of {agent.model_name} is {window:,}. Audit a part of them with --only, "
                "or give --questions and a new --out to learn whether a search finds them."
            )
        return False
