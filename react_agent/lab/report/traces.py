"""A run as the pages show it."""

import base64
import gzip
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from react_agent.core.outcome import describe_write, doubts
from react_agent.core.run import Reason, Run, Status, Step
from react_agent.core.shared_texts import as_change
from react_agent.lab.scoring.labels import tools_of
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
        "writes": list(map(describe_write, run.writes)),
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
