"""The block of columns that `fill` adds, and finding it again in its own output."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from react_agent.books.fields import FIELDS
from react_agent.support.tables import HEADER_ROWS, Row, cell

_STATUSES = {"found", "not_found", "invalid", "unavailable", "ambiguous", "mismatch"}


class Block(NamedTuple):
    start: int
    names: Sequence[str]

    @classmethod
    def of(cls, start: int, fields: Sequence[str]) -> "Block":
        return cls(start, ("status", *fields, "source", "message"))

    @property
    def columns(self) -> range:
        return range(self.start, self.start + len(self.names))

    def values(self, row: Row) -> dict[str, str]:
        return {
            name: cell(row, column) for name, column in zip(self.names, self.columns, strict=True)
        }

    def blanked(self, row: Row) -> Row:
        """Return the row with the user's own cells alone, each in its place."""
        after = row[self.columns.stop :]
        return row[: self.start] + ([""] * len(self.names) + after if any(after) else [])

    def headings(self, header: Row, *, ignore_case: bool) -> list[str]:
        """Return headings that differ from the user's, so that reading by name loses no column."""
        taken = {text.lower() if ignore_case else text for text in header}
        numbers = ["", *(f" ({number})" for number in range(2, len(header) + 3))]
        return [next(name + n for n in numbers if name + n not in taken) for name in self.names]


def find_block(rows: Iterable[Row], fields: Sequence[str]) -> Block | None:
    """Find a whole block by its headings or, in a sheet with no header, by its statuses."""
    top = list(islice(filter(any, rows), HEADER_ROWS))
    for row in top:
        names = [re.sub(r" \(\d+\)$", "", text) for text in row]
        for start in reversed([column for column, name in enumerate(names) if name == "status"]):
            end = next(
                (c for c in range(start + 1, len(names)) if names[c] not in FIELDS), len(names)
            )
            block = Block.of(start, names[start + 1 : end])
            statuses = {cell(other, start) for other in top[top.index(row) + 1 :]}
            if names[end : end + 2] == ["source", "message"] and statuses & _STATUSES:
                return block
    width = max(map(len, top), default=0)
    for start in range(1, width):
        block = Block.of(start, fields)
        if (
            {cell(row, start) for row in top} - {""} <= _STATUSES
            and cell(top[0], start)
            and start + len(fields) < width <= block.columns.stop
        ):
            return block
    return None
