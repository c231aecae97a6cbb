"""Answering a file of questions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from react_agent.agent.options import Options
from react_agent.agent.parts import AgentParts
from react_agent.agent.restoring import saved_defaults
from react_agent.batch import table
from react_agent.batch.adopting import adopt_older_runs, legacy_fingerprint_of
from react_agent.batch.jobs import Job, Keys, is_stuck, run_jobs, still_to_run
from react_agent.batch.journal import Journal, open_journal, read_runs
from react_agent.batch.questions import Question
from react_agent.core.outcome import doubts
from react_agent.support.errors import UsageError
from react_agent.support.migrations import legacy_fingerprint
from react_agent.support.progress import Progress
from react_agent.support.result_sheet import ResultSheet


@dataclass
class BatchOutcome:
    reused: int
    moved_aside: int
    aside_path: Path
    statuses: Counter[str] = field(default_factory=Counter)
    outages: list[str] = field(default_factory=list)  # The cause of each.
    stuck: int = 0  # Runs with a write whose result is unknown.
    doubted: int = 0  # Answers in which the check has something to name.
    writes: int = 0


def run_batch(
    parts: AgentParts,
    questions: Sequence[Question],
    source: Path,
    out: Path,
    *,
    concurrency: int,
    fresh: bool,
    columns: table.RecordColumns,
    progress: Progress,
) -> BatchOutcome:
    keys, concurrency = Keys(), parts.concurrency(concurrency)
    jobs = [Job(keys.next(question.text), question.text, question.meta) for question in questions]
    if columns and not table.is_table(out):
        raise UsageError(
            "--fields adds columns, so --out must end in .csv or .xlsx. "
            "In JSON Lines, each run has the whole record as `book`."
        )
    runs = table.journal_of(out)
    sheet = ResultSheet(out, source) if table.is_table(out) else None
    with open_journal(runs, source=source) as journal:
        if fresh:
            parts.prepare()  # A wrong setting must not cost the old runs.
            journal.clear()
        if changes := _saved_options_in(parts.options, journal):
            parts = parts.changed(**changes)
        _check_same_settings(journal, parts, out)
        adopt_older_runs(jobs, journal, parts)
        waiting = still_to_run(jobs, journal, parts)
        for done, _ in enumerate(run_jobs(waiting, journal, parts, concurrency), 1):
            progress(done, len(waiting))
        moved_aside = journal.finish((job.key, job.meta, parts.address) for job in jobs)
        if sheet:
            table.write(sheet, runs, questions, columns)
    summary = BatchOutcome(len(jobs) - len(waiting), moved_aside, journal.aside_path)
    for run in read_runs(runs):
        summary.statuses[run.status] += 1
        summary.doubted += bool(doubts(run))
        summary.writes += len(run.writes)
        if is_stuck(run, parts):
            summary.stuck += 1
        elif run.outage:
            summary.outages.append(str(run.outage_cause))
    return summary


def _saved_options_in(options: Options, journal: Journal) -> dict[str, object]:
    if not journal.entries:
        return {}
    first = journal.read(next(iter(journal.entries)))
    return saved_defaults(options, first.model, first.prompt_set.ref, first.settings)


def _check_same_settings(journal: Journal, parts: AgentParts, out: Path) -> None:
    stored = {entry.fingerprint for entry in journal.entries.values()}
    for run in (journal.read(k) for k, entry in journal.entries.items() if not entry.fingerprint):
        stored.add(legacy_fingerprint(run.model, run.prompt_set.sha256, run.settings))
    if stored - {None, parts.fingerprint, legacy_fingerprint_of(parts)}:
        raise UsageError(
            f"{out} holds runs made with other settings (model, prompt set, options, tools or "
            "their code). Choose another --out, or add --fresh to replace them."
        )
