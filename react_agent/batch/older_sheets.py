"""The rows that `batch` wrote before each row had a ref."""

from collections import defaultdict

from react_agent.agent.loaded import LoadedAgent
from react_agent.batch.jobs import Keys, run_id
from react_agent.batch.journal import Journal, in_a_sheet, read_runs
from react_agent.batch.plan import Batch, beside
from react_agent.batch.table import AnswerSheet
from react_agent.sheets.ref import REF, Ref, write_columns


def adopt_older_rows(
    batch: Batch, sheet: AnswerSheet, journal: Journal, agent: LoadedAgent
) -> None:
    """Take each answered row of such a sheet as done, unless its runs show that it was reworded."""
    if not sheet.is_from_before_refs:
        return
    stored = beside(batch.source)
    runs = defaultdict(list)
    for run in {run.key: run for run in read_runs(stored)}.values() if stored.is_file() else ():
        runs[run.question.strip()].append(run)
    has_runs = bool(runs)
    may_write = any(tool.may_write for tool in agent.setup.tools.values())
    columns = write_columns(sheet.block.columns(pending=[REF]))
    keys = Keys()
    for index, (question, _) in batch.questions.items():
        ours = sheet.cells_of(index)
        if not ours["status"] or (has_runs and not runs[question]):
            continue
        if has_runs:
            run = runs[question].pop(0)
            if not (entry := journal.entries.get(str(run.key))) or not entry.is_in_a_sheet:
                journal.add(in_a_sheet(run))
            key = str(run.key)
            isbn = run.book.isbn if run.book else ""
            flags = {"has_outage": run.outage, "has_written": may_write and run.has_written}
        else:
            key = keys.next(question)
            isbn = ours["isbn"] if ours.get("isbn", "").isdecimal() else ""
            flags = {"has_outage": ours["outage"].lower() == "true", "has_written": may_write}
        ref = Ref("b", columns, isbn, run_id(key), sheet.digest_of(index), cells="", **flags)
        sheet.take_as_done(index, ref)
