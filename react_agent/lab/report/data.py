"""The data for the page's script: the questions, the variants' texts and each run's trace."""

import base64
import gzip
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from react_agent.core.run import Run, Step
from react_agent.core.shared_texts import as_change
from react_agent.lab.scoring.results import Results, ScoredRun
from react_agent.support.text import to_json

_RUNS_A_CHUNK = 100


def page_data(
    results: Results, summary: Mapping[str, Any], saved: Results | None = None
) -> dict[str, Any]:
    variants = results.manifest["variants"]
    name = variants[0]["name"]
    before = saved.scores(name) if saved and name in saved.by_variant else {}
    shown = ("name", "options", "descriptions", "first_prompt", "ablation", "tuned")
    return {
        "variants": [{key: variant.get(key) for key in shown} for variant in variants],
        "winner": summary["winner"] or (summary["best"] or {}).get("name"),
        "saved": saved and {key: saved.manifest["variants"][0].get(key) for key in shown},
        "rows": [
            {
                "question": question,
                "expected": str(label),
                "tools": label.tools,
                "texts": label.texts,
                "saved": before.get(row),
                "runs": [
                    list(map(_cell, rows.get(row, ()))) for rows in results.by_variant.values()
                ],
            }
            for row, (question, label) in results.rows.items()
        ],
    }


def trace_of(run: Run) -> dict[str, Any]:
    return {
        "status": run.status,
        "seconds": run.usage.seconds,
        "steps": list(map(step_data, run.steps)),
        "chances": run.chances,
        "answer": run.answer,
        "error": run.error,
        "unsupported": run.unsupported,
        "credits": list(dict.fromkeys(book.credit for book in run.books)),
    }


def step_data(step: Step) -> dict[str, Any]:
    shown = ("prompt", "completion", "tool", "observation", "kept")
    return {name: getattr(step, name) for name in shown}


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


def _cell(run: ScoredRun) -> dict[str, Any]:
    cell: dict[str, Any] = {"key": run.key, "repeat": run.repeat}
    if not (score := run.score):
        return cell | {"outage": run.outage_cause or "A service could not answer."}
    cell["score"] = round(score.value, 4)
    if score.faults and score.choice:
        cell["taken"] = score.choice.likeliest
    return cell | ({"faults": score.faults} if score.faults else {})
