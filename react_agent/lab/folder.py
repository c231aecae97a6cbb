"""An experiment's folder: the names of its files, and reading and writing its manifest."""

import json
from dataclasses import replace
from datetime import date
from pathlib import Path

from msgspec import to_builtins

from react_agent.agent.asking import first_prompt
from react_agent.agent.options import DECLARED
from react_agent.files.output import Output
from react_agent.files.paths import relative_path
from react_agent.files.reading import check_format, read_bytes
from react_agent.files.writing import permitted_mode, replacing, write_json
from react_agent.lab.labels import history_of, tools_of
from react_agent.lab.manifest import FORMAT, Ablation, Manifest, StoredVariant
from react_agent.lab.prompt_files import prompt_file_names
from react_agent.lab.spec import Spec
from react_agent.lab.variants import Variant, descriptions_in
from react_agent.models.protocol import estimate_tokens
from react_agent.older_releases.records import current_manifest
from react_agent.support.checking import checked
from react_agent.support.errors import UsageError

MANIFEST = "experiment.json"
SPEC = "spec.toml"
QUESTIONS = "questions.jsonl"
RUNS = "runs.jsonl"
BASELINE_RUNS = "baseline-runs.jsonl"
FROZEN = "frozen.sqlite3"
APPROVALS = "scorer.json"
GATE = "gate.json"
SUMMARY = "summary.json"
REPORT = "report.html"
CHANGES = "changes.json"
DRAFTS, ASKED = "workbench.json", "workbench-runs"
# A user may edit these files. The patterns tell them from someone else's of the same name.
SIGNATURES = {SUMMARY: rb'"variants"', REPORT: rb"<title>(Audit|Experiment) report"}
_NOT_FOR_GIT = (".*.lock", f"{FROZEN}*", DRAFTS, f"{ASKED}/")


def output(folder: Path, name: str) -> Output:
    return Output(folder / name, SIGNATURES[name])


def make_folder(folder: Path, source: Path | None) -> None:
    """Make a folder that can be committed, and is no more readable than its questions."""
    folder.mkdir(permitted_mode(folder, source), parents=True, exist_ok=True)
    if not (ignored := folder / ".gitignore").exists():
        with replacing(ignored) as file:
            file.write("".join(f"{pattern}\n" for pattern in _NOT_FOR_GIT).encode())


def read_manifest(folder: Path) -> Manifest:
    try:
        stored = json.loads(read_bytes(path := folder / MANIFEST))
        check_format(stored["format"], FORMAT, folder)
        current = current_manifest(stored, date.fromtimestamp(path.stat().st_mtime))
    except (ValueError, LookupError, TypeError):
        cause = f"it has no readable {MANIFEST}"
        raise UsageError(f"{folder} is not an experiment's folder: {cause}.") from None
    return checked(current | {"format": FORMAT}, Manifest, f"{path}: ")


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_json(folder / MANIFEST, to_builtins(manifest))


def manifest_of(spec: Spec, folder: Path) -> Manifest:
    def stored(path: Path | str | None) -> str | None:
        return relative_path(path, folder) if path else None

    variants = [_to_store(variant, spec, folder) for variant in spec.variants]
    for variant, name in zip(variants, prompt_file_names(spec.variants), strict=True):
        variant.prompt_file = name
    return Manifest(
        date=str(date.today()),
        spec=stored(spec.path),
        questions=stored(spec.questions_path),
        scorer=stored(spec.scorer_reference),
        repeats=spec.repeats,
        both_orders=spec.both_orders,
        audit=spec.is_audit,
        doubtful=spec.doubtful,
        runs=len(spec.variants) * len(spec.questions) * spec.runs_a_question,
        models=spec.models,
        variants=variants,
    )


def _to_store(variant: Variant, spec: Spec, folder: Path) -> StoredVariant:
    agent, (question, meta) = variant.agent, spec.questions[0]
    setup = agent.setup_for(tools_of(meta))
    recorded = agent.recorded_settings(setup)
    shared = agent.setup.listings if any(tools_of(m) is None for _, m in spec.questions) else []
    # Rows' own tools can be thousands, so of those only the varied descriptions are kept.
    kept = {key for listing in shared for key in listing.descriptions}
    kept |= {key for other in spec.variants for key in other.agent.options.descriptions or ()}
    descriptions = descriptions_in(agent, spec.questions)
    ref = setup.prompts.ref
    prompt = relative_path(ref, folder) if Path(ref).is_file() else ref
    return StoredVariant(
        model=agent.model_name,
        wording=variant.wording,
        address=agent.address,
        adapter=agent.adapter,
        fingerprint=agent.fingerprint,
        options={name: recorded.get(name) for name in DECLARED if name != "descriptions"}
        | {"model": agent.model_name, "prompt": prompt, "tools": ",".join(setup.names)},
        default_prompt=agent.options.prompt is None or variant.has_kept_prompt,
        tuned=variant.tuned,
        started_from=variant.started_from,
        ablation=variant.ablated and Ablation(variant.ablated[0].fingerprint, *variant.ablated[1:]),
        descriptions={key: min(texts) for key, texts in descriptions.items() if key in kept},
        tokens={each.tool.key: estimate_tokens(setup.prompts.tool_entry(each)) for each in shared},
        first_prompt=first_prompt(
            agent, question, replace(setup, context_window=None), history_of(meta)
        ),
    )
