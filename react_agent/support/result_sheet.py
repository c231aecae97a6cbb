"""A sheet of results that is written again, with the notes that were typed into it carried over."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from react_agent.support.errors import UsageError
from react_agent.support.files import decode, read_bytes
from react_agent.support.output import Output
from react_agent.support.tables import (
    HEADER_ROWS,
    Row,
    TextTable,
    cell,
    inert,
    is_workbook,
    workbook_sheets,
)

# These are the headings that `batch` and `fill` add, or `fill`'s cells in a sheet with no header.
_OUR_COLUMNS = re.compile(
    r"\tstatus.*\t(?:grounded.*\tunsupported|source.*\tmessage)|\tfound\t(?:.*\t)?(?:openbd|ndl|openl)",
    re.DOTALL,
)


@dataclass
class Notes:
    """What the old file adds to the new rows."""

    cells: dict[int, dict[int, str]] = field(default_factory=dict)  # By row and column.
    headings: list[str] = field(default_factory=list)  # Of the columns that hold notes.
    added_columns: int = 0
    keep: bool | None = None  # Whether the old file holds more than is carried over.
    is_up_to_date: bool = False  # The old file has all that is new, so it can stay as it is.


class ResultSheet(Output):
    def __init__(self, path: Path, source: Path) -> None:
        super().__init__(path, lambda data: _read_results(data, path), source)

    def notes(self, rows: Iterable[Iterable[object]], own_width: int, keys: Sequence[int]) -> Notes:
        """Compare the file with the new rows, whose first columns are the user's own.

        A row is known by those columns or, failing that, by the `keys` among them.
        """
        is_changed = self.is_changed
        if not (is_changed or (self.remembered and self.path.exists())):
            return Notes()
        data = read_bytes(self.path)
        old, new = _read_results(data, self.path), [list(map(_text, row)) for row in rows]
        old_top, new_top = _header_index(old), _header_index(new)
        if old_top is None or new_top is None:
            return Notes(keep=is_changed or None)
        header, old_header = _names(new, new_top), _names(old, old_top)
        places = {name: column for column, name in enumerate(header)}
        # In a file that is as we wrote it, any other column was ours, and has been dropped since.
        noted = old_header if is_changed else self.remembered
        added = [name for name in old_header if name in noted and name not in places]
        places |= {name: len(header) + offset for offset, name in enumerate(added)}
        aligned = [
            {
                places[name]: cell(row, column)
                for column, name in enumerate(old_header)
                if name in places
            }
            for row in old
        ]
        notes, headings = Notes(added_columns=len(added)), {*added}
        notes.cells[new_top] = {
            places[name]: cell(old[old_top], old_header.index(name)) for name in added
        }
        pairs = _matching(aligned, old_top, new, new_top, (range(own_width), keys))
        differs = is_lost = False
        for index, row in enumerate(aligned[old_top + 1 :], old_top + 1):
            for column, text in row.items():
                name = [*header, *added][column]
                is_ours = name not in noted or own_width <= column < len(header)
                fresh = cell(new[pairs[index]], column) if index in pairs else None
                if text and fresh == "" and not is_ours:
                    notes.cells.setdefault(pairs[index], {})[column] = text
                    headings.add(name)
                elif _text(text) != (fresh or ""):
                    differs = True
                    is_lost |= bool(text) and (is_changed or name in added)
        has_all_rows = len(pairs) == sum(map(any, new[new_top + 1 :]))
        for index in (index for index in range(new_top + 1, len(new)) if added and any(new[index])):
            notes.cells[index] = dict.fromkeys(
                map(places.__getitem__, added), ""
            ) | notes.cells.get(index, {})
        notes.is_up_to_date = has_all_rows and not differs and set(header) <= set(old_header)
        # A workbook's formats and other sheets, and lines above the header, are not carried over.
        has_more = is_workbook(data, "") or _filled(old[:old_top]) != _filled(new[:new_top])
        notes.keep, notes.headings = is_lost or (is_changed and has_more), sorted(headings)
        return notes


def _matching(
    old: list[dict[int, str]],
    old_top: int,
    new: list[Row],
    new_top: int,
    ways: Iterable[Sequence[int]],
) -> dict[int, int]:
    """Pair the old rows with the new, by their indexes. Rows that are alike pair in order."""
    pairs: dict[int, int] = {}
    for columns in ways:
        waiting, taken = defaultdict(list), set(pairs.values())
        for index in range(len(new) - 1, new_top, -1):
            if index not in taken and any(new[index]):
                waiting[tuple(cell(new[index], column) for column in columns)].append(index)
        for index in range(old_top + 1, len(old)):
            same = waiting[tuple(_text(old[index].get(column)) for column in columns)]
            if same and index not in pairs:
                pairs[index] = same.pop()
    return pairs


def _read_results(data: bytes, path: Path) -> list[Row]:
    """Return the rows of a sheet that we wrote, and none of any other file."""
    try:
        is_xlsx = is_workbook(data, path.name)
        sheets = workbook_sheets(data, path.name).values() if is_xlsx else None
        for rows in sheets or [list(TextTable(decode(data, path.name), path.name))]:
            for row in islice(filter(any, rows), HEADER_ROWS):
                if _OUR_COLUMNS.search("\t".join(row)):
                    return rows
    except UsageError:
        pass
    return []


def _header_index(rows: list[Row]) -> int | None:
    return next((index for index, row in enumerate(rows) if "status" in row), None)


def _names(rows: list[Row], top: int) -> list[str]:
    """Name every column in use. Headings that are alike or empty are numbered."""
    headings = [cell(rows[top], column) for column in range(max(map(len, rows)))]
    return [f"{text}#{headings[:column].count(text)}" for column, text in enumerate(headings)]


def _filled(rows: list[Row]) -> list[str]:
    return [text for row in rows for text in row if text]


def _text(value: object) -> str:
    """Spell a cell so that it is the same after a spreadsheet has saved it."""
    text = inert(value).strip()
    return text.capitalize() if text in ("TRUE", "FALSE") else text
