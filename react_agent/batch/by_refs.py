"""Planning a batch whose input is a result sheet, by what its rows' refs say."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from react_agent.agent.loaded import LoadedAgent
from react_agent.batch.jobs import Job, Keys, has_more_time, is_stuck, run_id, still_to_run
from react_agent.batch.journal import Journal, aside_of, in_a_sheet, read_runs
from react_agent.batch.plan import Batch, Plan, beside, falls_short
from react_agent.batch.table import AnswerSheet, DoneRow
from react_agent.core.run import Run
from react_agent.support.errors import warn
from react_agent.support.text import counted


def plan_by_refs(
    batch: Batch, sheet: AnswerSheet, journal: Journal, agent: LoadedAgent, begun: Iterable[Run]
) -> Plan:
    """Plan the batch. `begun` are the runs of a batch that was stopped under another name."""
    if batch.fresh:
        done = {}
        ids_in_refs = set()
    else:
        done = sheet.done
        ids_in_refs = sheet.run_ids
        _gather_runs_of_done_rows(batch, done, journal)
        _gather_begun_runs(begun, done, journal)
    jobs = _jobs(batch, done, journal, ids_in_refs)
    waiting = []
    retried = set()
    lost = 0
    for index, job in jobs.items():
        entry = journal.entries.get(job.key)
        may_have_been_stopped = entry is not None and not entry.is_in_a_sheet
        if index not in done or may_have_been_stopped:
            waiting += still_to_run([job], journal, agent, at_any_address=True)
            continue
        row = done[index]
        can_run_longer = entry is not None and has_more_time(entry, agent)
        if row.ref.has_outage or can_run_longer:
            if not row.ref.has_written:
                waiting.append(job)
            elif not entry:
                lost += 1
            elif not is_stuck(journal.read(job.key), agent):
                waiting.append(job)
        elif _is_wanted_again(row, sheet, retry=batch.retry) and not row.ref.has_written:
            waiting.append(job)
            retried.add(job.key)
    if lost:
        warn(
            f"{counted(lost, 'row')} had an outage after a write, and cannot go on without "
            f"the runs that were kept beside the sheet. Copy that .jsonl file to {batch.runs_path}."
        )
    return Plan(jobs, waiting, agent, retried)


def _is_wanted_again(row: DoneRow, sheet: AnswerSheet, *, retry: bool) -> bool:
    """Tell whether a done row needs a new run, for a typed result or because of --retry."""
    unfilled = sheet.block.unfilled(row.ref)
    lacks_its_output = any(name in sheet.typed for name in unfilled)
    is_short = falls_short(
        status=row.cells["status"],
        match=row.cells.get("match"),
        error=row.cells["error"],
    )
    is_retried = retry and is_short and not row.typed_isbn
    return lacks_its_output or is_retried


def _jobs(
    batch: Batch, done: Mapping[int, DoneRow], journal: Journal, ids_in_refs: set[str]
) -> dict[int, Job]:
    """Give a done row its run's key. Any other gets a stopped run's, or else a new one."""
    key_by_id = _keys_by_id(journal)
    taken = set(ids_in_refs)
    for key, entry in journal.entries.items():
        if entry.is_in_a_sheet:
            taken.add(run_id(key))
    stopped = _stopped_keys(journal, taken)
    ids_in_use = taken | key_by_id.keys()
    keys = Keys()
    jobs = {}
    for index, question in batch.questions.items():
        if index in done:
            its_id = done[index].ref.run
            key = key_by_id.get(its_id, its_id)
        elif same_question := stopped[_question_id(question.text)]:
            key = same_question.pop(0)
        else:
            key = keys.next(question.text)
            while run_id(key) in ids_in_use:
                key = keys.next(question.text)
        jobs[index] = Job(key, question.text, question.meta)
    return jobs


def _keys_by_id(journal: Journal) -> dict[str, str]:
    return {run_id(key): key for key in journal.entries}


def _question_id(text: str) -> str:
    """Return the id of a question's first run. Those of later ones add a dash and a number."""
    first_key = Keys().next(text)
    return run_id(first_key)


def _stopped_keys(journal: Journal, taken: set[str]) -> defaultdict[str, list[str]]:
    """Return the keys of the runs that no row has taken, by their question's id."""
    stopped = defaultdict(list)
    for key in journal.entries:
        its_id = run_id(key)
        if its_id not in taken:
            question_id, _, _ = its_id.partition("-")
            stopped[question_id].append(key)
    return stopped


def _gather_runs_of_done_rows(batch: Batch, done: Mapping[int, DoneRow], journal: Journal) -> None:
    """Bring in the runs of done rows that are kept in other files."""
    wanted = {row.ref.run for row in done.values()}
    stored = {run_id(key) for key in journal.entries}
    lacking = wanted - stored
    if not lacking:
        return
    found = {run_id(str(run.key)): run for run in _runs_elsewhere(batch)}
    for its_id in lacking & found.keys():
        journal.add(in_a_sheet(found[its_id]))


def _gather_begun_runs(begun: Iterable[Run], done: Mapping[int, DoneRow], journal: Journal) -> None:
    """Bring in each begun run, unless its row or the journal has a result with no outage."""
    finished = {row.ref.run for row in done.values() if not row.ref.has_outage}
    key_by_id = _keys_by_id(journal)
    for run in begun:
        its_id = run_id(str(run.key))
        if its_id in finished:
            continue
        key = key_by_id.get(its_id)
        if not key or journal.entries[key].outage:
            journal.add(replace(run, key=key or run.key))


def _runs_elsewhere(batch: Batch) -> Iterator[Run]:
    """Yield the runs that were moved aside, and those that are kept beside the input."""
    source_runs = beside(batch.source)
    paths = [aside_of(batch.runs_path), aside_of(source_runs), source_runs]
    for path in dict.fromkeys(paths):
        if path.is_file() and path != batch.runs_path:
            yield from read_runs(path)
