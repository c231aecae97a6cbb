"""A batch's answers as columns of the sheet that its questions came from."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from react_agent.batch.questions import QuestionFile
from react_agent.core.output import OutputType
from react_agent.core.run import Run
from react_agent.sheets.results import Block, ResultSheet
from react_agent.sheets.tables import inert
from react_agent.support.text import to_json

_ALWAYS = ("answer", "status", "grounded")
_COLUMNS = (*_ALWAYS, "unsupported", "outage", "error")


def is_table(out: Path) -> bool:
    return out.suffix.lower() in (".csv", ".xlsx", ".xlsm")


def find_answers(file: QuestionFile, further: Sequence[str]) -> Block:
    """Return the columns that an earlier batch has added, among which `further` ones may be."""
    return Block.find(file.header, _ALWAYS, (*_COLUMNS, *further))


def output_columns(wanted: OutputType | None, taken: Collection[str]) -> dict[str, str | None]:
    """Return a heading for each property of a typed result. Any other type gets one column."""
    if not wanted:
        return {}
    ours = {*_COLUMNS, *taken}
    names = wanted.schema.get("properties", ())
    return {f"output_{name}" if name in ours else name: name for name in names} or {"output": None}


def output_cells(run: Run, columns: Mapping[str, str | None]) -> dict[str, object]:
    cells = {}
    for heading, name in columns.items():
        value = run.output if name is None or run.output is None else run.output.get(name)
        cells[heading] = to_json(value) if isinstance(value, dict | list) else value
    return cells


def answer_cells(run: Run) -> dict[str, object]:
    unsupported = to_json(run.unsupported) if run.unsupported else None
    cells = {name: getattr(run, name) for name in _COLUMNS}
    return cells | {"status": str(run.status), "unsupported": unsupported}


class AnswerSheet:
    """The sheet that a batch writes. Making one refuses at once if it could not be written."""

    def __init__(self, file: QuestionFile, found: Block, further: Sequence[str], out: Path) -> None:
        self._file, self._is_first = file, not found.places
        self._results = ResultSheet(file.sheet, file.path, out, is_result=not self._is_first)
        self.block = found.extended((*_COLUMNS, *further), file.sheet.width(file.header_index))

    def write(self, values: Iterable[tuple[int, Mapping[str, object]]]) -> None:
        """Set the rows' cells. A row that has lost its question loses its answer too."""
        file, places, given = self._file, self.block.places, dict(values)
        cells: dict[int, dict[int, object]] = {}
        for index, row in enumerate(file.rows):
            # Questions often come from other people, so none may become a formula on its way in.
            formulas = enumerate(row if self._is_first and not file.sheet.title else ())
            cells[index] = {column: text for column, text in formulas if inert(text) != text}
            if index > file.header_index and any(row):
                cells[index] |= {c: given.get(index, {}).get(name) for name, c in places.items()}
        self._results.write(self.block, file.header_index, cells)
