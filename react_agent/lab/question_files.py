"""Writing files of questions, and changing one row of a user's file in that file's own form."""

import csv
import io
import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from react_agent.batch.questions import Question, QuestionFile, question_key, read_questions
from react_agent.files.output import ANY_FILE, Output
from react_agent.files.reading import decode
from react_agent.sheets.block import Block
from react_agent.sheets.tables import TextTable, as_cell, inert, with_cells
from react_agent.support.errors import UsageError
from react_agent.support.text import json_lines, to_json

DELETED = "deleted-questions.jsonl"  # The workbench can bring these back.

Cells = dict[int, dict[int, object]]  # New values, by row and column.


def rows_in(path: Path) -> list[Question]:
    return read_questions(path) if path.exists() and path.stat().st_size else []


def write_questions(path: Path, rows: Iterable[Question], *, keep: bool | None = None) -> None:
    text = json_lines({"question": text, **meta} for text, meta in rows)
    Output(path, rb'(?i)"question"|\A\s*\Z').write(text, keep=keep)


def change_row(path: Path, old: Question | None, new: Question | None) -> None:
    """Replace a row. With no `old` one is added, and with no `new` it is deleted."""
    file = QuestionFile(path)
    places = [place for place, row in file.questions(Block()).items() if row == old]
    if file.is_json:
        data = _changed_json(decode(file.sheet.data, str(path)), places, new).encode()
    elif file.sheet.worksheet:
        data = _changed_workbook(file, _cells_for(file, places, new))
    elif isinstance(file.sheet.rows, TextTable):
        data = _changed_table(file, file.sheet.rows, _cells_for(file, places, new))
    else:
        raise UsageError(f"{path} is neither a table nor JSON, so change it in your editor.")
    with Output(path, ANY_FILE, read=file.sheet.data).open() as output:
        output.write(data)


def _changed_json(text: str, places: list[int], new: Question | None) -> str:
    """Change the entries at these places, which count from 1. Other lines stay as they are."""
    is_array = text.lstrip().startswith("[")
    lines = list(map(to_json, json.loads(text))) if is_array else re.split(r"\r\n?|\n", text)
    entries = [at for at, line in enumerate(lines) if line.strip() and line[:3] != "```"]
    key = question_key(json.loads(lines[entries[0]])) or "question"
    written = [to_json({key: new.text, **new.meta})] if new else []
    for place in reversed(places):
        lines[entries[place - 1] : entries[place - 1] + 1] = written
    if not places:
        lines[entries[-1] + 1 : entries[-1] + 1] = written
    if is_array:
        return to_json(list(map(json.loads, lines)), indent=2) + "\n"
    return ("\r\n" if "\r\n" in text else "\n").join(lines)


def _cells_for(file: QuestionFile, places: list[int], new: Question | None) -> Cells:
    """Return the cells that change. A value that has no column yet gets one."""
    width = max(map(len, file.rows))
    if not new:
        return {place: dict.fromkeys(range(len(file.rows[place]))) for place in places}
    named = [at for at, heading in enumerate(file.header) if file.header.index(heading) == at]
    values: dict[int, Any] = {at: "" for at in named if file.header[at]}
    values[file.column] = new.text
    headings: dict[int, object] = {}
    for name, value in new.meta.items():
        if name in file.header:
            values[file.header.index(name)] = as_cell(value)
        elif as_cell(value) and not re.fullmatch(r"column \d+", name):  # That one has no heading.
            column = width + len(headings)
            headings[column] = name
            values[column] = as_cell(value)
    last = max(index for index, row in enumerate(file.rows) if any(row))
    cells: Cells = {file.header_index: headings}
    for place in places or [last + 1]:
        row = dict(enumerate(file.rows[place])) if places else {}
        cells[place] = {at: value for at, value in values.items() if value != row.get(at, "")}
    return cells


def _changed_workbook(file: QuestionFile, cells: Cells) -> bytes:
    added = cells.get(file.header_index) or {}
    new_columns = range(min(added), max(added) + 1) if added else range(0)
    data = io.BytesIO()
    assert file.sheet.worksheet
    file.sheet.worksheet.write(data, cells, new_columns, adds_rows=True)
    return data.getvalue()


def _changed_table(file: QuestionFile, table: TextTable, cells: Cells) -> bytes:
    rows = [*table.as_written(), ([], "")]
    ending = "\r\n" if rows[0][1].endswith("\r\n") else "\n"
    text = io.StringIO(newline="")
    text.write(table.hint)
    writer = csv.writer(text, delimiter=table.separator, lineterminator=ending)
    for index, (row, written) in enumerate(rows):
        if changes := cells.get(index):
            values = with_cells(row, {column: inert(value) for column, value in changes.items()})
            writer.writerows([values] if any(values) else [])
        elif written:
            text.write(written if written.endswith(("\n", "\r")) else written + ending)
    # Excel reads UTF-8 only after this mark, so a file in any other encoding gains it.
    as_read = table.hint + "".join(written for _, written in rows)
    mark = b"" if file.sheet.data == as_read.encode() else BOM_UTF8
    return mark + text.getvalue().encode()
