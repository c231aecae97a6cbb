"""The rows that `batch` wrote before each row had a ref."""

from collections import defaultdict
from pathlib import Path

from react_agent.agent.loaded import LoadedAgent
from react_agent.batch.jobs import Keys, run_id
from react_agent.batch.journal import Journal, in_a_sheet, read_runs
from react_agent.batch.plan import Batch, beside
from react_agent.batch.table import AnswerSheet
from react_agent.core.run import Run
from react_agent.sheets.ref import REF, Ref, write_columns


def adopt_older_rows(
    batch: Batch, sheet: AnswerSheet, journal: Journal, agent: LoadedAgent
) -> None:
    """Take each answered row of such a sheet as done, unless its runs show that it was reworded."""
    if not sheet.is_from_before_refs:
        return
    runs = _runs_by_question(beside(batch.source))
    has_runs = bool(runs)
    may_write = any(tool.may_write for tool in agent.setup.tools.values())
    columns = write_columns(sheet.block.columns(pending=[REF]))
    keys = Keys()
    for index, question in batch.questions.items():
        ours = sheet.cells_of(index)
        if not ours["status"]:
            continue
        if has_runs:
            its_runs = runs[question.text]
            if not its_runs:
                continue
            run = its_runs.pop(0)
            key = str(run.key)
            entry = journal.entries.get(key)
            if not entry or not entry.is_in_a_sheet:
                journal.add(in_a_sheet(run))
            isbn = run.book.isbn if run.book else ""
            has_outage = run.outage
            has_written = may_write and run.has_written
        else:
            key = keys.next(question.text)
            isbn_cell = ours.get("isbn", "")
            isbn = isbn_cell if isbn_cell.isdecimal() else ""
            has_outage = ours["outage"].lower() == "true"
            has_written = may_write
        ref = Ref(
            kind="b",
            columns=columns,
            isbn=isbn,
            run=run_id(key),
            inputs=sheet.digest_of(index),
            cells="",
            has_outage=has_outage,
            has_written=has_written,
        )
        sheet.take_as_done(index, ref)


def _runs_by_question(path: Path) -> defaultdict[str, list[Run]]:
    """Return the latest run of each key in this file, if there is one, by its question."""
    runs = defaultdict(list)
    if path.is_file():
        latest = {run.key: run for run in read_runs(path)}
        for run in latest.values():
            runs[run.question.strip()].append(run)
    return runs
