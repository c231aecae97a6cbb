"""The Descriptions tab: an experiment's folder, kept scored while its spec and questions change."""

import threading
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from react_agent.batch.jobs import Job
from react_agent.batch.journal import find_run, open_journal
from react_agent.core.run import NO_TOOL, Run
from react_agent.lab import folder as files
from react_agent.lab.report.data import page_data, trace_of
from react_agent.lab.report.page import overview_values, templates, write_report
from react_agent.lab.running import Plan, open_plan, run_spec, with_saved_defaults
from react_agent.lab.scoring.across_models import full_summary
from react_agent.lab.scoring.labels import label_of, row_id
from react_agent.lab.scoring.results import Results
from react_agent.lab.spec import Spec
from react_agent.models.loading import TOKENS_READ_A_SECOND
from react_agent.models.protocol import estimate_tokens
from react_agent.prompting.prompt_set import tool_of
from react_agent.serve.workbench.editable_spec import EditableSpec
from react_agent.serve.workbench.worker import Task, Worker
from react_agent.support.errors import UsageError, unknown


class Study:
    def __init__(self, folder: Path, worker: Worker) -> None:
        self.folder, self._worker = folder, worker
        self.editable = EditableSpec(folder)
        self.version = 0
        self._lock = threading.RLock()
        self._changing = threading.Lock()
        self._load(self.editable.load())

    def state(self) -> dict[str, Any]:
        with self._lock:
            summary = full_summary(self._results)
            overview = templates().get_template("overview.html")
            return page_data(self._results, summary) | {
                "overview": overview.render(overview_values(summary, self._results)),
                "sentences": summary["sentences"],
                "unscored": sum(v["runs"] - v["outages"] for v in summary["variants"])
                < self._results.manifest["runs"],
                "command": f"react-agent experiment run {self.editable.path} --out {self.folder}",
            }

    def trace(self, key: str) -> dict[str, Any]:
        if not (run := find_run(self.folder / files.RUNS, key)):
            raise UsageError("That run is no longer in the folder. Reload the page.")
        return trace_of(run)

    def changes(self, variant: str) -> dict[str, str]:
        """Return the descriptions in which a variant differs from the baseline."""
        described = {
            each["name"]: each["descriptions"] for each in self._results.manifest["variants"]
        }
        if variant not in described:
            raise unknown("variant", variant, described)
        baseline = next(iter(described.values()))
        return {key: text for key, text in described[variant].items() if text != baseline.get(key)}

    def save_edit(self, variant: str, key: str, text: str) -> str:
        """Save a variant with one more description changed, score it, and return its name."""
        descriptions = self.changes(variant) | {key: text}
        taken = {table.get("name") for table in self.editable.tables["variant"]}
        name = next(name for number in count(1) if (name := f"edit {number}") not in taken)
        self._change(lambda: self.editable.add_variant(variant, name, descriptions=descriptions))
        self.score([name], key)
        return name

    def weigh_sentences(self, variant: str, key: str) -> None:
        name, descriptions = f"{key} in {variant}", self.changes(variant)
        self._change(
            lambda: self.editable.add_variant(variant, name, descriptions=descriptions, ablate=key)
        )
        self.score(
            [variant, *(v.name for v in self.spec.variants if v.name.startswith(f"{name}: "))], key
        )

    def change_question(
        self, index: int | None, old: str | None, question: str, expected: list[str]
    ) -> None:
        """Correct a question. With no `index` it is added, and with no `question` it is deleted."""
        rows = list(self._results.rows)
        if index is not None and not (
            0 <= index < len(rows) and self._results.rows[rows[index]][0] == old
        ):
            raise UsageError("That question has changed in another tab. Look at the list again.")
        row = None if index is None else rows[index]
        self._change(lambda: self.editable.change_question(row, question, expected))
        is_begun = [name for name, rows in self._results.by_variant.items() if rows]
        self.score(is_begun, question=question.strip())

    def score(
        self, variants: Collection[str] = (), key: str = "", question: str | None = None
    ) -> None:
        """Make the missing runs of these variants, or of all. Those about `key` come first."""
        spec, baseline = self.spec, self.spec.variants[0]
        tool = tool_of(key, baseline.parts.setup.names)
        concerned = {tool, baseline.parts.setup.names.get(tool)}

        def is_concerned(job: Job) -> bool:
            return bool(concerned & set(label_of(job.meta).tools or [NO_TOOL]))

        def arrange(plan: Plan) -> Plan:
            first: Plan = []
            later: Plan = []
            for variant, jobs in plan:
                if not variants or variant.name in (baseline.name, *variants):
                    wanted = [job for job in jobs if question in (None, job.question)]
                    first.append((variant, [job for job in wanted if is_concerned(job)]))
                    later.append((variant, [job for job in wanted if not is_concerned(job)]))
            return first + later

        def work(task: Task) -> None:
            def on_run(run: Run) -> None:
                task.label = f"Scoring {run.meta['variant']}"
                with self._lock:
                    self._results.add(run, run.meta)
                    self.version += 1
                if run.outage and not run.steps:
                    raise UsageError(f"{run.outage_cause} Fix that, and choose Score the rest.")

            run_spec(
                spec,
                self.folder,
                task.pace.update,
                arrange=arrange,
                on_run=on_run,
                cancellation=task.cancellation,
            )
            if files.read_manifest(self.folder)["finished"]:
                with self._lock:
                    write_report(self.folder, self._results)

        with self._changing:
            self.editable.write()  # The manifest will name this file as its spec.
            self._worker.begin("Reading the tools", work, self._seconds_for(variants))

    def _seconds_for(self, variants: Collection[str]) -> float | None:
        """Estimate a task's time from the baseline's runs, until it has a pace of its own."""
        baseline = self.spec.variants[0]
        parts, runs = baseline.parts, self._results.by_variant[baseline.name]
        seconds = [
            run.score.measures["seconds"] or 0 for row in runs.values() for run in row if run.score
        ]
        tokens = estimate_tokens(parts.setup.prompts.tool_list(parts.setup.listings))
        reading = tokens / TOKENS_READ_A_SECOND if parts.capabilities.prefix_cache else 0
        each = sum(seconds) / parts.concurrency(self.spec.concurrency) + reading
        return each * max(len(variants), 1) or None

    def _change(self, change: Callable[[], Spec]) -> None:
        with self._changing:
            spec = change()
            self._worker.stop()
            self._worker.wait()
            self._load(spec)

    def _load(self, spec: Spec) -> None:
        spec = with_saved_defaults(spec, self.folder)
        stored = files.read_manifest(self.folder)
        results = Results(
            files.manifest_of(spec, self.folder) | {"date": stored["date"]}, spec.scorer
        )
        results.doubtful = spec.doubtful
        results.rows = {row_id(*row): (row.text, label_of(row.meta)) for row in spec.questions}
        with open_journal(self.folder / files.RUNS, is_ours=True, shares_texts=True) as journal:
            for _, jobs in open_plan(spec, journal):
                for job in (job for job in jobs if job.key in journal.entries):
                    results.add(replace(journal.read(job.key), meta=job.meta), job.meta)
        with self._lock:
            self.spec, self._results = spec, results
            self.version += 1
