"""A folder as a baseline: what it was measured with, and whether that still holds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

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


def load_baseline(
    folder: Path, variants: Sequence[Variant | StoredVariant], out: Path
) -> list[SavedVariant]:
    """Return the baseline's scores of these variants, which must be from the same models."""
    if folder.resolve() == out.resolve():
        raise UsageError(f"--baseline must be another folder than {out}, which gets the results.")
    saved = score_folder(folder, unfinished="keep")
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
    wanted, groups = {variant.key for variant in variants}, saved.rows_by_tool(with_dropped=True)
    namesakes = [variant for variant in saved.manifest.variants if variant.key in wanted]
    if not namesakes:
        names = ", ".join(dict.fromkeys(variant.wording for variant in saved.manifest.variants))
        raise UsageError(f"{folder} has no variant of the same name. It has: {names}.")
    namesakes = [variant for variant in namesakes if saved.runs[variant.key]] or namesakes
    if not saved.manifest.finished and not saved.runs[namesakes[0].key]:
        raise UsageError(f"The first variant in {folder} is unfinished, so it is no baseline yet.")
    check_same_adapters(variants, namesakes, f"The baseline {folder}", "Make a new baseline.")
    return [SavedVariant(variant, saved.scores(variant), groups) for variant in namesakes]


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
    if not (gate.saved and path.exists()) or lacks_its_scorer:
        return gate
    before = Results(results.manifest, results.scorer)
    for run in read_runs(path):
        if (row := row_id(run.question, run.meta)) in results.rows:
            before.add((run.model, run.meta["variant"]), run, results.metas.get(row, run.meta))
    saved = []
    for each in gate.saved:
        # A tool must not slip out of the gate by losing all of its questions.
        groups = each.rows_by_tool.items()
        unasked = {tool: rows for tool, rows in groups if results.rows.keys().isdisjoint(rows)}
        rows_by_tool = unasked | before.rows_by_tool()
        saved.append(SavedVariant(each.variant, before.scores(each.variant), rows_by_tool))
    return structs.replace(gate, saved=saved)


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
