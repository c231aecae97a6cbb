"""A result sheet: the user's own cells, and a block of columns that a command fills.

It can be the next run's input and output. The user's cells then pass through, and ours are filled
in place. Nothing is merged.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from react_agent.files.output import Output, remembered
from react_agent.sheets.sheet import Sheet
from react_agent.sheets.tables import HEADER_ROWS, Row, cell, inert, is_workbook, workbook_sheets
from react_agent.support.errors import UsageError
from react_agent.support.text import digest

# These are the headings that `batch` and `fill` add, or `fill`'s cells in a sheet with no header.
_OUR_COLUMNS = re.compile(
    r"\Wstatus\W.*(?:grounded.*unsupported|source.*message)|\Wfound\W.*(?:openbd|ndl|openl|google)"
)


Changes = dict[int, dict[int, object]]  # These are new values, by row and column.


class Block(NamedTuple):
    """Our columns, by name. Those in `new` are not in the sheet yet."""

    places: Mapping[str, int]
    new: range = range(0)

    @classmethod
    def find(cls, header: Row, required: Sequence[str], optional: Sequence[str]) -> "Block":
        """Find the last block that begins with the first required heading, and has the others."""
        names = [re.sub(r" \(\d+\)$", "", text) for text in header]
        for start in reversed([c for c, name in enumerate(names) if name == required[0]]):
            statuses = [c for c, name in enumerate(names) if name == "status" and c >= start]
            own = names[start : min(statuses[1:], default=None)]  # Another block may follow.
            if set(required) <= set(own):
                return cls({n: start + own.index(n) for n in (*required, *optional) if n in own})
        return cls({})

    def extended(self, names: Iterable[str], width: int) -> "Block":
        """Add the columns that it lacks, on the right of a sheet of this width."""
        lacking = [name for name in dict.fromkeys(names) if name not in self.places]
        new = range(width, width + len(lacking))
        return Block({**self.places, **dict(zip(lacking, new, strict=True))}, new)

    def values(self, row: Row) -> dict[str, str]:
        return {name: cell(row, column) for name, column in self.places.items()}

    def blanked(self, row: Row) -> Row:
        """Return the row with the user's own cells alone, each in its place."""
        ours = self.places.values()
        kept = ["" if column in ours else text for column, text in enumerate(row)]
        return kept if any(kept[min(ours, default=0) :]) else kept[: min(ours, default=None)]


class ResultSheet:
    """The writer of a result sheet. Making one refuses at once if it could not be written."""

    def __init__(self, sheet: Sheet, source: Path, out: Path, *, is_result: bool) -> None:
        is_in_place = out.exists() and out.samefile(source)
        if is_in_place and not is_result:
            raise UsageError(f"{out} is the input, and has no results yet. Choose another --out.")
        self._as_xlsx = out.suffix.lower() in (".xlsx", ".xlsm")
        has_macros = [path.suffix.lower() == ".xlsm" for path in (source, out)]
        if sheet.title and self._as_xlsx and has_macros[0] != has_macros[1]:
            raise UsageError(f"{source} is a workbook, so --out must end in {source.suffix}.")
        self._sheet, self._source = sheet, source
        self._output = Output(out, _has_results, source, read=sheet.data if is_in_place else None)
        self._output.advice = f"To keep notes in a sheet, run on {out} itself, as input and --out."
        self._known = set(remembered(source))

    def has_seen(self, texts: Iterable[object]) -> bool:
        """Tell whether these cells stood so in one row, when we last wrote the input."""
        return _mark(texts) in self._known

    def write(
        self, block: Block, header_index: int | None, cells: Changes, subject: Collection[int] = ()
    ) -> None:
        """Set cells, by row and column. `subject` are the columns that say what a row is about."""
        marks, is_typing_lost = [], False
        for index, row in enumerate(self._sheet.rows):
            changes, old = cells.get(index, {}), [cell(row, c) for c in block.places.values()]
            is_ours = not any(old) or self.has_seen(old)
            replaced = (_differs(cell(row, column), new) for column, new in changes.items())
            is_typing_lost |= not is_ours and any(replaced)
            if is_ours or changes.keys() >= set(block.places.values()):
                marks.append(_mark(changes.get(c, cell(row, c)) for c in block.places.values()))
            marks += [_mark(changes.get(c, cell(row, c)) for c in subject)] * bool(subject)
            if index == header_index and block.new:
                cells[index] = changes | self._headings(block, row)
        if is_typing_lost:
            self._output.keep(self._sheet.data, self._source)
        with self._output.open(remember=marks) as file:
            self._sheet.write(file, cells, block.new, as_xlsx=self._as_xlsx)

    def _headings(self, block: Block, header: Row) -> dict[int, object]:
        """Return headings that differ from the user's, so that reading by name loses no column."""
        has_table = self._sheet.worksheet and self._sheet.worksheet.tables
        taken = {text.lower() if has_table else text for text in header}
        numbers = ["", *(f" ({number})" for number in range(2, len(header) + 3))]
        return {
            column: next(name + number for number in numbers if name + number not in taken)
            for name, column in block.places.items()
            if column in block.new
        }


def _has_results(data: bytes) -> bool:
    if not data.startswith(b"PK") or not is_workbook(data, ""):
        return bool(_OUR_COLUMNS.search(data[:100_000].replace(b"\0", b"").decode("latin-1")))
    tops = (rows[: 2 * HEADER_ROWS] for rows in workbook_sheets(data, "--out").values())
    return any(_OUR_COLUMNS.search("\t".join(row)) for rows in tops for row in rows)


def _mark(texts: Iterable[object]) -> str:
    return digest(sorted(filter(None, map(_spelling, texts))))[:12]


def _differs(old: str, new: object) -> bool:
    """Tell whether a cell holds something else. A spreadsheet may have rounded an ISBN."""
    return bool(old) and "E+" not in old and _spelling(old) != _spelling(new)


def _spelling(value: object) -> str:
    """Spell a cell so that it is the same after a spreadsheet has saved it."""
    text = inert(value).strip().casefold()
    return re.sub("[-/]0?", "-", text) if text[:4].isdecimal() else text
