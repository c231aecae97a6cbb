"""Saving and loading runs.

The runs of an experiment store once what they share. Such a line names a file in `shared/` in place
of its tools, and each of its prompts is only the lines that differ from the prompt in that file.
"""

import json
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from react_agent.core.run import PACKED_FORMAT, Run, Status, is_packed
from react_agent.files.output import Output
from react_agent.files.reading import decode_utf8, read_bytes
from react_agent.files.writing import write_json
from react_agent.support.errors import UsageError, warn
from react_agent.support.text import digest, to_json

# One Run, where a batch has a Run on each line.
RECORDING_MARK = rb'\A\W*"format": ?\d+,\s+"question"(?!(?s:.*)\n\{"format")'

FOLDER = "shared"
_WORTH_SHARING = 2000  # In characters of the list of tools. A smaller run stays whole.

Change = tuple[int, str, int]


def save_run(run: Run, output: Output) -> None:
    """Save a recording. A run that failed goes beside a good one, and does not replace it."""
    with suppress(UsageError):
        if not run.ok and run.status != Status.NEEDS_INPUT and load_run(output.path).ok:
            good = output.path
            output = Output(good.with_suffix(f".failed{good.suffix}"), RECORDING_MARK, good)
            warn(f"This run failed, so {good} stays as it was. The run is in {output.path}.")
    output.write(run.to_json() + "\n")


def load_run(path: Path, question: str | None = None) -> Run:
    """Load the one run in a file or, from a batch, the run of this question."""
    text = decode_utf8(read_bytes(path), path)
    try:
        try:
            saved = [json.loads(text)]
        except json.JSONDecodeError:
            saved = [json.loads(line) for line in text.split("\n") if line.strip()]
        runs = [Run.from_dict(unpacked(data, path)) for data in saved]
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a recording. {error}") from None
    if len(runs) != 1:
        runs = [run for run in runs if run.question == (question or "").strip()]
    if not runs:
        raise UsageError(f"{path} holds {len(saved)} runs. Give the question of the one to replay.")
    return runs[0]


def packed(run: dict[str, Any], journal: Path) -> dict[str, Any]:
    settings = dict(run["settings"])
    tools = settings.pop("tools", [])
    if len(to_json(tools)) < _WORTH_SHARING or not run["steps"] or "tools" in run["meta"]:
        return run
    name = digest([tools, run["prompt_set"], settings.get("engine"), settings.get("measure")])[:24]
    if not (file := journal.parent / FOLDER / f"{name}.json").exists():
        write_json(file, {"tools": tools, "prompt": run["steps"][0]["prompt"]}, journal)
    shared_prompt = _read(file)["prompt"]
    changes = [as_change(shared_prompt, step["prompt"]) for step in run["steps"]]
    settings["shared"] = {"file": name, "lines": [(start, end) for start, _, end in changes]}
    pairs = zip(run["steps"], changes, strict=True)
    steps = [step | {"prompt": own} for step, (_, own, _) in pairs]
    return run | {"format": PACKED_FORMAT, "settings": settings, "steps": steps}


def unpacked(run: Any, journal: Path) -> Any:
    if not is_packed(run):
        return run
    settings = dict(run["settings"])
    about = settings.pop("shared")
    shared = _read(journal.parent / FOLDER / f"{Path(about['file']).name}.json")
    lines = shared["prompt"].split("\n")
    steps = [
        step | {"prompt": "\n".join([*lines[:start], step["prompt"], *lines[len(lines) - end :]])}
        for step, (start, end) in zip(run["steps"], about["lines"], strict=True)
    ]
    return run | {"settings": settings | {"tools": shared["tools"]}, "steps": steps}


def as_change(old: str, new: str) -> Change:
    """Return how many lines are shared at the start, the text between, and how many at the end."""
    old_lines, lines = old.split("\n"), new.split("\n")
    start = len(os.path.commonprefix([old_lines, lines[:-1]]))  # noqa: RUF071
    end = len(os.path.commonprefix([old_lines[start:][::-1], lines[start + 1 :][::-1]]))  # noqa: RUF071
    return start, "\n".join(lines[start : len(lines) - end]), end


def _read(file: Path) -> Any:
    if not file.exists():
        raise UsageError(f"{file} is missing, and the runs beside it need it. Restore it.")
    return _parse(file.resolve(), file.stat().st_mtime_ns)


@lru_cache(maxsize=16)
def _parse(file: Path, _: int) -> Any:
    return json.loads(read_bytes(file))
