"""Each run's trace, as the pages show it."""

import base64
import gzip
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from react_agent.core.outcome import doubts, write_lines
from react_agent.core.recording import as_change
from react_agent.core.run import Reason, Run, Status, Step
from react_agent.lab.labels import tools_of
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
    errors = [error for error in (run.error, run.outage_cause) if error]
    return {
        "status": status_in_words(run),
        "seconds": run.usage.seconds,
        "steps": [step_data(step) for step in run.steps],
        "chances": run.chances,
        "answer": run.answer,
        "errors": list(dict.fromkeys(errors)),
        "objections": doubts(run),
        "writes": write_lines(run),
        "books": [book.to_card() for book in books],
        "descriptions": {tool["key"]: tool.get("description") for tool in own_tools},
    }


def status_in_words(run: Run) -> str:
    has_a_refusal = any(step.refused for step in run.steps)
    has_a_call = any(step.tool for step in run.steps)
    was_all_refused = has_a_refusal and not has_a_call
    ran_out_of_steps = run.status == Status.STEP_LIMIT
    if was_all_refused and ran_out_of_steps and not (run.answer or run.outage):
        return "You refused"
    if run.answer and run.outage:
        return "Answered during an outage"
    return _STATUS_WORDS[run.status]


def step_data(step: Step) -> dict[str, Any]:
    if step.tool:
        label = f"Result of {step.tool}"
    else:
        label = _STEP_WORDS.get(step.error, "The reply could not be used. The model was told")
    return {
        "prompt": step.prompt,
        "completion": step.completion,
        "tool": step.tool,
        "observation": step.observation,
        "kept": step.kept,
        "label": label,
    }


def packed_traces(runs: Iterable[Run]) -> Iterator[tuple[str, str]]:
    """Yield the runs' keys and their gzipped traces, in chunks that the page opens on demand."""
    remaining = iter(runs)
    while chunk := list(islice(remaining, _RUNS_A_CHUNK)):
        traces = {run.key: trace_of(run) for run in chunk}
        _shorten_prompts(traces.values())
        text = to_json(list(traces.items()), compact=True)
        packed = gzip.compress(text.encode(), mtime=0)
        keys = " ".join(str(key) for key in traces)
        yield keys, base64.b64encode(packed).decode()


def _shorten_prompts(traces: Iterable[dict[str, Any]]) -> None:
    """Replace each step's prompt with its change from the prompt before.

    A list of tools can be longer than gzip's window, so gzip would store it each time.
    """
    previous = ""
    for trace in traces:
        for step in trace["steps"]:
            prompt = step["prompt"]
            step["prompt"] = as_change(previous, prompt)
            previous = prompt
