"""Running a spec into a folder."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from react_agent.agent.runner import Runner
from react_agent.batch import Job, Keys, Progress, run_jobs, still_to_run
from react_agent.batch.journal import open_journal
from react_agent.lab.spec import Spec, Variant
from react_agent.recording import Freezer
from react_agent.support.errors import UsageError, require_extra
from react_agent.support.files import check_format, read_bytes, replacing
from react_agent.support.text import difference, to_json

FORMAT = 1
MANIFEST = "experiment.json"
RUNS = "runs.jsonl"
FROZEN = "frozen.sqlite3"
_PASSES = 2  # an outage gets a second try


@dataclass(frozen=True)
class Counts:
    total: int
    reused: int


def run_experiment(spec: Spec, folder: Path, progress: Progress) -> Counts:
    _check(spec, folder)
    with open_journal(folder / RUNS) as journal:
        _write_manifest(spec, folder, finished=False)
        planned = list(_plan(spec))
        total = sum(len(jobs) for _, jobs in planned)
        to_run = sum(
            len(still_to_run(jobs, journal, Runner(variant.options))) for variant, jobs in planned
        )
        finished: set[str | None] = set()
        # A variant at a time, so that a model's cached prompt serves the next question too.
        for variant, jobs in planned * _PASSES:
            runner = Runner(variant.options)  # a new one forgets which services were down
            runner.wrap_tools(Freezer(folder / FROZEN, runner.settings.redact).wrap)
            waiting = still_to_run(jobs, journal, runner)
            for run in run_jobs(waiting, journal, runner, runner.concurrency(spec.concurrency)):
                finished.add(run.key)
                progress(len(finished), to_run)
        journal.finish((job.key, job.meta) for _, jobs in planned for job in jobs)
        _write_manifest(spec, folder, finished=True)
    return Counts(total, total - to_run)


def dry_run(spec: Spec) -> Iterator[str]:
    baseline, *others = (_described(variant, spec) for variant in spec.variants)
    yield f"== {baseline['name']} (baseline)\n{baseline['first_prompt']}\n"
    for other in others:
        yield f"== {other['name']}\n{changes(baseline, other)}\n"
    variants, questions = len(spec.variants), len(spec.questions)
    total = variants * questions * spec.repeats
    yield f"{total} runs: {variants} variants × {questions} questions × {spec.repeats} repeats"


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


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads(read_bytes(folder / MANIFEST))
        found = manifest["format"]
    except (ValueError, LookupError, TypeError):
        raise UsageError(
            f"{folder} is not an experiment's folder: it has no readable {MANIFEST}."
        ) from None
    check_format(found, FORMAT, folder)
    return manifest


def _check(spec: Spec, folder: Path) -> None:
    require_extra("lab")
    if (folder / MANIFEST).exists():
        read_manifest(folder)
    elif taken := [name for name in ("summary.json", "report.html") if (folder / name).exists()]:
        raise UsageError(
            f"{folder} has a {taken[0]} that is not an experiment's. Choose another --out."
        )
    for variant in spec.variants:
        try:
            runner = Runner(variant.options)
            runner.concurrency(spec.concurrency)
            runner.check() if runner.is_embedded else runner.prepare()
        except UsageError as error:
            raise UsageError(f"variant {variant.name}: {error}") from None


def _plan(spec: Spec) -> Iterator[tuple[Variant, list[Job]]]:
    keys = Keys()
    for variant in spec.variants:
        runner = Runner(variant.options)
        settings = runner.fingerprint, float(variant.options.timeout), runner.setup.context
        jobs = [
            Job(
                keys.next(settings, text, repeat),
                text,
                meta | {"variant": variant.name, "repeat": repeat},
            )
            for text, meta in spec.questions
            for repeat in range(1, spec.repeats + 1)
        ]
        yield variant, jobs


def _described(variant: Variant, spec: Spec) -> dict[str, Any]:
    runner, options = Runner(variant.options), variant.options
    shown = ("engine", "parser", "memory", "max_steps", "timeout", "offline")
    return {
        "name": variant.name,
        "options": {name: getattr(options, name) for name in shown}
        | {
            "model": runner.model_name,
            "prompt": runner.setup.prompts.ref,
            "tools": ",".join(tool.key for tool in runner.setup.tools),
            "search": runner.services.search_name,
            "guide": runner.setup.guide,
        },
        "first_prompt": runner.first_prompt(spec.questions[0].text),
    }


def _write_manifest(spec: Spec, folder: Path, *, finished: bool) -> None:
    manifest = {
        "format": FORMAT,
        "finished": finished,
        "questions": str(spec.questions_path.resolve()),
        "repeats": spec.repeats,
        "variants": [_described(variant, spec) for variant in spec.variants],
    }
    with replacing(folder / MANIFEST) as file:
        file.write(to_json(manifest, indent=2).encode())
