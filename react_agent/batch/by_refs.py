"""Planning a batch whose input is a result sheet, by what its rows' refs say."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from react_agent.agent.loaded import LoadedAgent
from react_agent.batch.jobs import Job, Keys, is_stuck, run_id, still_to_run
from react_agent.batch.journal import Journal, aside_of, in_a_sheet, read_runs
from react_agent.batch.plan import Batch, Plan, beside, falls_short
from react_agent.batch.table import AnswerSheet, DoneRow
from react_agent.core.run import Run, Status
from react_agent.support.errors import warn
from react_agent.support.text import counted


def plan_by_refs(
    batch: Batch, sheet: AnswerSheet, journal: Journal, agent: LoadedAgent, begun: Iterable[Run]
) -> Plan:
    """Plan the batch. `begun` are the runs of a batch that was stopped under another name."""
    done = {} if batch.fresh else sheet.done
    if not batch.fresh:
        _gather_runs(batch, done, journal, begun)
    jobs = _jobs(batch, done, journal, set() if batch.fresh else sheet.run_ids)
    waiting = []
    retried = set()
    lost = 0
    for index, job in jobs.items():
        entry = journal.entries.get(job.key)
        if index not in done or (entry and not entry.is_in_a_sheet):  # It may have been stopped.
            waiting += still_to_run([job], journal, agent, at_any_address=True)
            continue
        row = done[index]
        has_more_time = (
            entry and entry.status == Status.TIMEOUT and entry.timeout < agent.options.timeout
        )
        if row.ref.has_outage or has_more_time:
            if not row.ref.has_written or (entry and not is_stuck(journal.read(job.key), agent)):
                waiting.append(job)
            elif not entry:
                lost += 1
        elif _is_wanted_again(row, sheet, batch.retry) and not row.ref.has_written:
            waiting.append(job)
            retried.add(job.key)
    if lost:
        warn(
            f"{counted(lost, 'row')} had an outage after a write, and cannot go on without "
            f"the runs that were kept beside the sheet. Copy that .jsonl file to {batch.runs_path}."
        )
    return Plan(jobs, waiting, agent, retried)


def _is_wanted_again(row: DoneRow, sheet: AnswerSheet, retry: bool) -> bool:
    lacks_its_output = any(name in sheet.typed for name in sheet.block.unfilled(row.ref))
    is_short = falls_short(row.cells["status"], row.cells.get("match"), row.cells["error"])
    return lacks_its_output or (retry and is_short and not row.typed_isbn)


def _jobs(
    batch: Batch, done: Mapping[int, DoneRow], journal: Journal, in_refs: set[str]
) -> dict[int, Job]:
    """Give a done row its run's key. Any other gets a stopped run's, or else a new one."""
    by_id = {run_id(key): key for key in journal.entries}
    taken = in_refs | {run_id(key) for key, entry in journal.entries.items() if entry.is_in_a_sheet}
    stopped = defaultdict(list)
    for key in journal.entries:
        if run_id(key) not in taken:
            stopped[run_id(key).partition("-")[0]].append(key)
    keys = Keys()
    jobs = {}
    for index, (text, meta) in batch.questions.items():
        if index in done:
            key = by_id.get(done[index].ref.run, done[index].ref.run)
        elif same_question := stopped[run_id(Keys().next(text))]:
            key = same_question.pop(0)
        else:
            key = keys.next(text)
            while run_id(key) in taken or run_id(key) in by_id:
                key = keys.next(text)
        jobs[index] = Job(key, text, meta)
    return jobs


def _gather_runs(
    batch: Batch, done: Mapping[int, DoneRow], journal: Journal, begun: Iterable[Run]
) -> None:
    """Bring in the runs that are kept elsewhere: of rows that are done, or that were begun."""
    lacking = {row.ref.run for row in done.values()} - set(map(run_id, journal.entries))
    found = {run_id(str(run.key)): run for run in _runs_elsewhere(batch)} if lacking else {}
    for wanted in lacking & found.keys():
        journal.add(in_a_sheet(found[wanted]))
    finished = {row.ref.run for row in done.values() if not row.ref.has_outage}
    known = {run_id(key): key for key in journal.entries}
    for run in begun:
        its_id = run_id(str(run.key))
        key = known.get(its_id)
        if its_id not in finished and (not key or journal.entries[key].outage):
            journal.add(replace(run, key=key or run.key))


def _runs_elsewhere(batch: Batch) -> Iterator[Run]:
    sources = beside(batch.source)
    for path in dict.fromkeys((aside_of(batch.runs_path), aside_of(sources), sources)):
        if path.is_file() and path != batch.runs_path:
            yield from read_runs(path)
