"""Users' files of questions: a question a line, CSV, xlsx or JSON Lines."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from react_agent.support.errors import UsageError, warn
from react_agent.support.files import decode, read_bytes
from react_agent.support.tables import (
    HEADER_ROWS,
    Row,
    TextTable,
    cell,
    is_workbook,
    workbook_sheets,
)
from react_agent.support.text import clip, fold, nesting, to_json

MAX_NESTING = 50
_HEADINGS = ("question", "questions", "質問", "質問文")


class Question(NamedTuple):
    text: str
    meta: dict[str, Any]  # the row's other columns


def read_questions(path: Path, encoding: str | None = None) -> list[Question]:
    data, name = read_bytes(path), str(path)
    if is_workbook(data, name):
        tables = [
            found
            for rows in workbook_sheets(data, name).values()
            if (found := _from_table(list(filter(any, rows)), name))
        ]
        if len(tables) > 1:
            raise UsageError(f"{name} has questions on several sheets. Keep one.")
        questions = tables[0] if tables else None
    else:
        questions = _from_text(decode(data, name, encoding), path)
    if questions is None:
        raise UsageError(f"{name} has no column called question. Add a header row that names it.")
    if not questions:
        raise UsageError(f"{name} holds no questions.")
    return questions


def _from_text(text: str, path: Path) -> list[Question] | None:
    suffix = path.suffix.lower()
    text = re.sub(r"(?m)^```\w*[ \t\r]*$", "", text)  # A file may be pasted from a chat.
    if suffix in (".jsonl", ".json", ".ndjson") or re.match(r'\s*(\[\s*)?\{\s*"', text):
        return _from_json(text, path)
    lines = [line.strip() for line in re.split(r"\r\n?|\n", text) if line.strip()]
    is_table = suffix in (".csv", ".tsv")
    headed = any(_is_header(line, is_table=is_table) for line in lines[:HEADER_ROWS])
    if not is_table and not headed:
        return [Question(line, {}) for line in lines]
    rows = list(filter(any, TextTable(text, str(path))))
    if not headed and all(len(row) == 1 for row in rows):
        return [Question(row[0], {}) for row in rows]
    return _from_table(rows, str(path), lines) if headed else None


def _is_header(line: str, *, is_table: bool) -> bool:
    """Tell a header from a question such as `Question, who sold it?` by its short cells."""
    parts = [part.strip(' "') for part in re.split("[,;\t|]", line)]
    others = [part for part in parts if fold(part) not in _HEADINGS]
    is_prose = any(
        re.search(r"[?？。!.]$" if is_table else r"[?？。!.]$|(\S+ ){2}", part) for part in others
    )
    return len(others) < len(parts) and (not is_prose or (is_table and len(parts) > 2))


def _from_table(
    rows: list[Row], name: str, lines: list[str] | None = None
) -> list[Question] | None:
    headers = [
        (at, column)
        for at, row in enumerate(rows[:HEADER_ROWS])
        for column, heading in enumerate(row)
        if fold(heading) in _HEADINGS
    ]
    if not headers:
        return None
    # A title such as "Questions" may stand above the header, but it has no other columns.
    at, column = max(headers, key=lambda header: sum(map(bool, rows[header[0]])))
    header, body = rows[at], rows[at + 1 :]
    for row in rows[:at]:
        text = clip(" ".join(row).strip(), 40)
        warn(f"{name}: this is above the header, so it is not asked: {text}")
    if len(header) == 1 and lines and len(lines) == len(rows):
        # With one column, a comma is part of the question.
        texts = (
            row[0] if len(row) == 1 else line
            for row, line in zip(body, lines[at + 1 :], strict=True)
        )
        return [Question(text, {}) for text in texts]
    # In a text file, a comma with no quotes around it splits a question into two cells.
    if lines and (split := next((row for row in body if any(row[len(header) :])), None)):
        raise UsageError(
            f"{name}: the row of {clip(cell(split, column), 40)!r} has more cells than the header. "
            "Put quotes around a cell that holds a comma, or give each column a heading."
        )
    return [Question(cell(row, column), _other_columns(header, row, column)) for row in body]


def _other_columns(header: Row, row: Row, question_column: int) -> dict[str, Any]:
    meta: dict[str, Any] = {}
    for at in range(max(len(header), len(row))):
        heading = cell(header, at)
        if at != question_column and (heading or cell(row, at)):
            meta[heading if heading and heading not in meta else f"column {at + 1}"] = cell(row, at)
    return meta


def _from_json(text: str, path: Path) -> list[Question]:
    is_array = text.lstrip().startswith("[")
    questions: list[Question] = []
    for number, line in enumerate([text] if is_array else re.split(r"\r\n?|\n", text), 1):
        try:
            entries = json.loads(line) if is_array else [json.loads(line)] if line.strip() else []
            questions += map(from_entry, entries)
        except (ValueError, RecursionError) as error:
            cause = (
                f"not valid JSON ({error.msg})"
                if isinstance(error, json.JSONDecodeError)
                else error
            )
            raise UsageError(f"{path}, line {number}: {cause}.") from None
    return questions


def from_entry(entry: object) -> Question:
    if isinstance(entry, str):
        return Question(entry.strip(), {})
    entry = entry if isinstance(entry, dict) else {}
    key = next((key for key in entry if fold(key) in _HEADINGS), None)
    if not key or not isinstance(entry[key], str):
        raise ValueError('each entry needs a "question" that is text')
    if nesting(to_json(entry)) > MAX_NESTING:
        raise ValueError(f"values are nested more than {MAX_NESTING} deep")
    return Question(
        entry[key].strip(), {name: value for name, value in entry.items() if name != key}
    )
