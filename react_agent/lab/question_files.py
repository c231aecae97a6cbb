"""Writing files of questions, and changing one row of a user's file in that file's own form."""

import csv
import io
import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from pathlib import Path

from react_agent.batch.questions import Question, QuestionFile, question_key, read_questions
from react_agent.files.output import ANY_FILE, Output
from react_agent.files.reading import decode
from react_agent.sheets.block import Block
from react_agent.sheets.tables import TextTable, as_cell, inert, with_cells
from react_agent.support.errors import UsageError
from react_agent.support.text import json_lines, to_json

DELETED = "deleted-questions.jsonl"  # The workbench can bring these back.

_UNHEADED_COLUMN = re.compile(r"column \d+")  # The name under which such a column is read.

RowCells = dict[int, object]  # New values, by column.
Cells = dict[int, RowCells]  # New values, by row and column.


def rows_in(path: Path) -> list[Question]:
    """Read the questions of a file that may be missing or empty."""
    if not path.exists() or path.stat().st_size == 0:
        return []
    return read_questions(path)


def write_questions(path: Path, rows: Iterable[Question], *, keep: bool | None = None) -> None:
    text = json_lines({"question": text, **meta} for text, meta in rows)
    Output(path, rb'(?i)"question"|\A\s*\Z').write(text, keep=keep)


def change_row(path: Path, old: Question | None, new: Question | None) -> None:
    """Replace a row. With no `old` one is added, and with no `new` it is deleted."""
    file = QuestionFile(path)
    sheet = file.sheet
    questions = file.questions(Block())
    places = [place for place, row in questions.items() if row == old]
    if file.is_json:
        text = decode(sheet.data, str(path))
        data = _changed_json(text, places, new).encode()
    elif sheet.worksheet:
        data = _changed_workbook(file, _cells_for(file, places, new))
    elif isinstance(sheet.rows, TextTable):
        data = _changed_table(file, sheet.rows, _cells_for(file, places, new))
    else:
        raise UsageError(f"{path} is neither a table nor JSON, so change it in your editor.")
    with Output(path, ANY_FILE, read=sheet.data).open() as output:
        output.write(data)


def _changed_json(text: str, places: list[int], new: Question | None) -> str:
    """Change the entries at these places, which count from 1. Other lines stay as they are."""
    is_array = text.lstrip().startswith("[")
    if is_array:
        lines = [to_json(entry) for entry in json.loads(text)]
    else:
        lines = re.split(r"\r\n?|\n", text)
    entry_indexes = [index for index, line in enumerate(lines) if _is_entry(line)]
    first_entry = json.loads(lines[entry_indexes[0]])
    key = question_key(first_entry) or "question"

    new_lines = []
    if new:
        new_lines.append(to_json({key: new.text, **new.meta}))
    for place in reversed(places):
        index = entry_indexes[place - 1]
        lines[index : index + 1] = new_lines
    if not places:
        end = entry_indexes[-1] + 1
        lines[end:end] = new_lines

    if is_array:
        entries = [json.loads(line) for line in lines]
        return to_json(entries, indent=2) + "\n"
    ending = "\r\n" if "\r\n" in text else "\n"
    return ending.join(lines)


def _is_entry(line: str) -> bool:
    """Tell a line of JSON from a blank line or a code fence."""
    return bool(line.strip()) and not line.startswith("```")


def _cells_for(file: QuestionFile, places: list[int], new: Question | None) -> Cells:
    """Return the cells that change. With no `places`, they are in a new row at the end."""
    cells: Cells = {}
    if not new:
        for place in places:
            columns = range(len(file.rows[place]))
            cells[place] = dict.fromkeys(columns, None)
        return cells

    values, new_headings = _values_by_column(file, new)
    cells[file.header_index] = new_headings
    for place in places:
        cells[place] = _differing(values, old_row=file.rows[place])
    if not places:
        last = max(index for index, row in enumerate(file.rows) if any(row))
        cells[last + 1] = _differing(values, old_row=[])
    return cells


def _values_by_column(file: QuestionFile, question: Question) -> tuple[RowCells, RowCells]:
    """Return a question's values, and the headings to add for those that have no column yet."""
    values: RowCells = {}
    for column, heading in enumerate(file.header):
        is_first_of_its_name = file.header.index(heading) == column
        if heading and is_first_of_its_name:
            values[column] = ""
    values[file.column] = question.text

    width = max(len(row) for row in file.rows)
    new_headings: RowCells = {}
    for name, value in question.meta.items():
        cell = as_cell(value)
        if name in file.header:
            values[file.header.index(name)] = cell
        elif cell and not _UNHEADED_COLUMN.fullmatch(name):
            column = width + len(new_headings)
            new_headings[column] = name
            values[column] = cell
    return values, new_headings


def _differing(values: RowCells, old_row: Sequence[object]) -> RowCells:
    old = dict(enumerate(old_row))
    return {column: value for column, value in values.items() if value != old.get(column, "")}


def _changed_workbook(file: QuestionFile, cells: Cells) -> bytes:
    new_columns = range(0)
    if new_headings := cells.get(file.header_index):
        new_columns = range(min(new_headings), max(new_headings) + 1)
    data = io.BytesIO()
    assert file.sheet.worksheet
    file.sheet.worksheet.write(data, cells, new_columns, adds_rows=True)
    return data.getvalue()


def _changed_table(file: QuestionFile, table: TextTable, cells: Cells) -> bytes:
    """Write the changed rows anew, and the others just as they were written."""
    rows = list(table.as_written())
    rows.append(([], ""))  # The place for a row that is added.
    _, first_line = rows[0]
    ending = "\r\n" if first_line.endswith("\r\n") else "\n"

    text = io.StringIO(newline="")
    text.write(table.hint)
    writer = csv.writer(text, delimiter=table.separator, lineterminator=ending)
    for index, (row, line) in enumerate(rows):
        if changes := cells.get(index):
            safe_changes = {column: inert(value) for column, value in changes.items()}
            values = with_cells(row, safe_changes)
            if any(values):
                writer.writerow(values)
        elif line:
            text.write(line)
            if not line.endswith(("\n", "\r")):
                text.write(ending)

    # Excel reads UTF-8 only after this mark, so a file in any other encoding gains it.
    as_read = table.hint + "".join(line for _, line in rows)
    was_plain_utf8 = file.sheet.data == as_read.encode()
    mark = b"" if was_plain_utf8 else BOM_UTF8
    return mark + text.getvalue().encode()
