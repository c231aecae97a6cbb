"""Writing a result sheet: the user's own cells, and a block of columns that a command fills.

It can be the next run's input and output. A row then changes only if the command gives it new
values, and each such row gets a `ref` that says what they were made from.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from react_agent.files.output import Output
from react_agent.sheets.block import Block
from react_agent.sheets.ref import REF, Kind, Ref, digest_of_cells, spelling, write_columns
from react_agent.sheets.sheet import Sheet
from react_agent.sheets.tables import HEADER_ROWS, is_workbook, workbook_sheets
from react_agent.support.errors import UsageError

# These are the headings that `batch` and `fill` add, or `fill`'s cells in a sheet with no header.
_OUR_COLUMNS = re.compile(
    r"\Wstatus\W.*(?:grounded.*unsupported|source.*message)|\Wfound\W.*(?:openbd|ndl|openl|google)"
)


@dataclass(slots=True)
class RowResult:
    """New values for some or all of our cells in one row, and what its ref is to say."""

    values: Mapping[str, object]
    inputs: str
    isbn: str = ""
    run: str = ""
    has_outage: bool = False
    has_written: bool = False
    pending: Collection[str] = ()  # The columns that an outage has left to be filled.
    own_cells: Mapping[int, object] = field(default_factory=dict)  # The user's, by column.


class BookOfRow(NamedTuple):
    """The cells of a row's book, and its ISBN if it has exactly one."""

    cells: Mapping[str, object]
    isbn: str = ""
    pending: Collection[str] = ()  # The fields that it lacks only because a source was out.


def with_columns(
    block: Block, names: Iterable[str], sheet: Sheet, header_index: int | None
) -> Block:
    """Add columns and `ref`, under headings that differ from the user's."""
    rows = (row for index, row in enumerate(sheet.rows) if index == header_index)
    header = [] if header_index is None else next(rows)
    if sheet.worksheet and sheet.worksheet.tables:  # A table's headings ignore case.
        header = [text.lower() for text in header]
    lacking = [name for name in (*names, REF) if name not in block.places]
    return block.extended(lacking, sheet.width(header_index or 0), header) if lacking else block


class ResultSheet:
    """The writer of a result sheet. Making one refuses at once if it could not be written."""

    def __init__(
        self, sheet: Sheet, source: Path, out: Path, kind: Kind, *, is_result: bool
    ) -> None:
        is_in_place = out.exists() and out.samefile(source)
        if is_in_place and not is_result:
            raise UsageError(f"{out} is the input, and has no results yet. Choose another --out.")
        self._as_xlsx = out.suffix.lower() in (".xlsx", ".xlsm")
        has_macros = [path.suffix.lower() == ".xlsm" for path in (source, out)]
        if sheet.title and self._as_xlsx and has_macros[0] != has_macros[1]:
            raise UsageError(f"{source} is a workbook, so --out must end in {source.suffix}.")
        self._sheet = sheet
        self._source = source
        self._kind = kind
        self._output = Output(out, _has_results, source, read=sheet.data if is_in_place else None)
        self._output.advice = f"To keep notes in a sheet, run on {out} itself, as input and --out."

    def write(
        self,
        block: Block,
        header_index: int | None,
        results: Mapping[int, RowResult | None],
        other_cells: Mapping[int, Mapping[int, object]] | None = None,
    ) -> None:
        """Write the sheet with these rows' results. None empties our cells of its row."""
        cells = {index: dict(own) for index, own in (other_cells or {}).items()}
        is_typing_lost = False
        usual_columns = write_columns(block.columns())
        for index, row in enumerate(self._sheet.rows):
            if index not in results:
                continue
            old = block.values(row)
            old_ref = Ref.read(old.pop(REF), self._kind)
            result = results[index]
            values = dict(result.values) if result else dict.fromkeys(old)
            is_typed_in = any(old.values()) and _digest(old) != (old_ref and old_ref.cells)
            if is_typed_in and any(_is_lost(old[name], new) for name, new in values.items()):
                is_typing_lost = True
            values[REF] = None
            if result:
                columns = write_columns(block.columns(result.pending)) if result.pending else None
                # A correction that stays in the row must still be known as one.
                keeps_typing = old_ref and is_typed_in and values.keys() - {REF} != old.keys()
                written = old_ref.cells if old_ref and keeps_typing else _digest(old | values)
                values[REF] = self._ref(result, columns or usual_columns, written)
            own = {**cells.get(index, {}), **(result.own_cells if result else {})}
            cells[index] = own | {block.places[name]: value for name, value in values.items()}
        if header_index is not None and block.new:
            cells[header_index] = cells.get(header_index, {}) | block.new_headings()
        if is_typing_lost:
            self._output.keep(self._sheet.data, self._source)
        with self._output.open() as file:
            self._sheet.write(file, cells, block.new, as_xlsx=self._as_xlsx)

    def _ref(self, result: RowResult, columns: str, cells: str) -> str:
        flags = {"has_outage": result.has_outage, "has_written": result.has_written}
        return str(Ref(self._kind, columns, result.isbn, result.run, result.inputs, cells, **flags))


def _digest(values: Mapping[str, object]) -> str:
    """Digest our cells but for `isbn`, which is a person's to settle and Excel's to round."""
    return digest_of_cells(value for name, value in values.items() if name != "isbn")


def _is_lost(old: str, new: object) -> bool:
    return bool(old) and "E+" not in old and spelling(old) != spelling(new)


def _has_results(data: bytes) -> bool:
    if not data.startswith(b"PK") or not is_workbook(data, ""):
        return bool(_OUR_COLUMNS.search(data[:100_000].replace(b"\0", b"").decode("latin-1")))
    tops = (rows[: 2 * HEADER_ROWS] for rows in workbook_sheets(data, "--out").values())
    return any(_OUR_COLUMNS.search("\t".join(row)) for rows in tops for row in rows)
