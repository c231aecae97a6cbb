"""An experiment's folder: the names of its files, and its manifest."""

import json
from datetime import date
from pathlib import Path
from typing import Any

from react_agent.agent.options import DECLARED
from react_agent.agent.runner import Runner
from react_agent.lab.labels import tools_of
from react_agent.lab.spec import Spec, Variant
from react_agent.support.errors import UsageError
from react_agent.support.files import check_format, read_bytes, replacing
from react_agent.support.text import difference, to_json

FORMAT = 1
MANIFEST = "experiment.json"
RUNS = "runs.jsonl"
FROZEN = "frozen.sqlite3"
APPROVALS = "scorer.json"
SUMMARY = "summary.json"
REPORT = "report.html"
_SHOWN_OTHERWISE = ("descriptions", "env_file")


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


def write_manifest(spec: Spec, folder: Path, day: str, *, finished: bool) -> None:
    manifest = {
        "format": FORMAT,
        "finished": finished,
        "date": day,
        "questions": spec.questions_path and str(spec.questions_path.resolve()),
        "scorer": spec.scorer_reference,
        "repeats": spec.repeats,
        "variants": [described(variant, spec) for variant in spec.variants],
    }
    write_json(folder / MANIFEST, manifest)


def write_json(path: Path, value: object) -> None:
    with replacing(path) as file:
        file.write(to_json(value, indent=2).encode() + b"\n")


def described(variant: Variant, spec: Spec) -> dict[str, Any]:
    runner, (question, meta) = Runner(variant.options), spec.questions[0]
    setup = runner.setup if (tools := tools_of(meta)) is None else runner.with_schemas(tools)
    recorded = runner.recorded(setup)
    return {
        "name": variant.name,
        "options": {name: recorded.get(name) for name in DECLARED if name not in _SHOWN_OTHERWISE}
        | {
            "model": runner.model_name,
            "prompt": setup.prompts.ref,
            "tools": ",".join(listing.tool.key for listing in setup.listings),
        },
        "first_prompt": runner.first_prompt(question, setup),
    }


def changes(baseline: dict[str, Any], variant: dict[str, Any]) -> str:
    """What sets a variant apart: its options, and its first prompt."""
    before, after = baseline["options"], variant["options"]
    lines = [
        f"{name}: {before[name]} → {value}"
        for name, value in after.items()
        if before[name] != value
    ]
    prompts = difference(
        baseline["first_prompt"], variant["first_prompt"], baseline["name"], variant["name"]
    )
    return "\n".join([*lines, prompts or "The first prompt is the same."])
