"""Many questions, concurrent and resumable. The lab runs on this too."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from react_agent.agent.runner import Runner
from react_agent.batch import table
from react_agent.batch.journal import Journal, open_journal, read_runs
from react_agent.batch.questions import Question
from react_agent.core.run import Run, Status
from react_agent.engines.session import Setup
from react_agent.support.errors import UsageError
from react_agent.support.progress import Progress
from react_agent.support.text import digest
from react_agent.support.threads import as_finished


class Job(NamedTuple):
    key: str
    question: str
    meta: dict[str, Any]
    tools: object = None  # schemas, in place of the agent's tools


@dataclass(frozen=True)
class Summary:
    statuses: Counter[str]
    outages: int
    first_outage: str | None
    reused: int
    moved_aside: int
    aside_path: Path


class Keys:
    """Keys by content. Rows that are alike are numbered, so that each has its own run."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def next(self, *content: object) -> str:
        key = digest(content)[:24]
        self._seen[key] += 1
        return key if self._seen[key] == 1 else f"{key}-{self._seen[key]}"


def run_batch(
    runner: Runner,
    questions: Sequence[Question],
    out: Path,
    *,
    concurrency: int,
    fresh: bool,
    progress: Progress,
) -> Summary:
    keys, concurrency = Keys(), runner.concurrency(concurrency)
    jobs = [Job(keys.next(question.text), *question) for question in questions]
    runs = table.journal_of(out)
    with open_journal(runs) as journal:
        if fresh:
            runner.prepare()  # a wrong setting must not cost the old runs
            journal.clear()
        for entry in islice(journal.entries.values(), 1):
            runner = runner.under(entry.prompt)
        if {entry.fingerprint for entry in journal.entries.values()} - {runner.fingerprint}:
            raise UsageError(
                f"{out} holds runs made with other settings (model, prompt set, tools or options). "
                "Choose another --out, or add --fresh to replace them."
            )
        waiting = still_to_run(jobs, journal, runner)
        for done, _ in enumerate(run_jobs(waiting, journal, runner, concurrency), 1):
            progress(done, len(waiting))
        moved_aside = journal.finish((job.key, job.meta) for job in jobs)
        if runs != out:
            table.write(out, runs, questions)
    outages = sum(journal.entries[job.key].outage for job in jobs)
    statuses = Counter(str(journal.entries[job.key].status) for job in jobs)
    cause = (
        next((_outage_cause(run) for run in read_runs(runs) if run.outage), None)
        if outages
        else None
    )
    return Summary(
        statuses, outages, cause, len(jobs) - len(waiting), moved_aside, journal.aside_path
    )


def still_to_run(jobs: Iterable[Job], journal: Journal, runner: Runner) -> list[Job]:
    def is_done(job: Job) -> bool:
        entry = journal.entries.get(job.key)
        if not entry or entry.outage:
            return False
        return entry.status != Status.TIMEOUT or entry.timeout >= runner.options.timeout

    return [job for job in jobs if not is_done(job)]


def run_jobs(
    jobs: Sequence[Job], journal: Journal, runner: Runner, concurrency: int
) -> Iterable[Run]:
    def work(job: Job) -> Run:
        return replace(runner.ask_one_of_many(job.question, setup(job)), key=job.key, meta=job.meta)

    def setup(job: Job) -> Setup | None:
        return None if job.tools is None else runner.with_schemas(job.tools)

    if jobs:
        runner.prepare(setup(jobs[0]))
    for run in as_finished(work, jobs, concurrency):
        journal.add(run)
        yield run


def _outage_cause(run: Run) -> str | None:
    return next((step.error for step in run.steps if step.outcome == "unavailable"), run.error)
