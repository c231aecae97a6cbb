"""An experiment's runs, each with its score."""

import numbers
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, NamedTuple

from react_agent.batch.journal import read_runs
from react_agent.batch.questions import Question, read_questions
from react_agent.core.run import Run
from react_agent.files.reading import read_json
from react_agent.lab import folder as files
from react_agent.lab.manifest import Manifest, StoredVariant, VariantKey
from react_agent.lab.scoring import labels
from react_agent.lab.scoring.labels import ListedQuestion, is_doubtful, label_of, listed, row_id
from react_agent.lab.scoring.score import Score, score
from react_agent.lab.spec import Scorer, load_scorer
from react_agent.support.errors import UsageError
from react_agent.support.event_loops import call_back
from react_agent.support.text import clip


class ScoredRun(NamedTuple):
    key: str
    repeat: int
    score: Score | None  # This is None after an outage.
    outage_cause: str | None


Unfinished = Literal["refuse", "drop", "keep"]
RunsByRow = dict[str, list[ScoredRun]]


@dataclass
class Results:
    """The scored runs of an experiment, by model and wording, and then by question."""

    manifest: Manifest
    scorer: Scorer | None = None
    approvals: dict[str, float] = field(default_factory=dict)  # The scorer's verdicts, by run.
    rows: dict[str, ListedQuestion] = field(default_factory=dict)
    doubtful: list[ListedQuestion] = field(default_factory=list)
    measures: dict[str, None] = field(default_factory=dict)  # Their names, in order.
    runs: dict[VariantKey, RunsByRow] = field(default_factory=lambda: defaultdict(dict))

    def add(self, variant: VariantKey, run: Run, meta: Mapping[str, Any]) -> None:
        """Score a run by the label in `meta`. It replaces an earlier run with its key."""
        row, key = listed(run.question, meta), str(run.key)
        self.rows[row.id] = row
        if self.scorer and not run.outage:
            self.approvals[key] = approves(self.scorer, run, meta)
        scored = score(run, label_of(meta), approved=self.approvals.get(key, 1))
        self.measures.update(dict.fromkeys(scored.measures))
        others = [other for other in self.runs[variant].get(row.id, ()) if other.key != key]
        new = ScoredRun(key, run.meta["repeat"], None if run.outage else scored, run.outage_cause)
        self.runs[variant][row.id] = [*others, new]

    def scores(
        self, variant: StoredVariant, of: Callable[[Score], float] = lambda score: score.value
    ) -> dict[str, float]:
        """Return the mean score of each row that has a run without an outage."""
        rows = self.runs[variant.key]
        values = {row: [of(run.score) for run in rows[row] if run.score] for row in rows}
        return {row: fmean(scored) for row, scored in values.items() if scored}

    def every_run(self) -> Iterator[ScoredRun]:
        return (run for rows in self.runs.values() for runs in rows.values() for run in runs)

    def rows_by_tool(self) -> dict[str, list[str]]:
        """Group the rows by each tool that they expect, or none."""
        groups: dict[str, list[str]] = {}
        for row in self.rows.values():
            for tool in row.tools:
                groups.setdefault(tool, []).append(row.id)
        return groups


def score_folder(
    folder: Path, scorer: Scorer | None = None, *, unfinished: Unfinished = "refuse"
) -> Results:
    """Score the stored runs. Labels and the scorer come from their files, so corrections count.

    If the folder is unfinished, `unfinished` may drop or keep the variants that lack runs.
    """
    manifest = files.read_manifest(folder)
    if unfinished == "refuse" and not manifest.finished:
        raise UsageError(f"The experiment in {folder} is unfinished. Run it again to resume it.")
    path, reference = folder / (manifest.questions or ""), manifest.scorer or ""
    questions = read_questions(path) if path.is_file() else []
    current = {row_id(*row): row.meta for row in sorted(questions, key=_is_counted)}
    if not scorer and Path(reference.rpartition(":")[0]).is_file():
        scorer = load_scorer(reference)
    results = Results(manifest, scorer, read_json(folder / files.APPROVALS, "Run it again."))
    results.doubtful = labels.set_aside(questions) if questions else manifest.doubtful
    by_name = {(v.model, v.former_name or v.wording): v for v in manifest.variants}
    by_fingerprint = {variant.fingerprint: variant for variant in reversed(manifest.variants)}
    for run in read_runs(folder / files.RUNS) if manifest.runs != 0 else ():
        row, variant = row_id(run.question, run.meta), by_name.get((run.model, run.meta["variant"]))
        if not manifest.finished:  # It may still hold the runs of older variants and questions.
            is_asked = row in current or not current
            variant = by_fingerprint.get(run.settings.get("fingerprint")) if is_asked else None
        if variant:
            results.add(variant.key, run, current.get(row, run.meta))
    if manifest.runs == 0:  # The tools did not fit the model, so it has only questions.
        results.rows = {row_id(*row): listed(*row) for row in questions}
    elif manifest.finished:
        _check_whole(results, folder)
    elif unfinished == "drop":
        _drop_unfinished_variants(results, sum(map(_is_counted, questions)), folder)
    for row in (row for row, meta in current.items() if is_doubtful(meta)):
        results.rows.pop(row, None)
        for by_row in results.runs.values():
            by_row.pop(row, None)
    return results


def approves(scorer: Scorer, run: Run, meta: Mapping[str, Any]) -> float:
    where = f"on {clip(run.question, 60)!r}. The runs are kept, so fix it and run again."
    try:
        given = call_back(scorer, run, {"question": run.question, **meta})
    except Exception as error:
        raise UsageError(f"The scorer raised {type(error).__name__}: {error}, {where}") from error
    is_numpy_bool = type(given).__name__ in ("bool", "bool_")
    if not (isinstance(given, numbers.Real) or is_numpy_bool) or not 0 <= float(given) <= 1:
        raise UsageError(
            "A scorer must return True, False or a number from 0 to 1, but it returned "
            f"{clip(repr(given), 60)} {where}"
        )
    return float(given)


def _is_counted(question: Question) -> bool:
    return not is_doubtful(question.meta)


def _drop_unfinished_variants(results: Results, questions: int, folder: Path) -> None:
    manifest = results.manifest
    planned = (manifest.runs or 0) // len(manifest.variants)
    wanted = min(planned, questions * manifest.runs_a_question) if questions else planned
    counts = {key: sum(map(len, rows.values())) for key, rows in results.runs.items()}
    finished = [each for each in manifest.variants if 0 < wanted <= counts.get(each.key, 0)]
    if manifest.variants[0] not in finished:
        raise UsageError(f"The first variant in {folder} is unfinished, so it is no baseline yet.")
    manifest.variants = finished


def _check_whole(results: Results, folder: Path) -> None:
    """Refuse a folder that has lost runs, since the rest could pass a gate."""
    found = sum(1 for _ in results.every_run())
    with (folder / files.RUNS).open("rb") as file:
        lines = sum(1 for line in file if line.strip())
    manifest = results.manifest
    full_grid = len(results.rows) * len(manifest.variants) * manifest.repeats
    if (expected := max(manifest.runs or full_grid, lines, 1)) > found:
        raise UsageError(
            f"{folder / files.RUNS} is damaged: only {found} of {expected} runs can be read. "
            "Run the experiment again, which redoes the others."
        )
