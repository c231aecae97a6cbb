"""Writing a result sheet: the user's own cells, and a block of columns that a command fills.

It can be the next run's input and output. A row then changes only if the command gives it new
values, and each such row gets a `ref` that says what they were made from.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from react_agent.files.output import Output
from react_agent.sheets.block import Block
from react_agent.sheets.ref import REF, Kind, Ref, digest_of_cells, spelling, write_columns
from react_agent.sheets.sheet import Sheet
from react_agent.sheets.tables import HEADER_ROWS, Row, is_workbook, workbook_sheets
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
    header: Row = []
    if header_index is not None:
        header = next(islice(sheet.rows, header_index, None))
    if sheet.worksheet and sheet.worksheet.tables:  # A table's headings ignore case.
        header = [text.lower() for text in header]
    lacking = [name for name in (*names, REF) if name not in block.places]
    if not lacking:
        return block
    return block.extended(lacking, sheet.width(header_index or 0), taken=header)


class ResultSheet:
    """The writer of a result sheet. Making one refuses at once if it could not be written."""

    def __init__(
        self, sheet: Sheet, source: Path, out: Path, kind: Kind, *, is_result: bool
    ) -> None:
        is_in_place = out.exists() and out.samefile(source)
        if is_in_place and not is_result:
            raise UsageError(f"{out} is the input, and has no results yet. Choose another --out.")
        self._as_xlsx = out.suffix.lower() in (".xlsx", ".xlsm")
        source_has_macros = source.suffix.lower() == ".xlsm"
        out_has_macros = out.suffix.lower() == ".xlsm"
        if sheet.title and self._as_xlsx and source_has_macros != out_has_macros:
            raise UsageError(f"{source} is a workbook, so --out must end in {source.suffix}.")
        self._sheet = sheet
        self._source = source
        self._kind = kind
        carried_over = sheet.data if is_in_place else None
        self._output = Output(out, _has_results, source, read=carried_over)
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
            is_typed_in = _is_typed_in(old, old_ref)
            if is_typed_in and any(_is_lost(old[name], new) for name, new in values.items()):
                is_typing_lost = True
            changes = cells.setdefault(index, {})
            ref = None
            if result:
                columns = usual_columns
                if result.pending:
                    columns = write_columns(block.columns(result.pending))
                if old_ref and is_typed_in and values.keys() - {REF} != old.keys():
                    # A correction that stays in the row must still be known as one.
                    written = old_ref.cells
                else:
                    written = _digest(old | values)
                ref = self._ref(result, columns, written)
                changes.update(result.own_cells)
            values[REF] = ref
            for name, value in values.items():
                changes[block.places[name]] = value
        if header_index is not None and block.new:
            cells[header_index] = cells.get(header_index, {}) | block.new_headings()
        if is_typing_lost:
            self._output.keep(self._sheet.data, self._source)
        with self._output.open() as file:
            self._sheet.write(file, cells, block.new, as_xlsx=self._as_xlsx)

    def _ref(self, result: RowResult, columns: str, cells: str) -> str:
        ref = Ref(
            kind=self._kind,
            columns=columns,
            isbn=result.isbn,
            run=result.run,
            inputs=result.inputs,
            cells=cells,
            has_outage=result.has_outage,
            has_written=result.has_written,
        )
        return str(ref)


def _is_typed_in(values: Mapping[str, str], ref: Ref | None) -> bool:
    """Tell whether our cells of a row hold something other than what we wrote there."""
    if not any(values.values()):
        return False
    return ref is None or _digest(values) != ref.cells


def _digest(values: Mapping[str, object]) -> str:
    """Digest our cells but for `isbn`, which is a person's to settle and Excel's to round."""
    return digest_of_cells(value for name, value in values.items() if name != "isbn")


def _is_lost(old: str, new: object) -> bool:
    return bool(old) and "E+" not in old and spelling(old) != spelling(new)


def _has_results(data: bytes) -> bool:
    if not data.startswith(b"PK") or not is_workbook(data, ""):
        start = data[:100_000].replace(b"\0", b"")
        return bool(_OUR_COLUMNS.search(start.decode("latin-1")))
    for rows in workbook_sheets(data, "--out").values():
        for row in rows[: 2 * HEADER_ROWS]:
            if _OUR_COLUMNS.search("\t".join(row)):
                return True
    return False
