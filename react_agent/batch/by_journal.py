"""Planning a batch whose input has no refs, by the runs that its journal holds."""

from pathlib import Path

from react_agent.agent.loaded import LoadedAgent
from react_agent.batch.jobs import Job, Keys, start_older_runs_again, still_to_run
from react_agent.batch.journal import Journal, read_runs
from react_agent.batch.plan import Batch, Plan, beside, falls_short
from react_agent.core.run import Run
from react_agent.support.errors import UsageError


def plan_by_journal(batch: Batch, journal: Journal, agent: LoadedAgent) -> Plan:
    """Plan the batch, finding each question's run by a key that is made from its text."""
    keys = Keys()
    jobs = {}
    for index, question in batch.questions.items():
        key = keys.next(question.text)
        jobs[index] = Job(key, question.text, question.meta)
    all_jobs = list(jobs.values())
    agent = _keeping_stored_prompt(agent, journal)
    _check_same_settings(journal, agent, batch.out)
    start_older_runs_again([(job, agent) for job in all_jobs], journal)
    source_runs = beside(batch.source)
    if not batch.fresh and source_runs.exists():  # The input is a result sheet.
        _copy_lacking_runs(source_runs, all_jobs, journal, agent)
    should_retry = _falls_short if batch.retry else None
    waiting = still_to_run(all_jobs, journal, agent, should_retry)
    done = {key for key, entry in journal.entries.items() if not entry.outage}
    retried = {job.key for job in waiting if job.key in done}
    return Plan(jobs, waiting, agent, retried)


def _keeping_stored_prompt(agent: LoadedAgent, journal: Journal) -> LoadedAgent:
    """Return the agent, keeping the prompt set with which the journal was begun."""
    for key, entry in journal.entries.items():
        if entry.fingerprint:
            run = journal.read(key)
            return agent.keeping_prompt(run.prompt_set.ref)
    return agent


def _copy_lacking_runs(path: Path, jobs: list[Job], journal: Journal, agent: LoadedAgent) -> None:
    """Copy in the runs of these jobs that the journal lacks, if their settings are the same."""
    lacking = {job.key for job in jobs if job.key not in journal.entries}
    if not lacking:
        return
    for run in read_runs(path):
        if run.key in lacking and run.settings.get("fingerprint") == agent.fingerprint:
            journal.add(run)


def _falls_short(run: Run) -> bool:
    return falls_short(run.status, run.match, run.error)


def _check_same_settings(journal: Journal, agent: LoadedAgent, out: Path) -> None:
    stored = {entry.fingerprint for entry in journal.entries.values()}
    if stored - {None, agent.fingerprint}:
        raise UsageError(
            f"{out} holds runs made with other settings (model, prompt set, options, tools or "
            "their code). Choose another --out, or add --fresh to replace them. To keep the rows "
            "of a sheet and ask only new ones, give that sheet as the input."
        )
