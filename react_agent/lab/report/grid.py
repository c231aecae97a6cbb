"""The data for the pages' script, with every comparison already made."""

from statistics import fmean
from typing import Any

from msgspec import to_builtins

from react_agent.lab.manifest import Manifest, StoredVariant
from react_agent.lab.scoring.comparing import NOTABLE_CHANGE
from react_agent.lab.scoring.figures import Summary
from react_agent.lab.scoring.gates import Gate
from react_agent.lab.scoring.results import Results, ScoredRun


class _Column:
    """One variant's scores, and how each moved from its saved runs or from its base."""

    def __init__(
        self, results: Results, variant: StoredVariant, base: StoredVariant, gate: Gate
    ) -> None:
        self.variant, self.base, self.saved = variant, base, gate.saved_as(variant)
        self._runs, self._scores = results.runs[variant.key], results.scores(variant)
        self._before = self.saved.scores if self.saved else {}
        self._changes = row_changes(results, variant, base)
        if self.saved:
            shared = self._scores.keys() & self._before.keys()
            self._changes = {row: self._scores[row] - self._before[row] for row in shared}

    def cell(self, row: str) -> dict[str, Any]:
        return {
            "runs": list(map(_run_data, self._runs.get(row, ()))),
            "score": self._scores.get(row),
            "saved": self._before.get(row),
            "points": _notable_points(self._changes.get(row, 0)),
        }


def page_data(results: Results, summary: Summary, gate: Gate) -> dict[str, Any]:
    """Return the rows of the grid, and the versions whose texts can be compared.

    The versions are the variants, which are the grid's columns, and then the saved variants.
    """
    manifest, groups = results.manifest, results.manifest.by_model()
    columns = [_Column(results, v, base_of(v, group), gate) for group in groups for v in group]
    variants = [column.variant for column in columns]
    versions = [_version(variant, manifest) for variant in variants]
    for index, column in enumerate(columns):
        versions[index]["base"] = variants.index(column.base)
        if column.saved:
            versions[index]["before"] = len(versions)
            versions.append(_version(column.saved.variant, manifest, "The saved "))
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
            | {"disagree": row.id in disagreeing, "cells": [each.cell(row.id) for each in columns]}
            for row in results.rows.values()
        ],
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
