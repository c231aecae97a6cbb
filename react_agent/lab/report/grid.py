"""The data for the pages' script, with every comparison already made."""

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
    manifest, groups = results.manifest, results.manifest.by_model()
    pairs = [(variant, base_of(variant, group)) for group in groups for variant in group]
    variants = [variant for variant, _ in pairs]
    versions = [_version(v, manifest) | {"base": variants.index(base)} for v, base in pairs]
    for index, variant in enumerate(variants):
        if saved := gate.saved_as(variant):
            versions[index]["before"] = len(versions)
            versions.append(_version(saved.variant, manifest, "The saved "))
    columns = [_cells(results, variant, base, gate) for variant, base in pairs]
    focus, rival = _opening(summary, groups[summary.advice.model])
    disagreeing = disagreements(results, summary)
    has_failed = any(result.failure for result in summary.gates)
    return {
        "columns": len(columns),
        "versions": versions,
        "opening": {
            "to": (index := variants.index(focus)),
            "from": versions[index].get("before", variants.index(rival)),
            "variant": index if has_failed else None,
            "leads": bool(summary.advice.winner or gate.saved or has_failed),
        },
        "rivals": f"{rival.wording} and {manifest.title(focus)}" if disagreeing else None,
        "doubtful": to_builtins(summary.doubtful),
        "rows": [
            to_builtins(row)
            | {"disagree": row.id in disagreeing, "cells": [each[row.id] for each in columns]}
            for row in results.rows.values()
        ],
    }


def _cells(
    results: Results, variant: StoredVariant, base: StoredVariant, gate: Gate
) -> dict[str, dict[str, Any]]:
    """Return a variant's scores by row, and how each moved from its saved runs or its base."""
    scores, saved = results.scores(variant), gate.saved_as(variant)
    before = saved.scores if saved else {}
    since_saved = {row: scores[row] - before[row] for row in scores.keys() & before.keys()}
    changes = since_saved if saved else row_changes(results, variant, base)
    return {
        row: {
            "runs": list(map(_run_data, results.runs[variant.key].get(row, ()))),
            "score": scores.get(row),
            "saved": before.get(row),
            "points": _notable_points(changes.get(row, 0)),
        }
        for row in results.rows
    }


def base_of(variant: StoredVariant, group: list[StoredVariant]) -> StoredVariant:
    """Return the variant that an edit started from, or else the baseline of its model."""
    return next((other for other in group if other.wording == variant.started_from), group[0])


def row_changes(results: Results, variant: StoredVariant, base: StoredVariant) -> dict[str, float]:
    """Return how far each row's score moved, on the repeats that both variants have."""
    changes = {}
    for row, runs in results.runs[variant.key].items():
        earlier = results.runs[base.key].get(row, ())
        before = {run.repeat: run.score.value for run in earlier if run.score}
        moves = [r.score.value - before[r.repeat] for r in runs if r.score and r.repeat in before]
        if moves:
            changes[row] = fmean(moves)
    return changes


def disagreements(results: Results, summary: Summary) -> set[str]:
    """Return the rows on which the two wordings of the finding disagree."""
    pair = _opening(summary, results.manifest.by_model()[summary.advice.model])
    return {row for row, change in row_changes(results, *pair).items() if _notable_points(change)}


def _opening(summary: Summary, group: list[StoredVariant]) -> tuple[StoredVariant, StoredVariant]:
    """Return the variant whose text the page offers, and the one that it is set beside."""
    advice, by_wording = summary.advice, {variant.wording: variant for variant in group}
    focus = by_wording.get(advice.focus or "") or group[:2][-1]
    rival = by_wording.get(advice.rival or "") or group[0]
    has_nothing_new = focus is group[0] and not advice.winner
    return (rival, focus) if has_nothing_new else (focus, rival)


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
    if not (score := run.score):
        return {"key": run.key, "outage": run.outage_cause or "A service could not answer."}
    data: dict[str, Any] = {"key": run.key, "score": round(score.value, 4)}
    if score.faults and score.choice:
        data["taken"] = score.choice.likeliest
    return data | ({"faults": score.faults} if score.faults else {})
