"""The columns of a result sheet that are ours, and finding them again."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from react_agent.sheets.ref import REF, Column, Kind, Ref, code_of, name_of, read_columns
from react_agent.sheets.tables import HEADER_ROWS, Row, cell
from react_agent.support.text import normalise_width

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
        columns = _listed_columns(rows, ref_place, kind)
        above = (row for row in islice(rows, first_index) if any(row))
        headers = islice(above, HEADER_ROWS)
        by_heading = (_by_heading(columns.values(), row, ref_place) for row in headers)
        places = max(by_heading, key=len, default={})
        if len(places) < 2:  # The sheet has no header.
            places = {}
            for column in columns.values():
                places[name_of(column.code) or column.code] = ref_place + column.offset
        places[REF] = ref_place
        numbers = {}
        for name in places:
            if listed := columns.get(code_of(name)):
                numbers[name] = listed.number
        return cls(places, numbers)

    @classmethod
    def from_headings(
        cls, header: Row, required: Sequence[str], optional: Sequence[str]
    ) -> "Block":
        """Find the last block that begins with the first required heading, and has the others."""
        names = [_split(text)[0] for text in header]
        statuses = [place for place, name in enumerate(names) if name == "status"]
        starts = [place for place, name in enumerate(names) if name == required[0]]
        for start in reversed(starts):
            later_statuses = [place for place in statuses if place >= start]
            end = min(later_statuses[1:], default=None)  # A second status is another block's.
            own = names[start:end]
            if set(required) <= set(own):
                present = [name for name in (*required, *optional, REF) if name in own]
                places = {name: start + own.index(name) for name in present}
                numbers = {name: _split(header[place])[1] for name, place in places.items()}
                return cls(places, numbers)
        return cls()

    def extended(self, names: Iterable[str], width: int, taken: Collection[str] = ()) -> "Block":
        """Add the columns that it lacks on the right, under headings that are not `taken`."""
        lacking = [name for name in dict.fromkeys(names) if name not in self.places]
        new = range(width, width + len(lacking))
        numbers = dict(self.numbers)
        for name in lacking:
            numbers[name] = 1
            while _heading(name, numbers[name]) in taken:
                numbers[name] += 1
        places = dict(self.places)
        places.update(zip(lacking, new, strict=True))
        return Block(places, numbers, new)

    def new_headings(self) -> dict[int, object]:
        headings: dict[int, object] = {}
        for name, place in self.places.items():
            if place in self.new:
                headings[place] = _heading(name, self.numbers[name])
        return headings

    def columns(self, pending: Collection[str] = ()) -> list[Column]:
        """Return the columns as a ref lists them."""
        columns = []
        for name, place in self.places.items():
            number = self.numbers.get(name, 1)
            offset = place - self.places[REF]
            columns.append(Column(code_of(name), number, offset, is_pending=name in pending))
        return columns

    def unfilled(self, ref: Ref) -> list[str]:
        """Return the columns that the row of this ref has yet to get."""
        filled = {column.code for column in read_columns(ref.columns) if not column.is_pending}
        return [
            name
            for name, place in self.places.items()
            if place in self.new or code_of(name) not in filled
        ]

    def values(self, row: Row) -> dict[str, str]:
        values = {name: cell(row, place) for name, place in self.places.items()}
        if status := values.get("status"):
            values["status"] = normalise_width(status).lower()
        return values

    def blanked(self, row: Row) -> Row:
        """Return the row with the user's own cells alone, each in its place."""
        ours = set(self.places.values())
        kept = ["" if column in ours else text for column, text in enumerate(row)]
        first_of_ours = min(ours, default=len(kept))
        if any(kept[first_of_ours:]):
            return kept
        return kept[:first_of_ours]


def _listed_columns(rows: Iterable[Row], ref_place: int, kind: Kind) -> dict[str, Column]:
    """Return every column that some row's ref lists, by its code."""
    listings: dict[str, None] = {}
    for row in rows:
        if ref := Ref.read(cell(row, ref_place), kind):
            listings[ref.columns] = None
    columns = {}
    for listing in listings:
        for column in read_columns(listing):
            columns[column.code] = column
    return columns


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
        fitting = []
        for place, (name, number) in enumerate(headings):
            if code_of(name) == column.code and number == column.number:
                distance = abs(place - ref_place - column.offset)
                fitting.append((distance, name, place))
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
