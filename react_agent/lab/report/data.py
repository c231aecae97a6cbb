"""The data for the pages' script: the grid, with every comparison made."""

from statistics import fmean
from typing import Any

from msgspec import to_builtins

from react_agent.lab.manifest import Manifest, StoredVariant
from react_agent.lab.scoring.comparing import NOTABLE_CHANGE
from react_agent.lab.scoring.figures import Summary
from react_agent.lab.scoring.gates import Gate
from react_agent.lab.scoring.results import Results, ScoredRun


def page_data(results: Results, summary: Summary, gate: Gate) -> dict[str, Any]:
    """Return the rows of the grid, and the versions whose texts can be compared.

    The versions are the variants, which are the grid's columns, and then the saved variants.
    """
    manifest = results.manifest
    groups = manifest.by_model()
    variants = []
    bases = []
    columns = []
    for group in groups:
        for variant in group:
            base = base_of(variant, group)
            variants.append(variant)
            bases.append(base)
            columns.append(_cells(results, variant, base, gate))
    versions = _versions(variants, bases, manifest, gate)

    focus, rival = _opening(summary, groups[summary.advice.model])
    focus_index = variants.index(focus)
    has_failed = any(result.failure for result in summary.gates)
    opening = {
        "to": focus_index,
        "from": versions[focus_index].get("before", variants.index(rival)),
        "variant": focus_index if has_failed else None,
        "leads": bool(summary.advice.winner or gate.saved or has_failed),
    }
    disagreeing = disagreements(results, summary)
    rivals = None
    if disagreeing:
        rivals = f"{rival.wording} and {manifest.title(focus)}"

    rows = []
    for row in results.rows.values():
        data = to_builtins(row)
        data["disagree"] = row.id in disagreeing
        data["cells"] = [column[row.id] for column in columns]
        rows.append(data)
    return {
        "columns": len(columns),
        "versions": versions,
        "opening": opening,
        "rivals": rivals,
        "doubtful": to_builtins(summary.doubtful),
        "rows": rows,
    }


def _versions(
    variants: list[StoredVariant], bases: list[StoredVariant], manifest: Manifest, gate: Gate
) -> list[dict[str, Any]]:
    """List the variants and then the saved ones. `base` and `before` are indexes in the list."""
    versions = []
    for variant, base in zip(variants, bases, strict=True):
        version = _version(variant, manifest)
        version["base"] = variants.index(base)
        versions.append(version)
    for index, variant in enumerate(variants):
        if saved := gate.saved_as(variant):
            versions[index]["before"] = len(versions)
            versions.append(_version(saved.variant, manifest, prefix="The saved "))
    return versions


def _cells(
    results: Results, variant: StoredVariant, base: StoredVariant, gate: Gate
) -> dict[str, dict[str, Any]]:
    """Return a variant's scores by row, and how each moved from its saved runs or its base."""
    scores = results.scores(variant)
    if saved := gate.saved_as(variant):
        saved_scores = saved.scores
        in_both = scores.keys() & saved_scores.keys()
        changes = {row: scores[row] - saved_scores[row] for row in in_both}
    else:
        saved_scores = {}
        changes = row_changes(results, variant, base)
    cells = {}
    for row in results.rows:
        runs = results.runs[variant.key].get(row, ())
        cells[row] = {
            "runs": [_run_data(run) for run in runs],
            "score": scores.get(row),
            "saved": saved_scores.get(row),
            "points": _notable_points(changes.get(row, 0)),
        }
    return cells


def base_of(variant: StoredVariant, group: list[StoredVariant]) -> StoredVariant:
    """Return the variant that an edit started from, or else the baseline of its model."""
    return named_or_baseline(variant.started_from, group)


def named_or_baseline(wording: str | None, group: list[StoredVariant]) -> StoredVariant:
    """Return the variant of this group that has the wording, or else the group's first."""
    for variant in group:
        if variant.wording == wording:
            return variant
    return group[0]


def row_changes(results: Results, variant: StoredVariant, base: StoredVariant) -> dict[str, float]:
    """Return how far each row's score moved, on the repeats that both variants have."""
    changes = {}
    for row, runs in results.runs[variant.key].items():
        base_runs = results.runs[base.key].get(row, ())
        before = {run.repeat: run.score.value for run in base_runs if run.score}
        moves = []
        for run in runs:
            if run.score and run.repeat in before:
                moves.append(run.score.value - before[run.repeat])
        if moves:
            changes[row] = fmean(moves)
    return changes


def disagreements(results: Results, summary: Summary) -> set[str]:
    """Return the rows on which the two wordings of the finding disagree."""
    group = results.manifest.by_model()[summary.advice.model]
    focus, rival = _opening(summary, group)
    changes = row_changes(results, focus, rival)
    return {row for row, change in changes.items() if _notable_points(change)}


def _opening(summary: Summary, group: list[StoredVariant]) -> tuple[StoredVariant, StoredVariant]:
    """Return the variant whose text the page offers, and the one that it is set beside."""
    advice = summary.advice
    by_wording = {variant.wording: variant for variant in group}
    baseline = group[0]
    default_focus = group[1] if len(group) > 1 else baseline
    focus = by_wording.get(advice.focus or "", default_focus)
    rival = by_wording.get(advice.rival or "", baseline)
    has_nothing_new = focus is baseline and not advice.winner
    if has_nothing_new:
        return rival, focus
    return focus, rival


def _version(variant: StoredVariant, manifest: Manifest, prefix: str = "") -> dict[str, Any]:
    return {
        "title": prefix + manifest.title(variant),
        "name": variant.wording,
        "model": variant.model if manifest.models else "",
        "options": variant.options,
        "descriptions": variant.descriptions,
        "first_prompt": variant.first_prompt,
        "tuned": variant.tuned,
    }


def _notable_points(change: float) -> int:
    return round(100 * change) if abs(change) >= NOTABLE_CHANGE else 0


def _run_data(run: ScoredRun) -> dict[str, Any]:
    score = run.score
    if not score:
        return {"key": run.key, "outage": run.outage_cause or "A service could not answer."}
    data: dict[str, Any] = {"key": run.key, "score": round(score.value, 4)}
    if score.faults:
        if score.choice:
            data["taken"] = score.choice.likeliest
        data["faults"] = score.faults
    return data
