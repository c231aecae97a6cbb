"""Running questions into a journal, and telling which of them it already holds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from react_agent.agent.asking import Caller, ready_model, refusal, run_session
from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.replaying import keep_steps_before
from react_agent.batch.journal import Entry, Journal
from react_agent.core.history import History, read_history
from react_agent.core.run import Run, Status, Step
from react_agent.engines.session import Session
from react_agent.support.errors import UsageError, warn
from react_agent.support.text import digest
from react_agent.support.threads import Cancellation, as_finished

_SHORT_KEY = 10
_SET_ASIDE = "older-"  # No job has such a key, so the journal moves these runs aside at the end.


class Job(NamedTuple):
    key: str
    question: str
    meta: dict[str, Any]
    tools: object = None  # Bare schemas that replace the agent's tools.
    reverse: bool = False  # Whether to list the tools in reverse.
    history: History = ()
    asks_which_records: bool = True
    stays_offline: bool = False


class Keys:
    """Makes keys from content. Rows that are alike are numbered, so that each has its own run."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def next(self, *content: object) -> str:
        key = digest(content)[:24]
        self._seen[key] += 1
        count = self._seen[key]
        if count == 1:
            return key
        return f"{key}-{count}"


def run_id(key: str) -> str:
    """Shorten a key for a row's ref. A key that is short already stays as it is."""
    name, dash, rank = key.partition("-")
    return name[:_SHORT_KEY] + dash + rank


def still_to_run(
    jobs: Sequence[Job],
    journal: Journal,
    agent: LoadedAgent,
    should_retry: Callable[[Run], bool] | None = None,
    *,
    at_any_address: bool = False,
) -> list[Job]:
    """Return the jobs that have no run, or whose run is worth making again."""

    def is_done(job: Job) -> bool:
        entry = journal.entries.get(job.key)
        if not entry:
            return False
        if entry.address not in (None, agent.address) and not at_any_address:
            if entry.outage:  # The address may have been what was wrong.
                return is_stuck(journal.read(job.key), agent)
            raise UsageError(
                f"{journal.path} holds runs of {agent.model_name} at another address or in another "
                "file. Choose another --out, or add --fresh to replace them."
            )
        if should_retry:
            run = journal.read(job.key)
            if should_retry(run) and not _writes(run, agent):
                return False
        if entry.outage or has_more_time(entry, agent):
            return is_stuck(journal.read(job.key), agent)
        return True

    return [job for job in jobs if not is_done(job)]


def has_more_time(entry: Entry, agent: LoadedAgent) -> bool:
    """Tell whether the run timed out under a shorter limit than the agent has now."""
    return entry.status == Status.TIMEOUT and entry.timeout < agent.options.timeout


def start_older_runs_again(planned: Sequence[tuple[Job, LoadedAgent]], journal: Journal) -> None:
    """Set aside the runs that have no fingerprint, since nothing tells if their settings hold.

    One that may have written becomes its job's stopped run, which goes on after the write.
    """
    older = []
    for key, entry in journal.entries.items():
        if not entry.fingerprint and not key.startswith(_SET_ASIDE):
            older.append(key)
    if not older:
        return
    warn(f"{journal.path} is from an early release, so it starts again. No write is repeated.")
    runs = defaultdict(list)
    for key in older:
        run = journal.read(key)
        del journal.entries[key]
        journal.add(replace(run, key=_SET_ASIDE + key))
        identity = _identity(run.question, run.meta)
        runs[identity].append(run)
    for job, agent in planned:
        its_runs = runs[_identity(job.question, job.meta)]
        if not its_runs:
            continue
        run = its_runs.pop(0)
        if _writes(run, agent) and job.key not in journal.entries:
            settings = run.settings | {"fingerprint": agent.fingerprint}
            journal.add(replace(run, key=job.key, settings=settings, outage=True))


def _identity(question: str, meta: dict[str, Any]) -> str:
    """Return what pairs an older run with its job: the question, the variant and the repeat."""
    return digest([question.strip(), meta.get("variant"), meta.get("repeat")])


def is_stuck(run: Run, agent: LoadedAgent) -> bool:
    """Tell whether nobody knows if one of the run's writes happened, so that it cannot go on."""
    return any(step.write_result == "unknown" for step in _writes(run, agent))


def run_jobs(
    jobs: Sequence[Job],
    journal: Journal,
    agent: LoadedAgent,
    concurrency: int,
    cancellation: Cancellation | None = None,
) -> Iterator[Run]:
    """Run the jobs concurrently, and yield each run once it is in the journal."""

    def work(job: Job) -> Run:
        def keep(run: Run) -> None:
            journal.add(replace(run, key=job.key, meta=job.meta, outage=True))

        if refused := refusal(agent, job.question):
            return replace(refused, key=job.key, meta=job.meta)
        question = job.question.strip()
        turns, instructions = read_history(job.history, agent.setup.mask, question)
        setup = replace(
            agent.setup_for(job.tools, reverse=job.reverse),
            instructions=agent.with_instructions(instructions).instructions,
            asks_which_records=job.asks_which_records,
            stays_offline=job.stays_offline,
        )
        model = ready_model(agent, setup, cancellation)
        session = Session(setup, model, question, turns, cancellation=cancellation)
        if job.key in journal.entries:
            _continue_after_writes(journal.read(job.key), session, agent)
        run = run_session(agent, session, Caller(on_write=keep))
        return replace(run, key=job.key, meta=job.meta)

    if jobs:
        agent.prepare()
    for run in as_finished(work, jobs, agent.concurrency(concurrency)):
        if cancellation and run.status == Status.INTERRUPTED:
            cancellation.check()
        journal.add(run)
        yield run


def _continue_after_writes(earlier: Run, session: Session, agent: LoadedAgent) -> None:
    """Have the session go on after the last reply that wrote, so that no write is repeated."""
    writes = _writes(earlier, agent)
    if not writes:
        return
    last_writing_call = writes[-1].call
    done = []
    for step in earlier.steps:
        if step.call <= last_writing_call and step.observation is not None:
            done.append(step)
    next_step = len(done) + 1
    keep_steps_before(next_step, replace(earlier, steps=done), session, agent)


def _writes(run: Run, agent: LoadedAgent) -> list[Step]:
    """Return the writes that may have worked. In an older run, any call of a user's is one."""
    read_only = {key for key, tool in agent.setup.tools.items() if not tool.may_write}
    writes = (step for step in run.writes if step.write_result != "failed")
    return [step for step in writes if step.tool_key not in read_only]
