"""Users' files of questions: a question a line, Markdown, CSV, xlsx or JSON Lines."""

import json
import re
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


class Question(NamedTuple):
    text: str
    meta: dict[str, Any]  # The row's other columns.


def read_questions(path: Path) -> list[Question]:
    return list(QuestionFile(path).questions(Block()).values())


class QuestionFile:
    """A file of questions as a sheet with a header, whatever form it has."""

    def __init__(
        self,
        path: Path,
        encoding: str | None = None,
        column: str | None = None,
        sheet: str | None = None,
    ) -> None:
        self.path, self._entries = path, list[Question]()
        self._headings = (fold(column),) if column and not column.isdecimal() else _HEADINGS
        self._is_numbered = bool(column and column.isdecimal())
        data, tests = read_bytes(path), [self._headers]
        self.sheet = read_sheet(data, str(path), sheet, encoding, tests, self._read_list)
        self.rows = list(self.sheet.rows)
        if not any(map(any, self.rows)):
            raise UsageError(f"{path} holds no questions.")
        # A title such as "Questions" may stand above the header, but it has no other columns.
        places = self._headers(self.rows) or (self._top(self.rows) if column else [])
        if not places:
            raise UsageError(f"{path} has no column called question. Name it with --column.")
        self.header_index = max(places, key=lambda index: sum(map(bool, self.rows[index])))
        self.header = self.rows[self.header_index]
        own = next((text for text in self.header if fold(text) in self._headings), "")
        self.column = column_named(column or own, self.header, self.rows)

    @property
    def is_json(self) -> bool:
        return bool(self._entries)

    def questions(self, ours: Block) -> dict[int, Question]:
        """Return the questions by the index of their row. Our own columns are not their `meta`."""
        for row in filter(_has_text, self.rows[: self.header_index]):
            text = clip(" ".join(row).strip(), 40)
            warn(f"{self.path}: this is above the header, so it is not asked: {text}")
        header, body = ours.blanked(self.header), enumerate(map(ours.blanked, self.rows))
        rows = {n: row for n, row in islice(body, self.header_index + 1, None) if _has_text(row)}
        # In a text file, a comma with no quotes around it splits a question into two cells.
        split = next((row for row in rows.values() if any(row[len(header) :])), None)
        if split and not (self.sheet.title or ours.places):
            raise UsageError(
                f"{self.path}: the row of {clip(cell(split, self.column), 40)!r} has more cells "
                "than the header. Put quotes around a cell that holds a comma, or give each column "
                "a heading."
            )
        if not (rows or self._entries):
            raise UsageError(f"{self.path} holds no questions.")
        asked = {index: self._question(header, row) for index, row in rows.items()}
        return dict(enumerate(self._entries, 1)) or asked

    def _question(self, header: Row, row: Row) -> Question:
        meta: dict[str, Any] = {}
        for at in range(max(len(header), len(row))):
            heading = cell(header, at)
            if at != self.column and (heading or cell(row, at)):
                name = heading if heading and heading not in meta else f"column {at + 1}"
                meta[name] = cell(row, at)
        return Question(unguarded(cell(row, self.column)), meta)

    def _top(self, rows: list[Row]) -> list[int]:
        return list(islice((index for index, row in enumerate(rows) if any(row)), HEADER_ROWS))

    def _headers(self, rows: list[Row]) -> list[int]:
        return [n for n in self._top(rows) if any(fold(text) in self._headings for text in rows[n])]

    def _read_list(self, text: str) -> list[Row] | None:
        """Return the rows of a file that is no table, or that has only one column."""
        suffix, name = self.path.suffix.lower(), str(self.path)
        if suffix in (".md", ".markdown"):
            return lists.as_rows(lists.markdown_records(text, name, "question", as_typed=True))
        text = re.sub(r"(?m)^```\w*[ \t\r]*$", "", text)  # A file may be pasted from a chat.
        if suffix in (".jsonl", ".json", ".ndjson") or re.match(r'\s*(\[\s*)?\{\s*"', text):
            self._entries = _from_json(text, self.path, self._headings)
            keys = list(dict.fromkeys(key for _, meta in self._entries for key in meta))
            rows = ([*map(as_cell, map(meta.get, keys)), asked] for asked, meta in self._entries)
            return [[*keys, self._headings[0]], *rows]
        lines = [line.strip() for line in re.split(r"\r\n?|\n", text) if line.strip()]
        is_table = suffix in (".csv", ".tsv") or self._is_numbered
        is_headed = any(self._is_header(line, is_table) for line in lines[:HEADER_ROWS])
        if not is_table and not is_headed:
            return [["question"], *([line] for line in lines)]
        table = list(filter(any, TextTable(text, name)))
        if not is_headed:
            return [["question"], *table] if all(len(row) == 1 for row in table) else None
        if len(table) == len(lines) and all(len(table[n]) == 1 for n in self._headers(table)):
            # With one column, a comma is part of the question.
            pairs = zip(table, lines, strict=True)
            return [row if len(row) == 1 else [line] for row, line in pairs]
        return None

    def _is_header(self, line: str, is_table: bool) -> bool:
        """Tell a header from a question such as `Question, who sold it?` by its short cells."""
        parts = [part.strip(' "') for part in re.split("[,;\t|]", line)]
        others = [part for part in parts if fold(part) not in self._headings]
        prose = r"[?？。!.]$" if is_table else r"[?？。!.]$|(\S+ ){2}"
        is_prose = any(re.search(prose, part) for part in others)
        return len(others) < len(parts) and (not is_prose or (is_table and len(parts) > 2))


def _has_text(row: Row) -> bool:
    return any(row) and not row[0].startswith("```")


def _from_json(text: str, path: Path, headings: tuple[str, ...]) -> list[Question]:
    is_array = text.lstrip().startswith("[")
    questions: list[Question] = []
    for number, line in enumerate([text] if is_array else re.split(r"\r\n?|\n", text), 1):
        try:
            entries = json.loads(line) if is_array else [json.loads(line)] if line.strip() else []
            questions += (from_entry(entry, headings) for entry in entries)
        except json.JSONDecodeError as error:
            raise UsageError(f"{path}, line {number}: not valid JSON ({error.msg}).") from None
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{path}, line {number}: {error}.") from None
    return questions


def question_key(entry: object, headings: tuple[str, ...] = _HEADINGS) -> str | None:
    keys = entry if isinstance(entry, dict) else ()
    return next((key for key in keys if fold(key) in headings), None)


def from_entry(entry: object, headings: tuple[str, ...] = _HEADINGS) -> Question:
    if isinstance(entry, str):
        return Question(entry.strip(), {})
    entry = entry if isinstance(entry, dict) else {}
    key = question_key(entry, headings)
    if not key or not isinstance(entry[key], str):
        raise ValueError(f'each entry needs a "{headings[0]}" that is text')
    if nesting(to_json(entry)) > MAX_NESTING:
        raise ValueError(f"values are nested more than {MAX_NESTING} deep")
    meta = dict(entry)
    return Question(meta.pop(key).strip(), meta)
