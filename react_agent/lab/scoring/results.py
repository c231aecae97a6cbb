"""An experiment's runs, each with its score."""

import inspect
import json
import numbers
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, NamedTuple

from react_agent.batch.journal import read_runs
from react_agent.batch.questions import Question, read_questions
from react_agent.core.run import Run
from react_agent.lab import folder as files
from react_agent.lab.scoring.labels import Label, is_doubtful, label_of, row_id, set_aside
from react_agent.lab.scoring.score import Score, score
from react_agent.lab.spec import Scorer, load_scorer
from react_agent.support.errors import UsageError
from react_agent.support.event_loops import wait_for
from react_agent.support.files import read_bytes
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
    manifest: dict[str, Any]
    scorer: Scorer | None = None
    approvals: dict[str, float] = field(default_factory=dict)  # The scorer's verdicts, by run.
    rows: dict[str, tuple[str, Label]] = field(default_factory=dict)  # Each question and label.
    doubtful: list[dict[str, Any]] = field(default_factory=list)  # The rows that are set aside.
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
        scored = score(run, label, approved=self.approvals.get(key, 1))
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

    def every_run(self) -> Iterator[ScoredRun]:
        return (run for rows in self.by_variant.values() for runs in rows.values() for run in runs)

    @property
    def compared(self) -> list[dict[str, Any]]:
        """The variants, less those that only weigh the sentences of a workbench's edit."""
        return [v for v in self.manifest["variants"] if not (v.get("ablation") and v.get("tuned"))]

    @property
    def models(self) -> list[str]:
        """The models across which the variants are repeated, if there are several."""
        listed = (v["options"]["model"] for v in self.manifest["variants"] if v.get("wording"))
        return list(dict.fromkeys(listed))

    def of_model(self, model: str) -> "Results":
        """Return one model's results, with each variant under the name of its wording."""
        own = [v for v in self.manifest["variants"] if v["options"]["model"] == model]
        variants = [
            variant | {"name": variant.get("wording") or variant["name"]} for variant in own
        ]
        results = replace(self, manifest=self.manifest | {"variants": variants})
        results.by_variant = {
            new["name"]: self.by_variant[old["name"]]
            for new, old in zip(variants, own, strict=True)
        }
        return results

    def rows_by_tool(self) -> dict[str, list[str]]:
        """Group the rows by each tool that they expect, or none."""
        groups = defaultdict(list)
        for row, (_, label) in self.rows.items():
            for tool in label.tools:
                groups[tool].append(row)
        return groups


def score_folder(
    folder: Path, scorer: Scorer | None = None, *, unfinished: Unfinished = "refuse"
) -> Results:
    """Score the stored runs. Labels and the scorer come from their files, so corrections count.

    If the folder is unfinished, `unfinished` may drop or keep the variants that lack runs.
    """
    manifest = files.read_manifest(folder)
    is_partial = unfinished != "refuse" and not manifest["finished"]
    if not (manifest["finished"] or is_partial):
        raise UsageError(f"The experiment in {folder} is unfinished. Run it again to resume it.")
    path, reference = folder / (manifest["questions"] or ""), manifest.get("scorer") or ""
    questions = read_questions(path) if path.is_file() else []
    current = {row_id(*row): row.meta for row in sorted(questions, key=_is_counted)}
    if not scorer and Path(reference.rpartition(":")[0]).is_file():
        scorer = load_scorer(reference)
    kept = folder / files.APPROVALS
    results = Results(manifest, scorer, json.loads(read_bytes(kept)) if kept.exists() else {})
    results.doubtful = set_aside(questions) if questions else manifest.get("doubtful", [])
    names = {variant.get("fingerprint"): variant["name"] for variant in manifest["variants"][::-1]}
    for run in read_runs(folder / files.RUNS) if manifest.get("runs") != 0 else ():
        row = row_id(run.question, run.meta)
        if is_partial:  # It may still hold the runs of older variants and questions.
            name = names.get(run.settings.get("fingerprint"))
            if not name or (current and row not in current):
                continue
            run = replace(run, meta=run.meta | {"variant": name})
        results.add(run, current.get(row, run.meta))
    if is_partial and unfinished == "drop":
        results = _finished_variants(results, len(list(filter(_is_counted, questions))), folder)
    elif manifest.get("runs") == 0:  # The tools did not fit the model, so it has only questions.
        results.rows = {row_id(*row): (row.text, label_of(row.meta)) for row in questions}
    elif not is_partial:
        _check_whole(results, folder)
    for row in (row for row, meta in current.items() if is_doubtful(meta)):
        results.rows.pop(row, None)
        for by_row in results.by_variant.values():
            by_row.pop(row, None)
    return results


def approves(scorer: Scorer, run: Run, meta: Mapping[str, Any]) -> float:
    where = f"on {clip(run.question, 60)!r}. The runs are kept, so fix it and run again."
    try:
        given: Any = scorer(run, {"question": run.question, **meta})
        given = wait_for(given) if inspect.iscoroutine(given) else given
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


def _finished_variants(results: Results, questions: int, folder: Path) -> Results:
    manifest = results.manifest
    runs_a_row = manifest["repeats"] * (2 if manifest.get("both_orders") else 1)
    planned = manifest.get("runs", 0) // len(manifest["variants"])
    wanted = min(planned, questions * runs_a_row) if questions else planned
    finished = [
        variant
        for variant in manifest["variants"]
        if 0 < wanted <= sum(map(len, results.by_variant[variant["name"]].values()))
    ]
    if manifest["variants"][0] not in finished:
        raise UsageError(f"The first variant in {folder} is unfinished, so it is no baseline yet.")
    results.manifest = manifest | {"variants": finished}
    results.by_variant = {v["name"]: results.by_variant[v["name"]] for v in finished}
    return results


def _check_whole(results: Results, folder: Path) -> None:
    """Refuse a folder that has lost runs, since the rest could pass a gate."""
    found = sum(1 for _ in results.every_run())
    with (folder / files.RUNS).open("rb") as file:
        lines = sum(1 for line in file if line.strip())
    full_grid = len(results.rows) * len(results.by_variant) * results.manifest["repeats"]
    if (expected := max(results.manifest.get("runs", full_grid), lines, 1)) > found:
        raise UsageError(
            f"{folder / files.RUNS} is damaged: only {found} of {expected} runs can be read. "
            "Run the experiment again, which redoes the others."
        )
