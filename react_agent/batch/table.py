"""A batch's runs as CSV or xlsx: the user's columns, and then the answers."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from react_agent.batch.journal import read_runs
from react_agent.batch.questions import Question
from react_agent.core.run import Run
from react_agent.support.errors import UsageError
from react_agent.support.files import replacing
from react_agent.support.tables import TypedCell, csv_line
from react_agent.support.text import to_json
from react_agent.support.workbook import write_workbook

_COLUMNS = ("question", "answer", "status", "grounded", "unsupported", "outage", "error")


def journal_of(out: Path) -> Path:
    """Return where the runs are kept. A table cannot hold them, so it gets a file beside it."""
    if out.suffix.lower() not in (".csv", ".xlsx"):
        return out
    journal = out.with_name(f"{out.name}.jsonl")
    if out.exists() and not journal.exists():
        if not (out.is_file() and next(read_runs(out), None)):
            raise UsageError(
                f"{out} exists and was not written by this command. Choose another --out."
            )
        out.rename(journal)  # an earlier release wrote runs under any name
    return journal


def write(out: Path, journal: Path, questions: Sequence[Question]) -> None:
    own = list(dict.fromkeys(name for question in questions for name in question.meta))
    header: list[object] = [*own, *(f"{name} (2)" if name in own else name for name in _COLUMNS)]

    is_xlsx = out.suffix.lower() == ".xlsx"

    def row(run: Run, question: Question) -> list[object]:
        cells = map(question.meta.get, own)
        typed = (cell.value if is_xlsx and isinstance(cell, TypedCell) else cell for cell in cells)
        values = [*typed, *(getattr(run, name) for name in _COLUMNS)]
        return [
            to_json(value) if value and isinstance(value, dict | list) else _plain(value)
            for value in values
        ]

    rows = chain([header], map(row, read_runs(journal), questions))
    with replacing(out) as file:
        if is_xlsx:
            write_workbook(file, rows)
        else:
            file.writelines(line.encode() for line in chain("\ufeff", map(csv_line, rows)))


def _plain(value: object) -> object:
    return None if value in ([], {}) else str(value) if isinstance(value, str) else value
