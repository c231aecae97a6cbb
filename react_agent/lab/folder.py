"""An experiment's folder: the names of its files, and its manifest."""

import json
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from react_agent.agent.asking import first_prompt
from react_agent.agent.options import DECLARED
from react_agent.lab.scoring.labels import tools_of
from react_agent.lab.spec import Spec
from react_agent.lab.variants import Variant, descriptions_in
from react_agent.models.protocol import estimate_tokens
from react_agent.support.errors import UsageError
from react_agent.support.files import check_format, read_bytes
from react_agent.support.output import Output

FORMAT = 1
MANIFEST = "experiment.json"
SPEC = "spec.toml"
QUESTIONS = "questions.jsonl"
RUNS = "runs.jsonl"
FROZEN = "frozen.sqlite3"
APPROVALS = "scorer.json"
SUMMARY = "summary.json"
REPORT = "report.html"
CHANGES = "changes.json"
_NOT_SHOWN_AS_OPTIONS = ("descriptions", "env_file", "approve")
# What tells the files that we write again, and that a user may edit, from someone else's.
MARKS = {SUMMARY: rb'"variants"', REPORT: rb"<title>(Audit|Experiment) report"}


def output(folder: Path, name: str) -> Output:
    return Output(folder / name, MARKS[name])


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads(read_bytes(folder / MANIFEST))
        found = manifest["format"]
    except (ValueError, LookupError, TypeError):
        raise UsageError(
            f"{folder} is not an experiment's folder: it has no readable {MANIFEST}."
        ) from None
    check_format(found, FORMAT, folder)
    # The first release kept no date.
    return {"date": str(date.fromtimestamp((folder / MANIFEST).stat().st_mtime))} | manifest


def manifest_of(spec: Spec, folder: Path) -> dict[str, Any]:
    def stored(path: Path | None) -> str | None:
        """Return the path to store. It is relative for a file that moves with the folder."""
        if not path:
            return None
        path, home = path.resolve(), folder.resolve()
        return str(path.relative_to(home) if path.is_relative_to(home) else path)

    return {
        "format": FORMAT,
        "finished": False,
        "date": str(date.today()),
        "spec": stored(spec.path),
        "questions": stored(spec.questions_path),
        "scorer": spec.scorer_reference,
        "repeats": spec.repeats,
        "both_orders": spec.both_orders,
        "audit": spec.is_audit,
        "doubtful": spec.doubtful,
        "runs": len(spec.variants) * len(spec.questions) * spec.runs_a_question,
        "variants": [describe(variant, spec) for variant in spec.variants],
    }


def describe_model(variant: Variant) -> dict[str, Any]:
    parts = variant.parts
    about: dict[str, Any] = {"wording": variant.wording, "address": parts.address}
    return about | {"options": {"model": parts.model_name}}


def describe(variant: Variant, spec: Spec) -> dict[str, Any]:
    """Return what the report shows of a variant, so that it needs neither tools nor a model."""
    parts, (question, meta) = variant.parts, spec.questions[0]
    setup = parts.setup_for(tools_of(meta))
    recorded = parts.recorded_settings(setup)
    shared = parts.setup.listings if any(tools_of(m) is None for _, m in spec.questions) else []
    # Rows' own tools can be thousands, so of those only the varied descriptions are kept.
    kept = {key for listing in shared for key in listing.descriptions}
    kept |= {key for other in spec.variants for key in other.parts.options.descriptions or ()}
    descriptions = descriptions_in(parts, spec.questions)
    whole, key, sentence = variant.ablated or (None, None, None)
    return {
        "name": variant.name,
        **describe_model(variant),
        "fingerprint": parts.fingerprint,
        "options": {
            name: recorded.get(name) for name in DECLARED if name not in _NOT_SHOWN_AS_OPTIONS
        }
        | {"model": parts.model_name, "prompt": setup.prompts.ref, "tools": ",".join(setup.names)},
        "inherited": variant.inherited,
        "default_prompt": parts.options.prompt is None or "prompt" in variant.inherited,
        "tuned": variant.tuned,
        "started_from": variant.started_from,
        "ablation": whole and {"whole": whole.fingerprint, "key": key, "sentence": sentence},
        "descriptions": {key: min(texts) for key, texts in descriptions.items() if key in kept},
        "tokens": {
            listing.tool.key: estimate_tokens(parts.setup.prompts.tool_entry(listing))
            for listing in shared
        },
        "first_prompt": first_prompt(parts, question, replace(setup, context_window=None)),
    }
