"""Saving and loading runs.

The runs of an experiment store once what they share. Such a line names a file in `shared/` in place
of its tools, and each of its prompts is only the lines that differ from the prompt in that file.
"""

import json
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from react_agent.core.run import PACKED_FORMAT, Run, Status, is_packed
from react_agent.files.output import Output
from react_agent.files.reading import decode_utf8, read_bytes
from react_agent.files.writing import write_json
from react_agent.support.errors import UsageError, warn
from react_agent.support.text import digest, to_json

# Matches a file of exactly one Run, which --record may replace. A batch has a Run on each line.
RECORDING_MARK = rb'\A\W*"format": ?\d+,\s+"question"(?!(?s:.*)\n\{"format")'

FOLDER = "shared"
_WORTH_SHARING = 2000  # In characters of the list of tools. A smaller run stays whole.


class Change(NamedTuple):
    """A text, as the lines that differ from those of another."""

    shared_at_start: int
    between: str
    shared_at_end: int

    def applied_to(self, old: str) -> str:
        lines = old.split("\n")
        start = lines[: self.shared_at_start]
        end = lines[len(lines) - self.shared_at_end :]
        return "\n".join([*start, self.between, *end])


def save_run(run: Run, output: Output) -> None:
    """Save a recording. A run that failed goes beside a good one, and does not replace it."""
    with suppress(UsageError):  # `load_run` raises it if there is no earlier recording.
        has_failed = not run.ok and run.status != Status.NEEDS_INPUT
        if has_failed and load_run(output.path).ok:
            good = output.path
            beside = good.with_suffix(f".failed{good.suffix}")
            output = Output(beside, RECORDING_MARK, good)
            warn(f"This run failed, so {good} stays as it was. The run is in {output.path}.")
    output.write(run.to_json() + "\n")


def load_run(path: Path, question: str | None = None) -> Run:
    """Load the one run in a file or, from a batch, the run of this question."""
    text = decode_utf8(read_bytes(path), path)
    try:
        saved = _json_values(text)
        runs = [Run.from_dict(unpacked(data, path)) for data in saved]
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a recording. {error}") from None
    if len(runs) != 1:
        wanted = (question or "").strip()
        runs = [run for run in runs if run.question == wanted]
    if not runs:
        raise UsageError(f"{path} holds {len(saved)} runs. Give the question of the one to replay.")
    return runs[0]


def _json_values(text: str) -> list[Any]:
    """Read one JSON value, or one on each line."""
    try:
        return [json.loads(text)]
    except json.JSONDecodeError:
        return [json.loads(line) for line in text.split("\n") if line.strip()]


def packed(run: dict[str, Any], journal: Path) -> dict[str, Any]:
    """Return a run as a line of `journal`, an experiment's runs.jsonl.

    Its tools, and the prompt lines that it shares with other runs, are moved into `shared/`.
    """
    settings = dict(run["settings"])
    tools = settings.pop("tools", [])
    is_small = len(to_json(tools)) < _WORTH_SHARING
    has_its_own_tools = "tools" in run["meta"]  # Its question brought them, so none are shared.
    if is_small or has_its_own_tools or not run["steps"]:
        return run
    shapes_the_prompt = [tools, run["prompt_set"], settings.get("engine"), settings.get("measure")]
    name = digest(shapes_the_prompt)[:24]
    file = journal.parent / FOLDER / f"{name}.json"
    if not file.exists():
        first_prompt = run["steps"][0]["prompt"]
        write_json(file, {"tools": tools, "prompt": first_prompt}, journal)
    shared_prompt = _read(file)["prompt"]
    steps = []
    shared_lines = []
    for step in run["steps"]:
        change = as_change(shared_prompt, step["prompt"])
        steps.append(step | {"prompt": change.between})
        shared_lines.append((change.shared_at_start, change.shared_at_end))
    settings["shared"] = {"file": name, "lines": shared_lines}
    return run | {"format": PACKED_FORMAT, "settings": settings, "steps": steps}


def unpacked(run: Any, journal: Path) -> Any:
    """Return a line of the journal as a whole run."""
    if not is_packed(run):
        return run
    settings = dict(run["settings"])
    about = settings.pop("shared")
    name = Path(about["file"]).name  # It must not lead out of the folder.
    shared = _read(journal.parent / FOLDER / f"{name}.json")
    settings["tools"] = shared["tools"]
    steps = []
    for step, (at_start, at_end) in zip(run["steps"], about["lines"], strict=True):
        change = Change(at_start, step["prompt"], at_end)
        steps.append(step | {"prompt": change.applied_to(shared["prompt"])})
    return run | {"settings": settings, "steps": steps}


def as_change(old: str, new: str) -> Change:
    """Return the new text as a change of the old. At least one line is left between."""
    old_lines = old.split("\n")
    new_lines = new.split("\n")
    at_start = _shared_count(old_lines, new_lines[:-1])
    old_rest = old_lines[at_start:]
    new_rest = new_lines[at_start + 1 :]
    at_end = _shared_count(old_rest[::-1], new_rest[::-1])
    between = new_lines[at_start : len(new_lines) - at_end]
    return Change(at_start, "\n".join(between), at_end)


def _shared_count(first: list[str], second: list[str]) -> int:
    """Count the lines at the start that are the same in both."""
    return len(os.path.commonprefix([first, second]))  # noqa: RUF071


def _read(file: Path) -> Any:
    if not file.exists():
        raise UsageError(f"{file} is missing, and the runs beside it need it. Restore it.")
    return _parse(file.resolve(), file.stat().st_mtime_ns)


@lru_cache(maxsize=16)
def _parse(file: Path, _modified_at: int) -> Any:
    """Read a JSON file. The time is only part of the cache key, so a changed file is read anew."""
    return json.loads(read_bytes(file))
