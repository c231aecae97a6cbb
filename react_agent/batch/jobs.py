"""Running questions into a journal, and telling which of them it already holds."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from react_agent.agent.asking import ask_one_of_many
from react_agent.agent.parts import AgentParts
from react_agent.agent.resuming import legacy_fingerprint
from react_agent.batch.journal import Journal
from react_agent.core.run import Run, Status
from react_agent.support.text import digest
from react_agent.support.threads import Cancellation, as_finished


class Job(NamedTuple):
    key: str
    question: str
    meta: dict[str, Any]
    tools: object = None  # These bare schemas replace the agent's tools.
    reverse: bool = False  # This lists the tools in reverse.


class Keys:
    """Makes keys from content. Rows that are alike are numbered, so that each has its own run."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def next(self, *content: object) -> str:
        key = digest(content)[:24]
        self._seen[key] += 1
        return key if self._seen[key] == 1 else f"{key}-{self._seen[key]}"


def still_to_run(jobs: Sequence[Job], journal: Journal, parts: AgentParts) -> list[Job]:
    def is_done(job: Job) -> bool:
        entry = journal.entries.get(job.key)
        if not entry or entry.outage:
            return False
        return entry.status != Status.TIMEOUT or entry.timeout >= parts.options.timeout

    _migrate_legacy_runs(jobs, journal, parts)
    return [job for job in jobs if not is_done(job)]


def run_jobs(
    jobs: Sequence[Job],
    journal: Journal,
    parts: AgentParts,
    concurrency: int,
    cancellation: Cancellation | None = None,
) -> Iterator[Run]:
    def work(job: Job) -> Run:
        setup = parts.setup_for(job.tools, reverse=job.reverse)
        run = ask_one_of_many(parts, job.question, setup=setup, cancellation=cancellation)
        return replace(run, key=job.key, meta=job.meta)

    if jobs:
        parts.prepare()
    for run in as_finished(work, jobs, parts.concurrency(concurrency)):
        if cancellation and run.status == Status.INTERRUPTED:
            cancellation.check()
        journal.add(run)
        yield run


def legacy_fingerprint_of(parts: AgentParts, tools: object = None) -> str:
    setup = parts.setup_for(tools)
    return legacy_fingerprint(
        parts.model_name, setup.prompts.sha256, parts.recorded_settings(setup)
    )


def _migrate_legacy_runs(jobs: Iterable[Job], journal: Journal, parts: AgentParts) -> None:
    """Give today's key and fingerprint to each run that an earlier release made for a job."""
    if not journal.legacy_keys:
        return
    shared = legacy_fingerprint_of(parts)
    for job in jobs:
        fingerprint = shared if job.tools is None else legacy_fingerprint_of(parts, job.tools)
        old_keys = journal.legacy_keys.get(
            (fingerprint, job.question, str(job.meta.get("repeat"))), []
        )
        entry = journal.entries.get(job.key)
        if old_keys and not job.reverse and not (entry and entry.fingerprint):
            old_keys.remove(key := job.key if job.key in old_keys else old_keys[0])
            run = journal.read(key)
            del journal.entries[key]
            added: dict[str, Any] = {"fingerprint": parts.fingerprint}
            if parts.options.short_records:
                added["short_records"] = True
            journal.add(replace(run, key=job.key, settings=run.settings | added))
