"""An experiment's runs, each with its score."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from react_agent.batch.journal import read_runs
from react_agent.batch.questions import read_questions
from react_agent.core.run import Run
from react_agent.lab import folder as files
from react_agent.lab.scoring.labels import Label, label_of, row_id
from react_agent.lab.scoring.score import Score, score
from react_agent.lab.spec import Scorer, load_scorer
from react_agent.support.errors import UsageError
from react_agent.support.files import read_bytes
from react_agent.support.text import clip


class ScoredRun(NamedTuple):
    key: str
    repeat: int
    score: Score | None  # This is None after an outage.
    outage_cause: str | None


RunsByRow = dict[str, list[ScoredRun]]


@dataclass
class Results:
    manifest: dict[str, Any]
    scorer: Scorer | None = None
    approvals: dict[str, bool] = field(default_factory=dict)  # The scorer's verdicts, by run.
    rows: dict[str, tuple[str, Label]] = field(default_factory=dict)  # Each question and label.
    measure_names: dict[str, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.by_variant: dict[str, RunsByRow] = {
            variant["name"]: defaultdict(list) for variant in self.manifest["variants"]
        }

    def add(self, run: Run, meta: Mapping[str, Any]) -> None:
        """Score a run by the label in `meta`. It replaces an earlier run with its key."""
        row, label, key = row_id(run.question, meta), label_of(meta), str(run.key)
        self.rows[row] = run.question, label
        if self.scorer and not run.outage:
            self.approvals[key] = approves(self.scorer, run, meta)
        scored = score(run, label, approved=self.approvals.get(key, True))
        self.measure_names.update(dict.fromkeys(scored.measures))
        runs = self.by_variant[run.meta["variant"]][row]
        runs[:] = [other for other in runs if other.key != key]
        cause = run.outage_cause
        runs.append(ScoredRun(key, run.meta["repeat"], None if run.outage else scored, cause))

    def scores(
        self, variant: str, of: Callable[[Score], float] = lambda score: score.value
    ) -> dict[str, float]:
        """Return the mean score of each row that has a run without an outage."""
        values = {
            row: [of(run.score) for run in runs if run.score]
            for row, runs in self.by_variant[variant].items()
        }
        return {row: fmean(scored) for row, scored in values.items() if scored}

    def rows_by_tool(self) -> dict[str, list[str]]:
        """Group the rows by each tool that they expect, or none."""
        groups = defaultdict(list)
        for row, (_, label) in self.rows.items():
            for tool in label.tools:
                groups[tool].append(row)
        return groups


def score_folder(folder: Path, scorer: Scorer | None = None) -> Results:
    """Score the stored runs. Labels and the scorer come from their files, so corrections count."""
    manifest = files.read_manifest(folder)
    if not manifest["finished"]:
        raise UsageError(f"The experiment in {folder} is unfinished. Run it again to resume it.")
    path, reference = folder / (manifest["questions"] or ""), manifest.get("scorer") or ""
    current = {row_id(*row): row.meta for row in read_questions(path)} if path.is_file() else {}
    if not scorer and Path(reference.rpartition(":")[0]).is_file():
        scorer = load_scorer(reference)
    kept = folder / files.APPROVALS
    results = Results(manifest, scorer, json.loads(read_bytes(kept)) if kept.exists() else {})
    for run in read_runs(folder / files.RUNS):
        results.add(run, current.get(row_id(run.question, run.meta), run.meta))
    _check_whole(results, folder)
    return results


def approves(scorer: Scorer, run: Run, meta: Mapping[str, Any]) -> bool:
    try:
        return bool(scorer(run, {"question": run.question, **meta}))
    except Exception as error:
        raise UsageError(
            f"The scorer raised {type(error).__name__}: {error}, on {clip(run.question, 60)!r}. "
            "The runs are kept, so fix it and run again."
        ) from error


def _check_whole(results: Results, folder: Path) -> None:
    """Refuse a folder that has lost runs, since the rest could pass a gate."""
    found = sum(len(runs) for rows in results.by_variant.values() for runs in rows.values())
    with (folder / files.RUNS).open("rb") as file:
        lines = sum(1 for line in file if line.strip())
    full_grid = len(results.rows) * len(results.by_variant) * results.manifest["repeats"]
    if (expected := max(results.manifest.get("runs", full_grid), lines, 1)) > found:
        raise UsageError(
            f"{folder / files.RUNS} is damaged: only {found} of {expected} runs can be read. "
            "Run the experiment again, which redoes the others."
        )
