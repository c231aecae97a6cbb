"""Planning a batch whose input has no refs, by the runs that its journal holds."""

from pathlib import Path

from react_agent.agent.loaded import LoadedAgent
from react_agent.batch.jobs import Job, Keys, start_older_runs_again, still_to_run
from react_agent.batch.journal import Journal, read_runs
from react_agent.batch.plan import Batch, Plan, beside, falls_short
from react_agent.core.run import Run
from react_agent.support.errors import UsageError


def plan_by_journal(batch: Batch, journal: Journal, agent: LoadedAgent) -> Plan:
    keys = Keys()
    jobs = {
        index: Job(keys.next(text), text, meta) for index, (text, meta) in batch.questions.items()
    }
    every = list(jobs.values())
    begun = next((key for key, entry in journal.entries.items() if entry.fingerprint), None)
    if begun:
        agent = agent.keeping_prompt(journal.read(begun).prompt_set.ref)
    _check_same_settings(journal, agent, batch.out)
    start_older_runs_again([(job, agent) for job in every], journal)
    if not batch.fresh and beside(batch.source).exists():  # The input is a result sheet.
        lacking = {job.key for job in every} - journal.entries.keys()
        for run in read_runs(beside(batch.source)) if lacking else ():
            if run.key in lacking and run.settings.get("fingerprint") == agent.fingerprint:
                journal.add(run)
    waiting = still_to_run(every, journal, agent, _falls_short if batch.retry else None)
    done = {key for key, entry in journal.entries.items() if not entry.outage}
    return Plan(jobs, waiting, agent, retried=done & {job.key for job in waiting})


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
