"""Running a spec into a folder."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from react_agent.agent.runner import Runner
from react_agent.batch import Job, Keys, run_jobs, still_to_run
from react_agent.batch.journal import open_journal
from react_agent.batch.questions import Question
from react_agent.core.frozen import Freezer
from react_agent.core.model import estimate_tokens
from react_agent.lab import folder as files
from react_agent.lab.labels import tools_of, unit
from react_agent.lab.power import smallest_effect
from react_agent.lab.spec import Spec, Variant
from react_agent.support.errors import UsageError, require_extra
from react_agent.support.progress import Progress

_PASSES = 2  # an outage gets a second try
_USUAL_CALLS = 3  # a search, a lookup and the answer
_USUAL_REPLY = 60  # tokens
_SAMPLED_PROMPTS = 50


class Counts(NamedTuple):
    total: int
    reused: int


def run_spec(
    spec: Spec,
    folder: Path,
    progress: Progress,
    *,
    fresh: bool = False,
    admit: Callable[[int, int], int] = lambda calls_made, waiting: waiting,
) -> Counts:
    """`admit` is told of the model calls since it was last asked, and lets so many runs start."""
    check(spec, folder)
    with open_journal(folder / files.RUNS) as journal:
        day = str(date.today())
        if fresh:
            journal.clear()
            (folder / files.FROZEN).unlink(missing_ok=True)
        elif (folder / files.MANIFEST).exists():
            manifest = files.read_manifest(folder)
            spec, day = _as_begun(spec, manifest["variants"]), manifest["date"]
        keys = Keys()
        planned = [
            (variant, jobs_of(variant, spec.questions, spec.repeats, keys))
            for variant in spec.variants
        ]
        total = sum(len(jobs) for _, jobs in planned)
        to_run = sum(
            len(still_to_run(jobs, journal, Runner(variant.options))) for variant, jobs in planned
        )
        day = str(date.today()) if to_run else day
        files.write_manifest(spec, folder, day, finished=False)
        finished: set[str | None] = set()
        # A variant at a time, so that a model's cached prompt serves the next question too.
        for variant, jobs in planned * _PASSES:
            runner = frozen_runner(variant, folder)  # a new one forgets which services were down
            waiting = still_to_run(jobs, journal, runner)
            calls = 0
            while count := admit(calls, len(waiting)):
                admitted, waiting, calls = waiting[:count], waiting[count:], 0
                for run in run_jobs(
                    admitted, journal, runner, runner.concurrency(spec.concurrency)
                ):
                    finished.add(run.key)
                    calls += run.usage.model_calls
                    progress(len(finished), to_run)
        journal.finish((job.key, job.meta) for _, jobs in planned for job in jobs)
        (folder / files.APPROVALS).unlink(missing_ok=True)
        files.write_manifest(spec, folder, day, finished=True)
    return Counts(total, total - to_run)


def dry_run(spec: Spec) -> Iterator[str]:
    baseline, *others = (files.described(variant, spec) for variant in spec.variants)
    yield f"== {baseline['name']} (baseline)\n{baseline['first_prompt']}\n"
    for other in others:
        yield f"== {other['name']}\n{files.changes(baseline, other)}\n"
    variants, questions = len(spec.variants), len(spec.questions)
    total = variants * questions * spec.repeats
    yield f"{total} runs: {variants} variants × {questions} questions × {spec.repeats} repeats"
    tokens = (
        sum(_tokens_a_run(variant, spec.questions) for variant in spec.variants)
        * questions
        * spec.repeats
    )
    calls = (
        "1 model call"
        if all(v.options.first_call for v in spec.variants)
        else f"{_USUAL_CALLS} model calls"
    )
    yield f"About {tokens:,.0f} tokens, at {calls} a run."
    yield smallest_effect(
        len({unit(*question) for question in spec.questions}), max(len(others), 1)
    )


def check(spec: Spec, folder: Path) -> None:
    require_extra("lab")
    if (folder / files.MANIFEST).exists():
        files.read_manifest(folder)
    elif taken := [name for name in (files.SUMMARY, files.REPORT) if (folder / name).exists()]:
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


def frozen_runner(variant: Variant, folder: Path) -> Runner:
    runner = Runner(variant.options)
    runner.setup = replace(
        runner.setup, run_tool=Freezer(folder / files.FROZEN, runner.settings.redact).run
    )
    return runner


def jobs_of(variant: Variant, questions: Sequence[Question], repeats: int, keys: Keys) -> list[Job]:
    runner = Runner(variant.options)
    settings = runner.fingerprint, float(variant.options.timeout), runner.setup.context
    return [
        Job(
            keys.next(settings, unit(text, meta), repeat),
            text,
            meta | {"variant": variant.name, "repeat": repeat},
            tools_of(meta),
        )
        for text, meta in questions
        for repeat in range(1, repeats + 1)
    ]


def _as_begun(spec: Spec, stored: list[dict[str, Any]]) -> Spec:
    """A variant that names no prompt set keeps the default with which the folder began."""
    begun = {(each["options"]["model"], each["name"]): each["options"]["prompt"] for each in stored}
    variants = []
    for variant in spec.variants:
        runner = Runner(variant.options)
        prompt = begun.get((runner.model_name, variant.name)) or begun.get(
            (runner.model_name, spec.variants[0].name), ""
        )
        # Only an older version of the default: another set was once asked for, and no longer is.
        if prompt.startswith("books@"):
            runner = runner.under(prompt)
        variants.append(replace(variant, options=runner.options))
    return replace(spec, variants=variants)


def _tokens_a_run(variant: Variant, questions: Sequence[Question]) -> float:
    runner, sample = Runner(variant.options), questions[:_SAMPLED_PROMPTS]
    setups = (
        None if (tools := tools_of(meta)) is None else runner.with_schemas(tools)
        for _, meta in sample
    )
    prompts = [
        runner.first_prompt(text, setup) for (text, _), setup in zip(sample, setups, strict=True)
    ]
    calls = 1 if variant.options.first_call else _USUAL_CALLS
    return calls * (sum(map(estimate_tokens, prompts)) / len(prompts) + _USUAL_REPLY * calls)
