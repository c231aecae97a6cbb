"""The Descriptions tab: an experiment's folder, kept scored while its spec and questions change."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from react_agent.agent.options import as_list
from react_agent.batch.journal import find_run, lock_journal, open_journal
from react_agent.core.run import Run
from react_agent.lab import folder as files
from react_agent.lab.baseline import changed_tools, first_run, with_todays_labels
from react_agent.lab.kept_prompts import with_kept_prompts
from react_agent.lab.labels import listed, row_id
from react_agent.lab.manifest import StoredVariant
from react_agent.lab.report.data import page_data
from react_agent.lab.report.page import overview, templates, write_report
from react_agent.lab.report.traces import trace_of
from react_agent.lab.running import plan_of, run_spec
from react_agent.lab.scoring.gates import Gate, read_gate
from react_agent.lab.scoring.results import Results, score_folder
from react_agent.lab.scoring.summary import summarise
from react_agent.lab.spec import Spec
from react_agent.lab.variants import Variant
from react_agent.models.protocol import estimate_tokens
from react_agent.serve.workbench.editable_spec import EditableSpec
from react_agent.serve.workbench.moves import moves, sentence_worth
from react_agent.serve.workbench.scheduling import most_wanted_first, seconds_for_a_variant
from react_agent.serve.workbench.worker import Task, Worker
from react_agent.support.errors import UsageError, unknown
from react_agent.support.text import clip


class Study:
    """One experiment's folder, with its results in memory."""

    def __init__(self, folder: Path, worker: Worker) -> None:
        self.folder = folder
        self._worker = worker
        self.editable = EditableSpec(folder)
        self.version = 0
        self._opened_as = self._stored_baseline()
        self._lock = threading.RLock()
        self._changing = threading.Lock()
        self._scoring: list[str] = []  # The variants that the running task is to finish.
        self.spec = self.editable.load(baseline_only=True)
        self._changed_tools = self._find_changed_tools()
        self._file_times = self._read_file_times()
        if self._changed_tools:  # Scoring them would replace the baseline.
            self._results = score_folder(folder, self.spec.scorer, unfinished="keep")
            self._gate = with_todays_labels(read_gate(folder), self._results, folder)
        else:
            self._load(self.editable.load())

    def notice(self) -> str | None:
        if self._changed_tools:
            again = "experiment run" if not self.spec.is_audit else "audit … --baseline"
            return (
                f"The tools have changed since this folder was scored: "
                f"{clip(', '.join(self._changed_tools), 200)}. Its scores and edits stay as they "
                f"were. To go on, make a new folder with `react-agent {again}`, and open that."
            )
        if self._read_file_times() != self._file_times:
            return "The tools' file has changed. This page still scores the tools as they were."
        return None

    def state(self, variant: str, key: str) -> dict[str, Any]:
        """Return what the tab shows while this description of this variant is being edited."""
        with self._lock:
            results = self._results
            gate = self._gate
            summary = summarise(results, gate)
            manifest = results.manifest
            edited = self._wordings.get(variant) or manifest.variants[0]
            moved = []
            worth = []
            for model, group in zip(summary.models, manifest.by_model(), strict=True):
                heading = model.model if manifest.models else ""
                own = (each for each in group[1:] if each.wording == edited.wording)
                moved += [(heading, moves(results, group, each, key)) for each in own]
                worth += [(heading, each) for each in sentence_worth(model, edited.wording, key)]
            tables = templates(__package__).get_template("moves.html")
            scored = sum(bool(run.score) for run in results.every_run())
            return page_data(results, summary, gate) | {
                "about": [variant, key],
                "overview": overview(results, summary, gate, edited.wording),
                "moves": tables.render(tables=moved),
                "worth": tables.render(tables=worth),
                "tokens": estimate_tokens(edited.descriptions.get(key, "")),
                "deleted": {row: text for row, (text, _) in self.editable.deleted.items()},
                "changed_tools": self._changed_tools,
                "unscored": scored < (manifest.runs or 0),
                "command": f"react-agent experiment run {self.editable.path} --out {self.folder}",
            }

    def trace(self, key: str) -> dict[str, Any]:
        run = find_run(self.folder / files.RUNS, key)
        if not run:
            raise UsageError("That run is no longer in the folder. Reload the page.")
        return trace_of(run)

    def changes(self, variant: str) -> dict[str, str]:
        """Return the descriptions in which a variant differs from the baseline."""
        found = self._wordings.get(variant)
        if not found:
            raise unknown("variant", variant, self._wordings)
        baseline = self._results.manifest.variants[0].descriptions
        return {key: text for key, text in found.descriptions.items() if text != baseline.get(key)}

    def save_edit(self, variant: str, key: str, text: str) -> str:
        """Save a variant with one more description changed, score it, and return its name."""
        with self._changing:
            descriptions = self.changes(variant) | {key: text}
            start = self._wordings[variant]
            if key not in start.descriptions:
                raise UsageError("That description is gone. Reload the page.")
            was_refused = self._was_refused(start)
            name = self._variant_with(start.options, start.descriptions | {key: text})
            if name:
                self._change(self.editable.save_as_it_is)
            else:
                self._change(lambda: self.editable.add_edit(variant, descriptions))
                name = list(self._wordings)[-1]
                if was_refused and key in self.changes(variant):
                    # This mends that edit, whose error would otherwise hold up every verdict.
                    self._change(
                        partial(self.editable.delete_variant, variant, keeps_its_texts=True)
                    )
            self._score([name] if was_refused else [name, variant], key)
            return name

    def weigh_sentences(self, variant: str, key: str) -> None:
        with self._changing:
            name = f"{key} in {variant}"
            texts = self.changes(variant)
            if not self._wordings[variant].descriptions.get(key, "").strip():
                raise UsageError("This description has no sentence to weigh.")
            self._change(lambda: self.editable.add_variant(variant, name, texts, ablate=key))
            wordings = [each.wording for each in self.spec.variants]
            ablations = [wording for wording in wordings if wording.startswith(f"{name}: ")]
            self._score([variant, *ablations], key)

    def delete_variant(self, variant: str) -> None:
        with self._changing:
            before = {name: each.fingerprint for name, each in self._wordings.items()}
            self._change(lambda: self.editable.delete_variant(variant))
            after = {name: each.fingerprint for name, each in self._wordings.items()}
            self._score([name for name in after if after[name] != before.get(name)])

    def change_question(
        self, row: str | None, question: str, expected: list[str], arguments: str
    ) -> None:
        """Correct a question. With no `row` it is added, and with no `question` it is deleted."""
        change = partial(self.editable.change_question, row, question, expected, arguments)
        self._change_questions(change)

    def restore_question(self, row: str) -> None:
        self._change_questions(lambda: self.editable.restore_question(row))

    def score_the_rest(self) -> None:
        with self._changing:
            self._change(self.editable.save_as_it_is)
            self._score([variant.wording for variant in self.spec.variants])

    @property
    def _wordings(self) -> dict[str, StoredVariant]:
        """The variants that can be edited. Their texts are the same on every model."""
        return {variant.wording: variant for variant in self._results.manifest.by_model()[0]}

    def _variant_with(self, options: object, descriptions: dict[str, str]) -> str:
        """Return the name of the variant that has just these, or "" if there is none."""
        for name, variant in self._wordings.items():
            if variant.options == options and variant.descriptions == descriptions:
                return name
        return ""

    def _was_refused(self, edit: StoredVariant) -> bool:
        """Tell whether a model has failed on an edit, and has scored none of its questions."""
        for variant in self._results.manifest.variants:
            runs = self._results.runs[variant.key]
            if variant.wording == edit.wording and runs and not self._results.scores(variant):
                return edit.tuned
        return False

    def _stored_baseline(self) -> str | None:
        return files.read_manifest(self.folder).variants[0].fingerprint

    def _change_questions(self, change: Callable[[], Spec]) -> None:
        with self._changing:
            variants = summarise(self._results, Gate()).variants
            self._change(change)
            self._score([variant.wording for variant in variants if variant.ranked])

    def _change(self, change: Callable[[], Spec]) -> None:
        if self._changed_tools:
            raise UsageError(str(self.notice()))
        own_baseline = self.spec.variants[0].agent.fingerprint
        if self._stored_baseline() not in (self._opened_as, own_baseline):
            raise UsageError(
                "This folder has been run again since the workbench opened it, so nothing was "
                "saved. Start the workbench again."
            )
        if not self._worker.task:  # Another workbench may be scoring, and then nothing is saved.
            with lock_journal(self.folder / files.RUNS):
                pass
        spec = change()
        scoring = self._scoring
        self._worker.stop()
        self._worker.wait()
        self._scoring = scoring
        self._opened_as = self._stored_baseline()
        self._load(spec)

    def _score(self, variants: Sequence[str], key: str = "") -> None:
        """Score these variants, and then go on with those that were being scored."""
        spec = self.spec
        names = list(dict.fromkeys([*variants, *self._scoring, spec.variants[0].wording]))
        arrange = partial(most_wanted_first, names=names, key=key)

        def work(task: Task) -> None:
            try:
                run_spec(
                    spec,
                    self.folder,
                    task.pace.update,
                    arrange=arrange,
                    on_run=partial(self._add_run, task),
                    cancellation=task.cancellation,
                )
            finally:
                if self._scoring is names:
                    self._scoring = []
            if files.read_manifest(self.folder).finished:
                with self._lock:
                    write_report(self.folder, self._results, read_gate(self.folder))

        self._scoring = names
        seconds = seconds_for_a_variant(spec, self._results) * max(len(variants) - 1, 1)
        self._worker.begin("Reading the tools", work, seconds or None)

    def _add_run(self, task: Task, variant: Variant, run: Run) -> None:
        task.label = "Weighing sentences" if variant.ablated else f"Scoring {variant.wording}"
        with self._lock:
            self._results.add(variant.key, run, run.meta)
            self.version += 1
        if run.outage and not run.steps:
            raise UsageError(f"{run.outage_cause} Fix that, and choose Score the rest.")

    def _load(self, spec: Spec) -> None:
        spec = with_kept_prompts(spec, self.folder)
        results = Results(files.manifest_of(spec, self.folder), spec.scorer, doubtful=spec.doubtful)
        results.manifest.date = files.read_manifest(self.folder).date
        results.rows = {row_id(*row): listed(*row) for row in spec.questions}
        results.metas = {row_id(*row): row.meta for row in spec.questions}
        with open_journal(self.folder / files.RUNS, is_ours=True, shares_texts=True) as journal:
            for variant, jobs in plan_of(spec):
                for job in jobs:
                    if job.key in journal.entries:
                        run = replace(journal.read(job.key), meta=job.meta)
                        results.add(variant.key, run, job.meta)
        gate = with_todays_labels(read_gate(self.folder), results, self.folder)
        with self._lock:
            self.spec = spec
            self._results = results
            self._gate = gate
            self.version += 1

    def _find_changed_tools(self) -> list[str]:
        run = first_run(self.folder)
        if not run:
            return []
        agent = with_kept_prompts(self.spec, self.folder).variants[0].agent
        new = agent.setup.names.keys() - {tool["key"] for tool in run.settings["tools"]}
        return [*changed_tools(run, agent), *sorted(new)]

    def _read_file_times(self) -> list[int]:
        tools = as_list(self.spec.variants[0].agent.options.tools or [])
        paths = [Path(str(each)) for each in tools]
        paths += [Path(str(each).rpartition(":")[0]) for each in tools]
        return [path.stat().st_mtime_ns for path in paths if path.is_file()]
