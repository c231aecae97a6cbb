"""The columns that a batch adds to a sheet, and what a run puts into them."""

from collections.abc import Collection, Mapping, Sequence

from react_agent.batch.questions import QuestionFile
from react_agent.core.output import OutputType
from react_agent.core.run import Run
from react_agent.sheets.block import Block
from react_agent.sheets.ref import REF
from react_agent.support.text import to_json

_ALWAYS = ("answer", "status", "grounded")
ANSWER_COLUMNS = (*_ALWAYS, "unsupported", "outage", "error")


def find_answers(file: QuestionFile, further: Sequence[str]) -> Block:
    """Return the columns that an earlier batch has added, among which `further` ones may be."""
    if by_refs := Block.from_refs(file.rows, kind="b"):
        return by_refs
    return Block.from_headings(file.header, _ALWAYS, (*ANSWER_COLUMNS, *further))


def output_columns(wanted: OutputType | None, taken: Collection[str]) -> dict[str, str | None]:
    """Return a heading for each property of a typed result. Any other type gets one column."""
    if not wanted:
        return {}
    ours = {*ANSWER_COLUMNS, REF, *taken}
    columns: dict[str, str | None] = {}
    for name in wanted.schema.get("properties", ()):
        heading = f"output_{name}" if name in ours else name
        columns[heading] = name
    return columns or {"output": None}


def answer_cells(run: Run) -> dict[str, object]:
    cells = {name: getattr(run, name) for name in ANSWER_COLUMNS}
    cells["status"] = str(run.status)
    cells["unsupported"] = to_json(run.unsupported) if run.unsupported else None
    return cells


def output_cells(run: Run, columns: Mapping[str, str | None]) -> dict[str, object]:
    """Return the cells of a run's typed result, under the headings from `output_columns`."""
    cells = {}
    for heading, name in columns.items():
        value = run.output
        if name and isinstance(value, dict):
            value = value.get(name)
        if isinstance(value, dict | list):
            value = to_json(value)
        cells[heading] = value
    return cells
