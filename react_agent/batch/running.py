"""Answering a file of questions."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from react_agent.agent.loaded import LoadedAgent
from react_agent.batch.jobs import Job, Keys, run_jobs, still_to_run
from react_agent.batch.journal import Journal, open_journal, read_runs
from react_agent.batch.questions import Question
from react_agent.batch.table import is_table
from react_agent.core.run import Run
from react_agent.older_releases.defaults import saved_defaults
from react_agent.older_releases.journals import adopt_older_runs, foreign_fingerprints
from react_agent.support.errors import UsageError, warn
from react_agent.support.progress import Progress


class Batch(NamedTuple):
    """What to ask, and where the runs go."""

    questions: Mapping[int, Question]
    source: Path
    out: Path
    concurrency: int = 4
    fresh: bool = False
    should_retry: Callable[[Run], bool] | None = None

    @property
    def runs_path(self) -> Path:
        """Where the runs are kept. A table cannot hold them, so it gets a file beside it."""
        return _beside(self.out) if is_table(self.out) else self.out


def run_batch(batch: Batch, agent: LoadedAgent, progress: Progress) -> int:
    """Leave a run for each question in the journal, in order. Return how many were reused."""
    keys, concurrency = Keys(), agent.concurrency(batch.concurrency)
    jobs = [Job(keys.next(text), text, meta) for text, meta in batch.questions.values()]
    with open_journal(batch.runs_path, source=batch.source) as journal:
        if batch.fresh:
            agent.prepare()  # A wrong setting must not cost the old runs.
            journal.clear()
        if journal.entries:
            first = journal.read(next(iter(journal.entries)))
            saved = saved_defaults(agent.options, first.model, first.prompt_set.ref, first.settings)
            agent = agent.changed(**saved) if saved else agent
        _check_same_settings(journal, agent, batch.out)
        adopt_older_runs(jobs, journal, agent)
        if not batch.fresh and _beside(batch.source).exists():  # The input is a result sheet.
            lacking = {job.key for job in jobs} - journal.entries.keys()
            for run in read_runs(_beside(batch.source)) if lacking else ():
                if run.key in lacking and run.settings.get("fingerprint") == agent.fingerprint:
                    journal.add(run)
        waiting = still_to_run(jobs, journal, agent, batch.should_retry)
        for done, _ in enumerate(run_jobs(waiting, journal, agent, concurrency), 1):
            progress(done, len(waiting))
        if removed := journal.finish((job.key, job.meta, agent.address) for job in jobs):
            warn(f"{removed} runs of removed rows were moved to {journal.aside_path}.")
    return len(jobs) - len(waiting)


def _beside(table: Path) -> Path:
    return table.with_name(f"{table.name}.jsonl")


def _check_same_settings(journal: Journal, agent: LoadedAgent, out: Path) -> None:
    stored = {entry.fingerprint for entry in journal.entries.values()}
    if stored - {None, agent.fingerprint} or foreign_fingerprints(journal, agent):
        raise UsageError(
            f"{out} holds runs made with other settings (model, prompt set, options, tools or "
            "their code). Choose another --out, or add --fresh to replace them."
        )
