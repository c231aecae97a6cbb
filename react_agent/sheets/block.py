"""The columns of a result sheet that are ours, and finding them again."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, islice

from react_agent.sheets.ref import REF, Column, Kind, Ref, code_of, name_of, read_columns
from react_agent.sheets.tables import HEADER_ROWS, Row, cell
from react_agent.support.text import narrow

_NUMBERED = re.compile(r"(?P<name>.*?)(?: \((?P<number>\d+)\))?", re.DOTALL)


@dataclass(frozen=True)
class Block:
    """Our columns, by name. Those in `new` are not in the sheet yet."""

    places: Mapping[str, int] = field(default_factory=dict)
    numbers: Mapping[str, int] = field(default_factory=dict)  # As in the heading "price (2)".
    new: range = range(0)

    @classmethod
    def from_refs(cls, rows: Iterable[Row], kind: Kind) -> "Block | None":
        """Return the columns that the rows' refs name, wherever the user has moved them."""
        first = _first_ref(rows, kind)
        if not first:
            return None
        first_index, ref_place = first
        refs = filter(None, (Ref.read(cell(row, ref_place), kind) for row in rows))
        listings = dict.fromkeys(ref.columns for ref in refs)
        columns = {each.code: each for text in listings for each in read_columns(text)}
        above = islice(filter(any, islice(rows, first_index)), HEADER_ROWS)
        by_heading = (_by_heading(columns.values(), row, ref_place) for row in above)
        places = max(by_heading, key=len, default={})
        if len(places) < 2:  # The sheet has no header.
            places = {name_of(c.code) or c.code: ref_place + c.offset for c in columns.values()}
        places[REF] = ref_place
        numbers = {
            name: columns[code_of(name)].number for name in places if code_of(name) in columns
        }
        return cls(places, numbers)

    @classmethod
    def from_headings(
        cls, header: Row, required: Sequence[str], optional: Sequence[str]
    ) -> "Block":
        """Find the last block that begins with the first required heading, and has the others."""
        names = [_split(text)[0] for text in header]
        for start in reversed([c for c, name in enumerate(names) if name == required[0]]):
            statuses = [c for c, name in enumerate(names) if name == "status" and c >= start]
            own = names[start : min(statuses[1:], default=None)]  # Another block may follow.
            if set(required) <= set(own):
                places = {n: start + own.index(n) for n in (*required, *optional, REF) if n in own}
                return cls(places, {name: _split(header[at])[1] for name, at in places.items()})
        return cls()

    def extended(self, names: Iterable[str], width: int, taken: Collection[str] = ()) -> "Block":
        """Add the columns that it lacks on the right, under headings that are not `taken`."""
        lacking = [name for name in dict.fromkeys(names) if name not in self.places]
        new = range(width, width + len(lacking))
        numbers = dict(self.numbers)
        for name in lacking:
            numbers[name] = next(n for n in count(1) if _heading(name, n) not in taken)
        places = {**self.places, **dict(zip(lacking, new, strict=True))}
        return Block(places, numbers, new)

    def new_headings(self) -> dict[int, object]:
        new = ((name, place) for name, place in self.places.items() if place in self.new)
        return {place: _heading(name, self.numbers[name]) for name, place in new}

    def columns(self, pending: Collection[str] = ()) -> list[Column]:
        """Return the columns as a ref lists them."""
        return [
            Column(code_of(name), self.numbers.get(name, 1), at - self.places[REF], name in pending)
            for name, at in self.places.items()
        ]

    def unfilled(self, ref: Ref) -> list[str]:
        """Return the columns that the row of this ref has yet to get."""
        filled = {column.code for column in read_columns(ref.columns) if not column.is_pending}
        return [n for n, at in self.places.items() if at in self.new or code_of(n) not in filled]

    def values(self, row: Row) -> dict[str, str]:
        width = len(row)
        values = {name: row[at] if at < width else "" for name, at in self.places.items()}
        if status := values.get("status"):
            values["status"] = narrow(status).lower()
        return values

    def blanked(self, row: Row) -> Row:
        """Return the row with the user's own cells alone, each in its place."""
        ours = set(self.places.values())
        kept = ["" if column in ours else text for column, text in enumerate(row)]
        return kept if any(kept[min(ours, default=0) :]) else kept[: min(ours, default=None)]


def _first_ref(rows: Iterable[Row], kind: Kind) -> tuple[int, int] | None:
    for index, row in enumerate(rows):
        for place, text in enumerate(row):
            if text[:1] == kind and Ref.read(text, kind):
                return index, place
    return None


def _by_heading(columns: Iterable[Column], header: Row, ref_place: int) -> dict[str, int]:
    """Find each column by its heading. Of two alike, it is the one nearer to where it stood."""
    own_heading = cell(header, ref_place)
    if own_heading != own_heading.lower() and own_heading.lower().startswith(REF):
        header = [text.lower() for text in header]  # The whole header has changed its case.
    headings = [_split(text) for text in header]
    places = {}
    for column in columns:
        fitting = [
            (abs(place - ref_place - column.offset), name, place)
            for place, (name, number) in enumerate(headings)
            if (code_of(name), number) == (column.code, column.number)
        ]
        if fitting:
            _, name, place = min(fitting)
            places[name] = place
    return places


def _heading(name: str, number: int) -> str:
    return name if number == 1 else f"{name} ({number})"


def _split(heading: str) -> tuple[str, int]:
    parts = _NUMBERED.fullmatch(heading)
    assert parts
    return parts["name"], int(parts["number"] or 1)
