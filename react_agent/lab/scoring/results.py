"""An experiment's runs, each with its score."""

import numbers
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, NamedTuple

from react_agent.batch.journal import read_runs
from react_agent.batch.questions import Question, read_questions
from react_agent.core.run import Run
from react_agent.files.reading import read_json
from react_agent.lab import folder as files
from react_agent.lab import labels
from react_agent.lab.labels import ListedQuestion, is_doubtful, label_of, listed, row_id
from react_agent.lab.manifest import Manifest, StoredVariant, VariantKey
from react_agent.lab.scoring.score import Score, score
from react_agent.lab.spec import Scorer, load_scorer
from react_agent.support.errors import UsageError, warn
from react_agent.support.event_loops import call_back
from react_agent.support.text import clip


class ScoredRun(NamedTuple):
    key: str
    repeat: int
    score: Score | None  # None after an outage.
    outage_cause: str | None


Unfinished = Literal["refuse", "keep"]
RunsByRow = dict[str, list[ScoredRun]]


@dataclass
class Results:
    """The scored runs of an experiment, by model and wording, and then by question."""

    manifest: Manifest
    scorer: Scorer | None = None
    approvals: dict[str, float] = field(default_factory=dict)  # The scorer's verdicts, by run.
    rows: dict[str, ListedQuestion] = field(default_factory=dict)
    metas: dict[str, Mapping[str, Any]] = field(default_factory=dict)  # Each row's labels.
    dropped: dict[str, ListedQuestion] = field(default_factory=dict)  # Run, but since deleted.
    doubtful: list[ListedQuestion] = field(default_factory=list)
    measures: dict[str, None] = field(default_factory=dict)  # Their names, in order.
    runs: dict[VariantKey, RunsByRow] = field(default_factory=lambda: defaultdict(dict))

    def add(self, variant: VariantKey, run: Run, meta: Mapping[str, Any]) -> None:
        """Score a run by the label in `meta`. It replaces an earlier run with its key."""
        row = listed(run.question, meta)
        key = str(run.key)
        self.rows[row.id] = row
        self.metas[row.id] = meta
        if self.scorer and not run.outage:
            self.approvals[key] = approves(self.scorer, run, meta)
        scored = score(run, label_of(meta), approved=self.approvals.get(key, 1))
        self.measures.update(dict.fromkeys(scored.measures))

        runs_by_row = self.runs[variant]
        earlier = runs_by_row.get(row.id, ())
        others = [other for other in earlier if other.key != key]
        kept_score = None if run.outage else scored
        new = ScoredRun(
            key=key, repeat=run.meta["repeat"], score=kept_score, outage_cause=run.outage_cause
        )
        runs_by_row[row.id] = [*others, new]

    def scores(
        self, variant: StoredVariant, of: Callable[[Score], float] = lambda score: score.value
    ) -> dict[str, float]:
        """Return the mean score of each row that has a run without an outage."""
        means = {}
        for row, runs in self.runs[variant.key].items():
            values = [of(run.score) for run in runs if run.score]
            if values:
                means[row] = fmean(values)
        return means

    def measured(self, variant: StoredVariant, measure: str) -> dict[str, float]:
        """Return the mean of a measure for each row to which it applies."""
        means = {}
        for row, runs in self.runs[variant.key].items():
            values = (run.score.measures.get(measure) for run in runs if run.score)
            known = [value for value in values if value is not None]
            if known:
                means[row] = fmean(known)
        return means

    def drop(self, row: str) -> None:
        self.dropped[row] = self.rows.pop(row)
        for by_row in self.runs.values():
            by_row.pop(row, None)

    def every_run(self) -> Iterator[ScoredRun]:
        for runs_by_row in self.runs.values():
            for runs in runs_by_row.values():
                yield from runs

    def runs_of(self, variant: VariantKey) -> list[ScoredRun]:
        """Return all of one variant's runs, row after row."""
        runs = []
        for repeats in self.runs[variant].values():
            runs += repeats
        return runs

    def rows_by_tool(self, *, with_dropped: bool = False) -> dict[str, list[str]]:
        """Group the rows by each tool that they expect, or none."""
        groups: dict[str, list[str]] = {}
        rows = self.rows
        if with_dropped:
            rows = self.rows | self.dropped
        for row in rows.values():
            for tool in row.tools:
                groups.setdefault(tool, []).append(row.id)
        return groups


def score_folder(
    folder: Path, scorer: Scorer | None = None, *, unfinished: Unfinished = "refuse"
) -> Results:
    """Score the stored runs by today's questions file and scorer, so that corrections count."""
    manifest = files.read_manifest(folder)
    if unfinished == "refuse" and not manifest.finished:
        raise UsageError(f"The experiment in {folder} is unfinished. Run it again to resume it.")
    questions = _todays_questions(folder, manifest)
    # Doubtful rows sort first, so that a row that counts replaces its doubtful twin.
    doubtful_first = sorted(questions, key=_is_counted)
    todays_metas = {row_id(row.text, row.meta): row.meta for row in doubtful_first}
    scorer = scorer or _stored_scorer(folder, manifest)
    approvals = read_json(folder / files.APPROVALS, "Run it again.")

    results = Results(manifest, scorer, approvals)
    results.doubtful = labels.set_aside(questions) if questions else manifest.doubtful
    for variant, run in stored_runs(folder, manifest):
        meta = todays_metas.get(row_id(run.question, run.meta), run.meta)
        results.add(variant.key, run, meta)
    if manifest.runs == 0:  # The tools did not fit the model, so it has only questions.
        results.rows = listed_by_id(questions)
    elif manifest.finished:
        _check_whole(results, folder)
    if todays_metas:
        for row in list(results.rows):
            if row not in todays_metas or is_doubtful(todays_metas[row]):
                results.drop(row)
    return results


def listed_by_id(questions: Iterable[Question]) -> dict[str, ListedQuestion]:
    return {row_id(text, meta): listed(text, meta) for text, meta in questions}


def stored_runs(folder: Path, manifest: Manifest) -> Iterator[tuple[StoredVariant, Run]]:
    """Yield each run of the manifest's variants. An unfinished folder may hold others too."""
    if manifest.runs == 0:
        return
    by_name = {}
    for stored in manifest.variants:
        name = stored.former_name or stored.wording
        by_name[stored.model, name] = stored
    by_fingerprint = {variant.fingerprint: variant for variant in reversed(manifest.variants)}
    for run in read_runs(folder / files.RUNS):
        if manifest.finished:
            variant = by_name.get((run.model, run.meta["variant"]))
        else:
            variant = by_fingerprint.get(run.settings.get("fingerprint"))
        if variant:
            yield variant, run


def _stored_scorer(folder: Path, manifest: Manifest) -> Scorer | None:
    """Load the scorer that the manifest names as FILE:FUNCTION, if its file is still there."""
    reference = str(folder / (manifest.scorer or ""))
    file_name, _, _ = reference.rpartition(":")
    if Path(file_name).is_file():
        return load_scorer(reference)
    return None


def _todays_questions(folder: Path, manifest: Manifest) -> list[Question]:
    if not manifest.questions:
        return []
    path = folder / manifest.questions
    if path.is_file():
        return read_questions(path)
    warn(
        f"{os.path.normpath(path)} is missing, so the runs are scored by the labels that they had."
    )
    return []


def approves(scorer: Scorer, run: Run, meta: Mapping[str, Any]) -> float:
    """Call the user's scorer on a run, and return its verdict as a number from 0 to 1."""
    where = f"on {clip(run.question, 60)!r}. The runs are kept, so fix it and run again."
    try:
        given = call_back(scorer, run, {"question": run.question, **meta})
    except Exception as error:
        raise UsageError(f"The scorer raised {type(error).__name__}: {error}, {where}") from error
    is_numpy_bool = type(given).__name__ in ("bool", "bool_")
    is_number = isinstance(given, numbers.Real) or is_numpy_bool
    if not (is_number and 0 <= float(given) <= 1):
        raise UsageError(
            "A scorer must return True, False or a number from 0 to 1, but it returned "
            f"{clip(repr(given), 60)} {where}"
        )
    return float(given)


def _is_counted(question: Question) -> bool:
    return not is_doubtful(question.meta)


def _check_whole(results: Results, folder: Path) -> None:
    """Refuse a folder that has lost runs, since the rest could pass a gate."""
    found = sum(1 for _ in results.every_run())
    with (folder / files.RUNS).open("rb") as file:
        lines = sum(1 for line in file if line.strip())
    manifest = results.manifest
    full_grid = len(results.rows) * len(manifest.variants) * manifest.repeats
    expected = max(manifest.runs or full_grid, lines, 1)
    if expected > found:
        raise UsageError(
            f"{folder / files.RUNS} is damaged: only {found} of {expected} runs can be read. "
            "Run the experiment again, which redoes the others."
        )
