"""An experiment's folder: the names of its files, and reading and writing its manifest."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from msgspec import to_builtins

from react_agent.agent.asking import first_prompt
from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.options import DECLARED
from react_agent.engines.setup import EngineSetup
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
from react_agent.prompting.listing import Listing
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
DRAFTS = "workbench.json"
ASKED = "workbench-runs"
# A user may edit these files. The patterns tell them from someone else's of the same name.
SIGNATURES = {SUMMARY: rb'"variants"', REPORT: rb"<title>(Audit|Experiment) report"}
_NOT_FOR_GIT = (".*.lock", f"{FROZEN}*", DRAFTS, f"{ASKED}/")


def output(folder: Path, name: str) -> Output:
    """Return the summary or the report as a file to write. Refuse one that is someone else's."""
    return Output(folder / name, SIGNATURES[name])


def make_folder(folder: Path, source: Path | None) -> None:
    """Make a folder that can be committed, and is no more readable than its questions."""
    folder.mkdir(permitted_mode(folder, source), parents=True, exist_ok=True)
    gitignore = folder / ".gitignore"
    if not gitignore.exists():
        text = "".join(f"{pattern}\n" for pattern in _NOT_FOR_GIT)
        with replacing(gitignore) as file:
            file.write(text.encode())


def read_manifest(folder: Path) -> Manifest:
    """Read the folder's manifest, which an older release may have written."""
    path = folder / MANIFEST
    try:
        stored = json.loads(read_bytes(path))
        check_format(stored["format"], FORMAT, folder)
        modified = date.fromtimestamp(path.stat().st_mtime)
        current = current_manifest(stored, modified)
    except (ValueError, LookupError, TypeError):
        cause = f"it has no readable {MANIFEST}"
        raise UsageError(f"{folder} is not an experiment's folder: {cause}.") from None
    return checked(current | {"format": FORMAT}, Manifest, f"{path}: ")


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_json(folder / MANIFEST, to_builtins(manifest))


def manifest_of(spec: Spec, folder: Path) -> Manifest:
    """Build the manifest of a spec, with its paths relative to the folder."""

    def relative(path: Path | str | None) -> str | None:
        return relative_path(path, folder) if path else None

    variants = [_stored_variant(variant, spec, folder) for variant in spec.variants]
    for variant, name in zip(variants, prompt_file_names(spec.variants), strict=True):
        variant.prompt_file = name
    return Manifest(
        date=str(date.today()),
        spec=relative(spec.path),
        questions=relative(spec.questions_path),
        scorer=relative(spec.scorer_reference),
        repeats=spec.repeats,
        both_orders=spec.both_orders,
        audit=spec.is_audit,
        doubtful=spec.doubtful,
        runs=len(spec.variants) * len(spec.questions) * spec.runs_a_question,
        models=spec.models,
        variants=variants,
    )


def _stored_variant(variant: Variant, spec: Spec, folder: Path) -> StoredVariant:
    """Record a variant as it is set up for the first question."""
    agent = variant.agent
    question, meta = spec.questions[0]
    setup = agent.setup_for(tools_of(meta))
    options = _stored_options(agent, setup, folder)
    shared = _shared_listings(agent, spec)
    descriptions = _stored_descriptions(agent, spec, shared)

    tokens = {}
    for listing in shared:
        entry = setup.prompts.tool_entry(listing)
        tokens[listing.tool.key] = estimate_tokens(entry)

    ablation = None
    if ablated := variant.ablated:
        ablation = Ablation(ablated.whole.fingerprint, ablated.key, ablated.sentence)

    unlimited = replace(setup, context_window=None)
    return StoredVariant(
        model=agent.model_name,
        wording=variant.wording,
        address=agent.address,
        adapter=agent.adapter,
        fingerprint=agent.fingerprint,
        options=options,
        default_prompt=agent.options.prompt is None or variant.has_kept_prompt,
        tuned=variant.tuned,
        started_from=variant.started_from,
        ablation=ablation,
        descriptions=descriptions,
        tokens=tokens,
        first_prompt=first_prompt(agent, question, unlimited, history_of(meta)),
    )


def _stored_options(agent: LoadedAgent, setup: EngineSetup, folder: Path) -> dict[str, Any]:
    recorded = agent.recorded_settings(setup)
    prompt = setup.prompts.ref
    if Path(prompt).is_file():
        prompt = relative_path(prompt, folder)
    options = {name: recorded.get(name) for name in DECLARED if name != "descriptions"}
    options["model"] = agent.model_name
    options["prompt"] = prompt
    options["tools"] = ",".join(setup.names)
    return options


def _shared_listings(agent: LoadedAgent, spec: Spec) -> Sequence[Listing]:
    """Return the agent's tools, unless every question brings its own."""
    if any(tools_of(meta) is None for _, meta in spec.questions):
        return agent.setup.listings
    return []


def _stored_descriptions(
    agent: LoadedAgent, spec: Spec, shared: Sequence[Listing]
) -> dict[str, str]:
    kept: set[str] = set()
    for listing in shared:
        kept.update(listing.descriptions)
    # Rows' own tools can be thousands, so of those only the varied descriptions are kept.
    for variant in spec.variants:
        kept.update(variant.agent.options.descriptions or ())
    descriptions = descriptions_in(agent, spec.questions)
    return {key: min(texts) for key, texts in descriptions.items() if key in kept}
