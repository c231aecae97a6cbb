"""A folder as a baseline: what it was measured with, and whether that still holds."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from react_agent.agent.parts import AgentParts
from react_agent.batch.journal import read_runs
from react_agent.core.run import Run
from react_agent.lab import folder as files
from react_agent.lab.scoring.results import Results, score_folder
from react_agent.support.errors import UsageError


def load_baseline(folder: Path, variants: Sequence[Mapping[str, Any]]) -> Results:
    """Score a baseline, which must have been made with these variants' models."""
    saved = score_folder(folder, unfinished="drop")
    stored = {v["options"]["model"]: v.get("address") for v in saved.manifest["variants"]}
    for variant in (variants[0], *(v for v in variants if v.get("wording"))):
        model, address = variant["options"]["model"], variant.get("address")
        if model not in stored or (address and stored[model] not in (None, address)):
            other = "another address" if model in stored else ", ".join(stored)
            raise UsageError(
                f"The baseline {folder} was measured on {other}, and this is {model}. "
                "Scores compare only within one model. Use its model, or make a new baseline."
            )
    return saved


def first_run(folder: Path) -> Run | None:
    """Return a run of the folder's first variant, which holds the tools as they were then."""
    if not (folder / files.MANIFEST).exists() or not (folder / files.RUNS).exists():
        return None
    fingerprint = files.read_manifest(folder)["variants"][0].get("fingerprint")
    runs = (run for run in read_runs(folder / files.RUNS) if "tools" not in run.meta)
    return next((run for run in runs if run.settings.get("fingerprint") == fingerprint), None)


def changed_tools(saved: Run, parts: AgentParts) -> list[str]:
    """Return the run's tools that are now gone, or described in another way."""
    now = {tool["key"]: tool for tool in parts.recorded_settings(parts.setup)["tools"]}
    shown = ("description", "parameters", "instructions")
    return [
        tool["key"]
        for tool in saved.settings["tools"]
        if tool["key"] not in parts.toolbox.left_out
        and (tool["key"] not in now or any(tool.get(k) != now[tool["key"]].get(k) for k in shown))
    ]
