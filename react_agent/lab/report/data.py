"""The data for the pages' script: the grid, with every comparison made, and each run's trace."""

import base64
import gzip
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import fmean
from typing import Any

from msgspec import to_builtins

from react_agent.core.outcome import doubts, write_lines
from react_agent.core.recording import as_change
from react_agent.core.run import Reason, Run, Status, Step
from react_agent.lab.labels import tools_of
from react_agent.lab.manifest import Manifest, StoredVariant
from react_agent.lab.scoring.comparing import NOTABLE_CHANGE
from react_agent.lab.scoring.figures import Summary
from react_agent.lab.scoring.gates import Gate
from react_agent.lab.scoring.results import Results, ScoredRun
from react_agent.support.text import to_json

_RUNS_A_CHUNK = 100
_SHOWN_BOOKS = 3
_STATUS_WORDS = {
    Status.ANSWERED: "Answered",
    Status.NEEDS_INPUT: "Waiting for your reply",
    Status.STEP_LIMIT: "Ran out of steps",
    Status.TIMEOUT: "Ran out of time",
    Status.FORMAT_ERROR: "The model's replies could not be used",
    Status.MODEL_ERROR: "The model failed",
    Status.INTERRUPTED: "Stopped",
    Status.CALLED: "Chose a tool",
}
_STEP_WORDS: dict[str | None, str] = {
    Reason.DECLINED: "You refused this call. The model was told",
    Reason.MISSING_VALUE: "Not run, as nobody gave one of its values. The model was told",
    Reason.UNASKED: "Not run until you say so",
    Reason.LATE_WRITE: "Not run, as the model had already answered",
    Reason.REPEATED: "Not run a second time. The model was told",
    Reason.FAILED_ANSWER: "This answer failed its check. The model was told",
}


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


def trace_of(run: Run) -> dict[str, Any]:
    books = [run.book] if run.book else run.books[:_SHOWN_BOOKS]
    own_tools = run.settings.get("tools", ()) if tools_of(run.meta) else ()
    return {
        "status": status_in_words(run),
        "seconds": run.usage.seconds,
        "steps": list(map(step_data, run.steps)),
        "chances": run.chances,
        "answer": run.answer,
        "errors": list(dict.fromkeys(filter(None, (run.error, run.outage_cause)))),
        "objections": doubts(run),
        "writes": write_lines(run),
        "books": [book.to_card() for book in books],
        "descriptions": {tool["key"]: tool.get("description") for tool in own_tools},
    }


def status_in_words(run: Run) -> str:
    was_all_refused = any(step.refused for step in run.steps) and not any(s.tool for s in run.steps)
    if was_all_refused and run.status == Status.STEP_LIMIT and not (run.answer or run.outage):
        return "You refused"
    return "Answered during an outage" if run.answer and run.outage else _STATUS_WORDS[run.status]


def step_data(step: Step) -> dict[str, Any]:
    shown = ("prompt", "completion", "tool", "observation", "kept")
    otherwise = "The reply could not be used. The model was told"
    label = f"Result of {step.tool}" if step.tool else _STEP_WORDS.get(step.error, otherwise)
    return {name: getattr(step, name) for name in shown} | {"label": label}


def packed_traces(runs: Iterable[Run]) -> Iterator[tuple[str, str]]:
    """Yield the runs' keys and their gzipped traces, in chunks that the page opens on demand."""
    remaining = iter(runs)
    while chunk := list(islice(remaining, _RUNS_A_CHUNK)):
        traces, previous = {run.key: trace_of(run) for run in chunk}, ""
        for step in (step for trace in traces.values() for step in trace["steps"]):
            # A list of tools can be longer than gzip's window, so gzip would store it each time.
            step["prompt"], previous = as_change(previous, step["prompt"]), step["prompt"]
        data = gzip.compress(to_json(list(traces.items()), compact=True).encode(), mtime=0)
        yield " ".join(map(str, traces)), base64.b64encode(data).decode()
