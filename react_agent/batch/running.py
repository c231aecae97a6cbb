"""Answering a file of questions."""

from typing import NamedTuple

from react_agent.agent.loaded import LoadedAgent
from react_agent.batch.by_journal import plan_by_journal
from react_agent.batch.by_refs import plan_by_refs
from react_agent.batch.jobs import Job, run_jobs
from react_agent.batch.journal import Journal, open_journal
from react_agent.batch.older_sheets import adopt_older_rows
from react_agent.batch.plan import Batch, Plan
from react_agent.batch.table import AnswerSheet
from react_agent.batch.unfinished import Unfinished
from react_agent.core.run import Run
from react_agent.core.usage import Usage
from react_agent.support.errors import warn
from react_agent.support.progress import Progress


class Outcome(NamedTuple):
    reused: int
    failed_retries: list[Run]  # Their rows keep the old results.
    usage: Usage  # Of the new runs only.


def run_batch(
    batch: Batch, agent: LoadedAgent, sheet: AnswerSheet | None, progress: Progress
) -> Outcome:
    """Ask what needs asking, write the sheet if there is one, and put the journal in order."""
    concurrency = agent.concurrency(batch.concurrency)
    with open_journal(batch.runs_path, source=batch.source) as journal:
        if batch.fresh:
            agent.prepare()  # A wrong setting must not cost the old runs.
            journal.clear()
        unfinished = None
        if sheet and sheet.is_result:
            if not batch.fresh:
                adopt_older_rows(batch, sheet, journal, agent)
            unfinished = Unfinished(agent.env_vars.home, sheet.run_ids, journal.path)
            plan = plan_by_refs(batch, sheet, journal, agent, unfinished.writes())
            may_write = any(tool.may_write for tool in agent.setup.tools.values())
            if plan.waiting and may_write:
                unfinished.begin()
        else:
            plan = plan_by_journal(batch, journal, agent)
        outcome = _run(plan, journal, concurrency, progress)
        _write_results(plan, sheet, journal)
        if unfinished:
            unfinished.end()
    return outcome


def _write_results(plan: Plan, sheet: AnswerSheet | None, journal: Journal) -> None:
    """Write the sheet if there is one, and leave the journal with a run for each row."""
    jobs: dict[int, Job] = {}
    for index, job in plan.jobs.items():
        if job.key in journal.entries:
            jobs[index] = job
    if sheet:
        keys = {index: job.key for index, job in jobs.items()}
        sheet.write(keys, journal)
    # Only now are the runs marked, since a marked one is never given to another row.
    wanted = {}
    for job in jobs.values():
        wanted[job.key] = (job.key, job.meta, plan.agent.address)
    if removed := journal.finish(wanted.values(), marks_runs=sheet is not None):
        warn(f"{removed} runs of removed rows were moved to {journal.aside_path}.")


def _run(plan: Plan, journal: Journal, concurrency: int, progress: Progress) -> Outcome:
    """Run the waiting jobs. A retry that fails has its old run put back."""
    failed_retries = []
    usage = Usage()
    stored_keys = plan.retried & journal.entries.keys()
    old_runs = {key: journal.read(key) for key in stored_keys}
    jobs_by_key = {job.key: job for job in plan.waiting}  # A row may have been copied.
    jobs = list(jobs_by_key.values())
    runs = run_jobs(jobs, journal, plan.agent, concurrency)
    for done, run in enumerate(runs, start=1):
        progress(done, len(jobs))
        usage += run.usage
        has_failed = run.outage or not run.answer
        if run.key in plan.retried and has_failed and not run.writes:
            if run.key in old_runs:
                journal.add(old_runs[run.key])
            else:
                del journal.entries[run.key]
            failed_retries.append(run)
    reused = len(plan.jobs) - len(plan.waiting)
    return Outcome(reused, failed_retries, usage)
