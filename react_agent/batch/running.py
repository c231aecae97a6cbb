"""Answering a file of questions."""

from typing import NamedTuple

from react_agent.agent.loaded import LoadedAgent
from react_agent.batch.by_journal import plan_by_journal
from react_agent.batch.by_refs import plan_by_refs
from react_agent.batch.jobs import run_jobs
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
    usage: Usage  # That of the runs which were made now.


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
            if plan.waiting and any(tool.may_write for tool in agent.setup.tools.values()):
                unfinished.begin()
        else:
            plan = plan_by_journal(batch, journal, agent)
        outcome = _run(plan, journal, concurrency, progress)
        jobs = {index: job for index, job in plan.jobs.items() if job.key in journal.entries}
        if sheet:
            sheet.write({index: job.key for index, job in jobs.items()}, journal)
        # Only now are the runs marked, since a marked one is never given to another row.
        wanted = {job.key: (job.key, job.meta, plan.agent.address) for job in jobs.values()}
        if removed := journal.finish(wanted.values(), marks_runs=sheet is not None):
            warn(f"{removed} runs of removed rows were moved to {journal.aside_path}.")
        if unfinished:
            unfinished.end()
    return outcome


def _run(plan: Plan, journal: Journal, concurrency: int, progress: Progress) -> Outcome:
    """Run the waiting jobs. A retry that fails has its old run put back."""
    failed_retries = []
    usage = Usage()
    old_runs = {key: journal.read(key) for key in plan.retried & journal.entries.keys()}
    jobs = list({job.key: job for job in plan.waiting}.values())  # A row may have been copied.
    for done, run in enumerate(run_jobs(jobs, journal, plan.agent, concurrency), 1):
        progress(done, len(jobs))
        usage += run.usage
        if run.key in plan.retried and (run.outage or not run.answer) and not run.writes:
            if run.key in old_runs:
                journal.add(old_runs[run.key])
            else:
                del journal.entries[run.key]
            failed_retries.append(run)
    return Outcome(len(plan.jobs) - len(plan.waiting), failed_retries, usage)
