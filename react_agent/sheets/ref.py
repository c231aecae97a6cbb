"""The `ref` cell, in which a row of a result sheet carries its own state.

It reads KIND1.COLUMNS.ISBN.RUN.INPUTS.CELLS.FLAGS, where 1 is the version of this format.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2s
from typing import Literal, NamedTuple

from react_agent.support.errors import UsageError

REF = "ref"
FORMAT = 1

Kind = Literal["b", "f"]  # The first letter of the command that wrote it.

# Sheets keep these letters, so none may ever change.
_LETTERS = {
    "answer": "A",
    "error": "E",
    "grounded": "G",
    "match": "H",
    "message": "M",
    "outage": "O",
    "ref": "R",
    "source": "C",
    "status": "S",
    "unsupported": "U",
    "authors": "a",
    "cover": "b",
    "currency": "c",
    "description": "d",
    "edition": "e",
    "isbn": "i",
    "ndc": "n",
    "pages": "g",
    "price": "p",
    "price_with_tax": "w",
    "published": "h",
    "publisher": "u",
    "series": "s",
    "subjects": "j",
    "tax_included": "x",
    "title": "t",
    "title_reading": "r",
    "translators": "l",
    "volume": "v",
    "year": "y",
}
_NAMES = {letter: name for name, letter in _LETTERS.items()}
_COLUMN = re.compile(r"_|(?P<code>[A-Za-z]|~[0-9a-f]{4}~)(?P<number>\d*)(?P<pending>!?)")
_REF = re.compile(
    r"(?P<kind>[bf])(?P<format>\d+)\.(?P<columns>[\w~!]*R[\w~!]*)\.(?P<isbn>[\w-]*)\.(?P<run>[\w-]*)"
    r"\.(?P<inputs>[0-9a-f]{10})\.(?P<cells>[0-9a-f]{4})(?:\.(?P<flags>[a-z]+))?"
)
_OF_ANY_FORMAT = re.compile(r"[bf](\d+)\.[\w~!]*R[\w~!.-]{15,}")


class Column(NamedTuple):
    """One of our columns, as a ref names it."""

    code: str
    number: int  # Its heading is "NAME (2)" if this is 2, since the sheet had a NAME already.
    offset: int  # How far it stood to the right of the ref's own column.
    is_pending: bool = False  # An outage has left this cell to be filled.


class Ref(NamedTuple):
    """What a row's result was made from, and which of the row's cells hold it."""

    kind: Kind
    columns: str
    isbn: str  # The row's book, if it has exactly one.
    run: str
    inputs: str  # A digest of the user's cells that the result was made from.
    cells: str  # A digest of ours as we wrote them, which tells whether somebody has typed there.
    has_outage: bool = False
    has_written: bool = False

    @classmethod
    def read(cls, text: str, kind: Kind) -> "Ref | None":
        """Return the ref in a cell, or None if it holds anything else."""
        if not text.startswith(kind):
            return None
        found = _OF_ANY_FORMAT.fullmatch(text)
        if found and int(found[1]) > FORMAT:
            raise UsageError(
                f"This sheet has format {found[1]}, and this release reads format {FORMAT}. "
                "Upgrade react-agent."
            )
        parts = _REF.fullmatch(text)
        if not parts:
            return None
        flags = parts["flags"] or ""
        return cls(
            kind=kind,
            columns=parts["columns"],
            isbn=parts["isbn"],
            run=parts["run"],
            inputs=parts["inputs"],
            cells=parts["cells"],
            has_outage="o" in flags,
            has_written="w" in flags,
        )

    def __str__(self) -> str:
        parts = [f"{self.kind}{FORMAT}", self.columns, self.isbn, self.run, self.inputs, self.cells]
        flags = ""
        if self.has_outage:
            flags += "o"
        if self.has_written:
            flags += "w"
        if flags:
            parts.append(flags)
        return ".".join(parts)


def code_of(name: str) -> str:
    """Return a column's letter. A property of a typed result has none, and gets a hash."""
    return _LETTERS.get(name) or f"~{_hash([name], size=2)}~"


def name_of(code: str) -> str | None:
    return _NAMES.get(code)


@lru_cache(maxsize=256)
def read_columns(text: str) -> tuple[Column, ...]:
    """Read a ref's list of columns, in which `_` stands for one of the user's."""
    found = list(_COLUMN.finditer(text))
    ref_place = [each["code"] for each in found].index(code_of(REF))
    columns = []
    for place, each in enumerate(found):
        if each["code"]:
            number = int(each["number"] or 1)
            offset = place - ref_place
            columns.append(Column(each["code"], number, offset, is_pending=bool(each["pending"])))
    return tuple(columns)


def write_columns(columns: Iterable[Column]) -> str:
    by_offset = {column.offset: column for column in columns}
    text = ""
    for offset in range(min(by_offset), max(by_offset) + 1):
        column = by_offset.get(offset)
        if not column:
            text += "_"
            continue
        text += column.code
        if column.number > 1:
            text += str(column.number)
        if column.is_pending:
            text += "!"
    return text


def digest_of_inputs(texts: Iterable[str]) -> str:
    return _hash(map(spelling, texts), size=5)


def digest_of_cells(values: Iterable[object]) -> str:
    texts = [text for text in map(spelling, values) if text]
    return _hash(sorted(texts), size=2)


def spelling(value: object) -> str:
    """Spell a cell so that it is the same after a spreadsheet has saved it."""
    if value is None:
        return ""
    text = " ".join(str(value).removeprefix("'").casefold().split())
    may_be_a_date = text[:4].isdecimal() and not text.isdecimal()
    return re.sub("[-/]0?", "-", text) if may_be_a_date else text


def _hash(texts: Iterable[str], size: int) -> str:
    data = "\0".join(texts).encode(errors="replace")
    return blake2s(data, digest_size=size).hexdigest()
