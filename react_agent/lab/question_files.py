"""The files of questions that the lab writes, and that their user corrects."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from react_agent.batch.questions import Question, read_questions
from react_agent.files.output import Output
from react_agent.lab.scoring.labels import row_id
from react_agent.support.text import json_lines

# The workbench's corrected copy of a file outside the folder, and the rows that it deleted.
COPY = "workbench-questions.jsonl"
DELETED = "deleted-questions.jsonl"
EDITED = "edited in the workbench"


def rows_in(path: Path) -> list[Question]:
    return read_questions(path) if path.exists() and path.stat().st_size else []


def write_questions(
    path: Path, rows: Iterable[Question], *, source: Path | None = None, keep: bool | None = None
) -> None:
    text = json_lines({"question": text, **meta} for text, meta in rows)
    Output(path, rb'(?i)"question"|\A\s*\Z', source).write(text, keep=keep)


def with_corrections(source: Path, saved: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Return a spec's keys for these questions, or for the copy in which they were corrected.

    `saved` is the folder's own spec. Rows that the source has gained or relabelled reach the copy.
    """
    copy = (folder / COPY).resolve()
    is_in_use = saved.get("questions") == str(copy) and copy.exists()
    if source.resolve() == copy:
        return {key: saved[key] for key in saved.keys() & {"questions_from"}} | {"questions": copy}
    if not is_in_use or saved.get("questions_from", str(source.resolve())) != str(source.resolve()):
        return {"questions": source}
    old = read_questions(copy)
    rows = {row_id(*row): row for row in old}
    changed = [row for row in old if row.meta.get("origin") == EDITED] + rows_in(folder / DELETED)
    settled = {row_id(meta.get("replaces", text), meta) for text, meta in changed}
    rows |= {row_id(*row): row for row in read_questions(source) if row_id(*row) not in settled}
    if list(rows.values()) != old:
        write_questions(copy, rows.values(), source=source)
    return {"questions": copy, "questions_from": source}
