"""A folder as a baseline: what it was measured with, and whether that still holds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from react_agent.agent.loaded import LoadedAgent
from react_agent.batch.journal import open_journal, read_runs
from react_agent.core.run import Run
from react_agent.lab import folder as files
from react_agent.lab.labels import row_id
from react_agent.lab.manifest import StoredVariant
from react_agent.lab.scoring.gates import Gate, SavedVariant
from react_agent.lab.scoring.results import Results, score_folder, stored_runs
from react_agent.lab.variants import Variant
from react_agent.support.errors import UsageError

_SHOWN_TO_THE_MODEL = ("description", "parameters", "instructions")


def load_baseline(
    folder: Path, variants: Sequence[Variant | StoredVariant], out: Path
) -> list[SavedVariant]:
    """Return the baseline's scores of these variants, which must be from the same models."""
    if folder.resolve() == out.resolve():
        raise UsageError(f"--baseline must be another folder than {out}, which gets the results.")
    saved = score_folder(folder, unfinished="keep")
    _check_same_models(variants, saved.manifest.variants, folder)
    rows_by_tool = saved.rows_by_tool(with_dropped=True)
    namesakes = _namesakes_in(saved, variants, folder)
    check_same_adapters(
        variants, namesakes, subject=f"The baseline {folder}", remedy="Make a new baseline."
    )
    return [SavedVariant(variant, saved.scores(variant), rows_by_tool) for variant in namesakes]


def _check_same_models(
    variants: Sequence[Variant | StoredVariant], stored: Sequence[StoredVariant], folder: Path
) -> None:
    """Refuse a baseline that was measured on another model, or at another address."""
    addresses = {variant.model: variant.address for variant in stored}
    for variant in variants:
        # A model that only some variants have may be new. Those variants then fail the gate.
        if variant.wording != variants[0].wording:
            continue
        model, _ = variant.key
        address = variant.address
        if model not in addresses:
            measured_on = ", ".join(addresses)
        elif address and addresses[model] not in (None, address):
            measured_on = "another address"
        else:
            continue
        raise UsageError(
            f"The baseline {folder} was measured on {measured_on}, and this is {model}. "
            "Scores compare only within one model. Use its model, or make a new baseline."
        )


def _namesakes_in(
    saved: Results, variants: Sequence[Variant | StoredVariant], folder: Path
) -> list[StoredVariant]:
    """Return the baseline's variants that have the model and the name of one of these."""
    wanted = {variant.key for variant in variants}
    stored = saved.manifest.variants
    namesakes = [variant for variant in stored if variant.key in wanted]
    if not namesakes:
        wordings = dict.fromkeys(variant.wording for variant in stored)
        names = ", ".join(wordings)
        raise UsageError(f"{folder} has no variant of the same name. It has: {names}.")
    with_runs = [variant for variant in namesakes if saved.runs[variant.key]]
    if with_runs:
        return with_runs
    if not saved.manifest.finished:
        raise UsageError(f"The first variant in {folder} is unfinished, so it is no baseline yet.")
    return namesakes


def copy_baseline_runs(baseline: Path, gate: Gate, folder: Path) -> None:
    """Keep the runs that the gate compares with, so that it stands when the baseline has gone."""
    wanted = {each.variant.key for each in gate.saved or ()}
    with open_journal(folder / files.BASELINE_RUNS, is_ours=True, shares_texts=True) as journal:
        journal.clear()
        for variant, run in stored_runs(baseline, files.read_manifest(baseline)):
            if variant.key in wanted:
                meta = run.meta | {"variant": variant.wording}
                journal.add(replace(run, model=variant.model, meta=meta))


def with_todays_labels(gate: Gate, results: Results, folder: Path) -> Gate:
    """Return the gate with the baseline's runs scored as those in `results` are."""
    path = folder / files.BASELINE_RUNS
    lacks_its_scorer = results.approvals and not results.scorer
    if not gate.saved or not path.exists() or lacks_its_scorer:
        return gate

    rescored = Results(results.manifest, results.scorer)
    for run in read_runs(path):
        row = row_id(run.question, run.meta)
        if row in results.rows:
            key = (run.model, run.meta["variant"])
            todays_meta = results.metas.get(row, run.meta)
            rescored.add(key, run, todays_meta)

    saved = []
    for each in gate.saved:
        # A tool must not slip out of the gate by losing all of its questions.
        unasked = {}
        for tool, rows in each.rows_by_tool.items():
            if results.rows.keys().isdisjoint(rows):
                unasked[tool] = rows
        rows_by_tool = unasked | rescored.rows_by_tool()
        scores = rescored.scores(each.variant)
        saved.append(SavedVariant(each.variant, scores, rows_by_tool))
    return structs.replace(gate, saved=saved)


def check_same_adapters(
    variants: Sequence[Variant | StoredVariant],
    stored: Sequence[StoredVariant],
    subject: str,
    remedy: str,
) -> None:
    """Refuse to set runs beside another adapter's, as its effect would pass for an edit's."""
    adapters = {variant.key: variant.adapter for variant in stored}
    for variant in variants:
        stored_adapter = adapters.get(variant.key, variant.adapter)
        if stored_adapter != variant.adapter:
            raise UsageError(
                f"{subject} was measured on the embedded model with another adapter, or with none. "
                f"Scores compare only within one model. {remedy}"
            )


def first_run(folder: Path) -> Run | None:
    """Return a run of the folder's first variant, which holds the tools as they were then."""
    runs_path = folder / files.RUNS
    if not (folder / files.MANIFEST).exists() or not runs_path.exists():
        return None
    fingerprint = files.read_manifest(folder).variants[0].fingerprint
    for run in read_runs(runs_path):
        has_own_tools = "tools" in run.meta
        if not has_own_tools and run.settings.get("fingerprint") == fingerprint:
            return run
    return None


def changed_tools(saved: Run, agent: LoadedAgent) -> list[str]:
    """Return the run's tools that are now gone, or described in another way."""
    settings = agent.recorded_settings(agent.setup)
    current = {tool["key"]: tool for tool in settings["tools"]}
    changed = []
    for tool in saved.settings["tools"]:
        key = tool["key"]
        if key in agent.toolbox.left_out:
            continue
        if key not in current or not _is_shown_alike(tool, current[key]):
            changed.append(key)
    return changed


def _is_shown_alike(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    return all(old.get(part) == new.get(part) for part in _SHOWN_TO_THE_MODEL)
