"""Storing once what the runs of an experiment share: the list of tools, and most of each prompt.

A line of such a journal has format 2. In place of its tools it names a file in `shared/`, and each
of its prompts is only the lines that differ from the prompt in that file.
"""

import json
import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from react_agent.files.reading import read_bytes
from react_agent.files.writing import write_json
from react_agent.support.errors import UsageError
from react_agent.support.text import digest, to_json

FORMAT = 2
FOLDER = "shared"
_WORTH_SHARING = 2000  # In characters of the list of tools. A smaller run stays whole.

Change = tuple[int, str, int]


def packed(run: dict[str, Any], journal: Path) -> dict[str, Any]:
    settings = dict(run["settings"])
    tools = settings.pop("tools", [])
    if len(to_json(tools)) < _WORTH_SHARING or not run["steps"] or "tools" in run["meta"]:
        return run
    name = digest([tools, run["prompt_set"], settings.get("engine"), settings.get("measure")])[:24]
    if not (file := journal.parent / FOLDER / f"{name}.json").exists():
        write_json(file, {"tools": tools, "prompt": run["steps"][0]["prompt"]}, journal)
    settings["shared"] = {"file": name, "lines": []}
    for step in run["steps"]:
        start, step["prompt"], end = as_change(_read(file)["prompt"], step["prompt"])
        settings["shared"]["lines"].append((start, end))
    return run | {"format": FORMAT, "settings": settings}


def is_packed(run: Any) -> bool:
    return isinstance(run, Mapping) and "shared" in (run.get("settings") or ())


def unpacked(run: Any, journal: Path) -> Any:
    if not is_packed(run):
        return run
    settings = dict(run["settings"])
    about = settings.pop("shared")
    shared = _read(journal.parent / FOLDER / f"{Path(about['file']).name}.json")
    lines = shared["prompt"].split("\n")
    for step, (start, end) in zip(run["steps"], about["lines"], strict=True):
        step["prompt"] = "\n".join([*lines[:start], step["prompt"], *lines[len(lines) - end :]])
    return run | {"settings": settings | {"tools": shared["tools"]}}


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
