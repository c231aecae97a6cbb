"""An experiment's folder, with each run scored."""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from react_agent.batch.journal import read_runs
from react_agent.batch.questions import read_questions
from react_agent.core.run import Run
from react_agent.lab import folder as files
from react_agent.lab.labels import Label, label_of, unit
from react_agent.lab.scoring import Score, score
from react_agent.lab.spec import Scorer, load_scorer
from react_agent.support.errors import UsageError
from react_agent.support.files import read_bytes
from react_agent.support.text import clip


class Scored(NamedTuple):
    line: int  # in runs.jsonl
    score: Score | None  # None after an outage


class Results(NamedTuple):
    manifest: dict[str, Any]
    by_variant: dict[str, dict[str, list[Scored]]]  # by the variant's name, then by unit
    rows: dict[str, tuple[str, Label]]  # each unit's question and label
    approvals: dict[str, bool]  # of the user's scorer, by the run's key
    measures: dict[str, None]  # their names, in order


def score_folder(folder: Path, scorer: Scorer | None = None) -> Results:
    """Labels and the scorer come from their files while those exist, so corrections count."""
    manifest = files.read_manifest(folder)
    if not manifest["finished"]:
        raise UsageError(f"The experiment in {folder} is unfinished. Run it again to resume it.")
    path, reference = Path(manifest["questions"] or ""), manifest.get("scorer") or ""
    current = {unit(*row): row.meta for row in read_questions(path)} if path.is_file() else {}
    if not scorer and Path(reference.rpartition(":")[0]).is_file():
        scorer = load_scorer(reference)
    kept = folder / files.APPROVALS
    approvals = json.loads(read_bytes(kept)) if kept.exists() else {}
    results = Results(
        manifest, {v["name"]: defaultdict(list) for v in manifest["variants"]}, {}, approvals, {}
    )
    for line, run in enumerate(read_runs(folder / files.RUNS)):
        meta = current.get(row := unit(run.question, run.meta), run.meta)
        results.rows[row] = run.question, (label := label_of(meta))
        if scorer and not run.outage:
            approvals[run.key] = approves(scorer, run, meta)
        scored = score(run, label, approved=approvals.get(run.key, True))
        results.measures.update(dict.fromkeys(scored.measures))
        results.by_variant[run.meta["variant"]][row].append(
            Scored(line, None if run.outage else scored)
        )
    return results


def approves(scorer: Scorer, run: Run, meta: Mapping[str, Any]) -> bool:
    try:
        return bool(scorer(run, {"question": run.question, **meta}))
    except Exception as error:
        raise UsageError(
            f"The scorer raised {type(error).__name__}: {error}, on {clip(run.question, 60)!r}. "
            "The runs are kept, so mend it and run again."
        ) from error


def shares(questions: Mapping[str, list[Scored]]) -> dict[str, float]:
    """Each question's share of right runs, if it has a run that was scored."""
    rights = {
        row: [run.score.right for run in runs if run.score] for row, runs in questions.items()
    }
    return {row: fmean(values) for row, values in rights.items() if values}
