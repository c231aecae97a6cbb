"""Answering a file of questions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from react_agent.agent.options import Options
from react_agent.agent.parts import AgentParts
from react_agent.agent.resuming import saved_options
from react_agent.batch import table
from react_agent.batch.jobs import Job, Keys, legacy_fingerprint_of, run_jobs, still_to_run
from react_agent.batch.journal import Journal, open_journal, read_runs
from react_agent.batch.questions import Question
from react_agent.support.errors import UsageError
from react_agent.support.progress import Progress


@dataclass(frozen=True)
class BatchOutcome:
    statuses: Counter[str]
    outages: int
    first_outage: str | None
    reused: int
    moved_aside: int
    aside_path: Path


def run_batch(
    parts: AgentParts,
    questions: Sequence[Question],
    out: Path,
    *,
    concurrency: int,
    fresh: bool,
    progress: Progress,
) -> BatchOutcome:
    keys, concurrency = Keys(), parts.concurrency(concurrency)
    jobs = [Job(keys.next(question.text), question.text, question.meta) for question in questions]
    runs = table.journal_of(out)
    with open_journal(runs) as journal:
        if fresh:
            parts.prepare()  # A wrong setting must not cost the old runs.
            journal.clear()
        if changes := _saved_options_in(parts.options, journal):
            parts = parts.changed(**changes)
        _check_same_settings(journal, parts, out)
        waiting = still_to_run(jobs, journal, parts)
        for done, _ in enumerate(run_jobs(waiting, journal, parts, concurrency), 1):
            progress(done, len(waiting))
        moved_aside = journal.finish((job.key, job.meta) for job in jobs)
        if runs != out:
            table.write(out, runs, questions)
    outages = sum(journal.entries[job.key].outage for job in jobs)
    statuses = Counter(str(journal.entries[job.key].status) for job in jobs)
    causes = (run.outage_cause for run in read_runs(runs) if run.outage)
    first_outage = next(causes, None) if outages else None
    reused = len(jobs) - len(waiting)
    return BatchOutcome(statuses, outages, first_outage, reused, moved_aside, journal.aside_path)


def _saved_options_in(options: Options, journal: Journal) -> dict[str, object]:
    if not journal.entries:
        return {}
    first = journal.read(next(iter(journal.entries)))
    return saved_options(options, first.model, first.prompt_set.ref, first.settings)


def _check_same_settings(journal: Journal, parts: AgentParts, out: Path) -> None:
    stored = {entry.fingerprint for entry in journal.entries.values()}
    stored |= {fingerprint for fingerprint, _, _ in journal.legacy_keys}
    if stored - {None, parts.fingerprint, legacy_fingerprint_of(parts)}:
        raise UsageError(
            f"{out} holds runs made with other settings (model, prompt set, options, tools or "
            "their code). Choose another --out, or add --fresh to replace them."
        )
