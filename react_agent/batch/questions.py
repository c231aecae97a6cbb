"""Users' files of questions: a question a line, Markdown, CSV, xlsx or JSON Lines."""

import json
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from react_agent.files.reading import read_bytes
from react_agent.schemas.references import MAX_NESTING
from react_agent.sheets import lists
from react_agent.sheets.block import Block
from react_agent.sheets.sheet import column_named, read_sheet
from react_agent.sheets.tables import HEADER_ROWS, Row, TextTable, as_cell, cell, unguarded
from react_agent.support.errors import UsageError, warn
from react_agent.support.text import clip, fold, nesting, to_json

_HEADINGS = ("question", "questions", "質問", "質問文")
_LINE_BREAK = r"\r\n?|\n"
_CODE_FENCE = r"(?m)^```\w*[ \t\r]*$"
_START_OF_JSON = r'\s*(\[\s*)?\{\s*"'
_END_OF_SENTENCE = r"[?？。!.]$"
_THREE_WORDS = r"(\S+ ){2}"


class Question(NamedTuple):
    text: str
    meta: dict[str, Any]  # The row's other columns.


def read_questions(path: Path) -> list[Question]:
    by_row = QuestionFile(path).questions(Block())
    return list(by_row.values())


class QuestionFile:
    """A file of questions as a sheet with a header, whatever form it has."""

    def __init__(
        self,
        path: Path,
        encoding: str | None = None,
        column: str | None = None,
        sheet: str | None = None,
    ) -> None:
        self.path = path
        self._entries: list[Question] = []  # Only a JSON file has these.
        self._is_numbered = column is not None and column.isdecimal()
        self._headings: tuple[str, ...] = _HEADINGS
        if column and not self._is_numbered:
            self._headings = (fold(column),)
        data = read_bytes(path)
        self.sheet = read_sheet(
            data, str(path), sheet, encoding, tests=[self._headers], read_list=self._read_list
        )
        self.rows = list(self.sheet.rows)
        if not any(any(row) for row in self.rows):
            raise UsageError(f"{path} holds no questions.")
        candidates = self._headers(self.rows)
        if not candidates and column:
            candidates = _top_rows(self.rows)
        if not candidates:
            raise UsageError(f"{path} has no column called question. Name it with --column.")
        # A title such as "Questions" may stand above the header, but it has no other columns.
        self.header_index = max(candidates, key=lambda index: _filled_cells(self.rows[index]))
        self.header = self.rows[self.header_index]
        heading = column or self._question_heading()
        self.column = column_named(heading, self.header, self.rows)

    @property
    def is_json(self) -> bool:
        return bool(self._entries)

    def questions(self, ours: Block) -> dict[int, Question]:
        """Return the questions by the index of their row. Our own columns are not their `meta`."""
        self._warn_of_rows_above_header()
        header = ours.blanked(self.header)
        rows = {}
        for index in range(self.header_index + 1, len(self.rows)):
            row = ours.blanked(self.rows[index])
            if _has_text(row):
                rows[index] = row
        if not self.sheet.title and not ours.places:
            self._check_no_row_is_split(header, rows.values())
        if self._entries:
            return dict(enumerate(self._entries, start=1))
        if not rows:
            raise UsageError(f"{self.path} holds no questions.")
        return {index: self._question(header, row) for index, row in rows.items()}

    def _warn_of_rows_above_header(self) -> None:
        for row in self.rows[: self.header_index]:
            if _has_text(row):
                text = " ".join(row).strip()
                warn(f"{self.path}: this is above the header, so it is not asked: {clip(text, 40)}")

    def _check_no_row_is_split(self, header: Row, rows: Iterable[Row]) -> None:
        """Refuse a text file in which a comma with no quotes around it has split a question."""
        for row in rows:
            extra_cells = row[len(header) :]
            if any(extra_cells):
                question = clip(cell(row, self.column), 40)
                raise UsageError(
                    f"{self.path}: the row of {question!r} has more cells than the header. "
                    "Put quotes around a cell that holds a comma, or give each column a heading."
                )

    def _question(self, header: Row, row: Row) -> Question:
        meta: dict[str, Any] = {}
        width = max(len(header), len(row))
        for column in range(width):
            if column == self.column:
                continue
            heading = cell(header, column)
            value = cell(row, column)
            if heading and heading not in meta:
                meta[heading] = value
            elif heading or value:
                meta[f"column {column + 1}"] = value
        text = unguarded(cell(row, self.column))
        return Question(text, meta)

    def _is_question_heading(self, text: str) -> bool:
        return fold(text) in self._headings

    def _question_heading(self) -> str:
        """Return the question column's heading, as the header spells it."""
        for text in self.header:
            if self._is_question_heading(text):
                return text
        return ""

    def _headers(self, rows: list[Row]) -> list[int]:
        """Return the indexes of the top rows that have a heading for the questions."""
        indexes = []
        for index in _top_rows(rows):
            if any(self._is_question_heading(text) for text in rows[index]):
                indexes.append(index)
        return indexes

    def _read_list(self, text: str) -> list[Row] | None:
        """Return the rows of a file that is no table, or that has only one column."""
        suffix = self.path.suffix.lower()
        if suffix in (".md", ".markdown"):
            records = lists.markdown_records(text, str(self.path), "question", as_typed=True)
            return lists.as_rows(records)
        text = re.sub(_CODE_FENCE, "", text)  # A file may be pasted from a chat.
        if suffix in (".jsonl", ".json", ".ndjson") or re.match(_START_OF_JSON, text):
            self._entries = _from_json(text, self.path, self._headings)
            return _as_rows(self._entries, heading=self._headings[0])
        is_table = suffix in (".csv", ".tsv") or self._is_numbered
        return self._read_one_column(text, is_table=is_table)

    def _read_one_column(self, text: str, *, is_table: bool) -> list[Row] | None:
        """Return a row for each question, under a header, or None if there are more columns."""
        lines = [line.strip() for line in re.split(_LINE_BREAK, text)]
        lines = [line for line in lines if line]
        top_lines = lines[:HEADER_ROWS]
        has_header = any(self._is_header(line, is_table=is_table) for line in top_lines)
        if not is_table and not has_header:
            rows = [[line] for line in lines]
            return [["question"], *rows]
        table = [row for row in TextTable(text, str(self.path)) if any(row)]
        if not has_header:
            if all(len(row) == 1 for row in table):
                return [["question"], *table]
            return None
        if len(table) != len(lines):
            return None
        headers = [table[index] for index in self._headers(table)]
        if any(len(header) != 1 for header in headers):
            return None
        rows = []
        for row, line in zip(table, lines, strict=True):
            if len(row) == 1:
                rows.append(row)
            else:  # With one column, a comma is part of the question.
                rows.append([line])
        return rows

    def _is_header(self, line: str, *, is_table: bool) -> bool:
        """Tell a header from a question such as `Question, who sold it?` by its short cells."""
        parts = [part.strip(' "') for part in re.split("[,;\t|]", line)]
        others = [part for part in parts if not self._is_question_heading(part)]
        if len(others) == len(parts):
            return False
        if is_table and len(parts) > 2:
            return True
        prose = _END_OF_SENTENCE
        if not is_table:
            prose += "|" + _THREE_WORDS
        return not any(re.search(prose, part) for part in others)


def _top_rows(rows: list[Row]) -> list[int]:
    """Return the indexes of the first rows that are not blank, where a header may be."""
    filled = (index for index, row in enumerate(rows) if any(row))
    return list(islice(filled, HEADER_ROWS))


def _filled_cells(row: Row) -> int:
    return sum(1 for text in row if text)


def _has_text(row: Row) -> bool:
    return any(row) and not row[0].startswith("```")


def _as_rows(entries: list[Question], heading: str) -> list[Row]:
    """Lay out JSON entries as a table, with the question in its last column."""
    keys: dict[str, None] = {}
    for entry in entries:
        keys |= dict.fromkeys(entry.meta)
    rows = [[*keys, heading]]
    for entry in entries:
        cells = [as_cell(entry.meta.get(key)) for key in keys]
        rows.append([*cells, entry.text])
    return rows


def _from_json(text: str, path: Path, headings: tuple[str, ...]) -> list[Question]:
    """Read the questions of a JSON array, or of JSON Lines."""
    is_array = text.lstrip().startswith("[")
    documents = [text] if is_array else re.split(_LINE_BREAK, text)
    questions = []
    for number, document in enumerate(documents, start=1):
        if not document.strip():
            continue
        try:
            parsed = json.loads(document)
            entries = parsed if is_array else [parsed]
            for entry in entries:
                questions.append(from_entry(entry, headings))
        except json.JSONDecodeError as error:
            raise UsageError(f"{path}, line {number}: not valid JSON ({error.msg}).") from None
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path}, line {number}: {error}.") from None
    return questions


def question_key(entry: object, headings: tuple[str, ...] = _HEADINGS) -> str | None:
    """Return the key under which a JSON entry has its question."""
    if not isinstance(entry, dict):
        return None
    keys: Iterable[str] = entry.keys()
    for key in keys:
        if fold(key) in headings:
            return key
    return None


def from_entry(entry: object, headings: tuple[str, ...] = _HEADINGS) -> Question:
    """Read a question from text, or from a dict whose other keys become its `meta`."""
    if isinstance(entry, str):
        return Question(entry.strip(), {})
    fields = entry if isinstance(entry, dict) else {}
    key = question_key(fields, headings)
    if not key or not isinstance(fields[key], str):
        raise ValueError(f'each entry needs a "{headings[0]}" that is text')
    if nesting(to_json(fields)) > MAX_NESTING:
        raise ValueError(f"values are nested more than {MAX_NESTING} deep")
    meta = dict(fields)
    text = meta.pop(key)
    return Question(text.strip(), meta)
