"""A batch's runs as CSV or xlsx: the user's columns, and then the answers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from react_agent.batch.journal import read_runs
from react_agent.batch.questions import Question
from react_agent.core.run import Run
from react_agent.support.result_sheet import ResultSheet
from react_agent.support.tables import TypedCell, csv_line, with_cells
from react_agent.support.text import to_json
from react_agent.support.workbook import write_workbook

_COLUMNS = ("question", "answer", "status", "grounded", "unsupported", "outage", "error")

# These are further columns: each heading, with the function that gives a run's cell.
RecordColumns = Mapping[str, Callable[[Run], object]]


def is_table(out: Path) -> bool:
    return out.suffix.lower() in (".csv", ".xlsx")


def journal_of(out: Path) -> Path:
    """Return where the runs are kept. A table cannot hold them, so it gets a file beside it."""
    if not is_table(out):
        return out
    journal = out.with_name(f"{out.name}.jsonl")
    if out.is_file() and not journal.exists() and next(read_runs(out), None):
        out.rename(journal)  # An earlier release wrote runs under any name.
    return journal


def write(
    sheet: ResultSheet, journal: Path, questions: Sequence[Question], columns: RecordColumns
) -> None:
    own = list(dict.fromkeys(name for question in questions for name in question.meta))
    is_xlsx = sheet.path.suffix.lower() == ".xlsx"

    def rows() -> Iterator[list[object]]:
        yield [*own, *(f"{name} (2)" if name in own else name for name in (*_COLUMNS, *columns))]
        for run, question in zip(read_runs(journal), questions, strict=True):
            values = [*map(question.meta.get, own), *(getattr(run, name) for name in _COLUMNS)]
            yield list(map(_plain, [*values, *(column(run) for column in columns.values())]))

    notes = sheet.notes(rows(), len(own) + 1, keys=[len(own)])
    if notes.is_up_to_date:
        return
    merged = (with_cells(row, notes.cells.get(index, {})) for index, row in enumerate(rows()))
    with sheet.open(keep=notes.keep, remember=notes.headings) as file:
        if is_xlsx:
            write_workbook(file, merged)
        else:
            file.write("\ufeff".encode())
            file.writelines(csv_line(row).encode() for row in merged)


def _plain(value: object) -> object:
    if isinstance(value, dict | list):
        return to_json(value) if value else None
    return str(value) if isinstance(value, str) and not isinstance(value, TypedCell) else value
