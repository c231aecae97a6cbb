"""A folder as a baseline: what it was measured with, and whether that still holds."""

from collections.abc import Sequence
from pathlib import Path

from react_agent.agent.loaded import LoadedAgent
from react_agent.batch.journal import read_runs
from react_agent.core.run import Run
from react_agent.lab import folder as files
from react_agent.lab.manifest import StoredVariant
from react_agent.lab.scoring.gates import SavedVariant
from react_agent.lab.scoring.results import score_folder
from react_agent.lab.variants import Variant
from react_agent.support.errors import UsageError


def load_baseline(
    folder: Path, variants: Sequence[Variant | StoredVariant], out: Path
) -> list[SavedVariant]:
    """Return the baseline's scores of these variants, which must be from the same models."""
    if folder.resolve() == out.resolve():
        raise UsageError(f"--baseline must be another folder than {out}, which gets the results.")
    saved = score_folder(folder, unfinished="drop")
    stored = {variant.model: variant.address for variant in saved.manifest.variants}
    # A model that only some variants have may be new. Those variants then fail the gate.
    for variant in (variant for variant in variants if variant.wording == variants[0].wording):
        model, address = variant.key[0], variant.address
        if model not in stored or (address and stored[model] not in (None, address)):
            other = "another address" if model in stored else ", ".join(stored)
            raise UsageError(
                f"The baseline {folder} was measured on {other}, and this is {model}. "
                "Scores compare only within one model. Use its model, or make a new baseline."
            )
    wanted, groups = {variant.key for variant in variants}, saved.rows_by_tool()
    namesakes = [variant for variant in saved.manifest.variants if variant.key in wanted]
    if not namesakes:
        names = ", ".join(dict.fromkeys(variant.wording for variant in saved.manifest.variants))
        raise UsageError(f"{folder} has no variant of the same name. It has: {names}.")
    check_same_adapters(variants, namesakes, f"The baseline {folder}", "Make a new baseline.")
    return [SavedVariant(variant, saved.scores(variant), groups) for variant in namesakes]


def check_same_adapters(
    variants: Sequence[Variant | StoredVariant],
    stored: Sequence[StoredVariant],
    subject: str,
    cure: str,
) -> None:
    """Refuse to set runs beside another adapter's, as its effect would pass for an edit's."""
    adapters = {variant.key: variant.adapter for variant in stored}
    if any(adapters.get(variant.key, variant.adapter) != variant.adapter for variant in variants):
        raise UsageError(
            f"{subject} was measured on the embedded model with another adapter, or with none. "
            f"Scores compare only within one model. {cure}"
        )


def first_run(folder: Path) -> Run | None:
    """Return a run of the folder's first variant, which holds the tools as they were then."""
    if not (folder / files.MANIFEST).exists() or not (folder / files.RUNS).exists():
        return None
    fingerprint = files.read_manifest(folder).variants[0].fingerprint
    runs = (run for run in read_runs(folder / files.RUNS) if "tools" not in run.meta)
    return next((run for run in runs if run.settings.get("fingerprint") == fingerprint), None)


def changed_tools(saved: Run, agent: LoadedAgent) -> list[str]:
    """Return the run's tools that are now gone, or described in another way."""
    now = {tool["key"]: tool for tool in agent.recorded_settings(agent.setup)["tools"]}
    shown = ("description", "parameters", "instructions")
    return [
        tool["key"]
        for tool in saved.settings["tools"]
        if tool["key"] not in agent.toolbox.left_out
        and (tool["key"] not in now or any(tool.get(k) != now[tool["key"]].get(k) for k in shown))
    ]
