"""Writing xlsx: a new workbook, or cells set in a user's own."""

import io
import posixpath
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import reduce
from typing import IO
from xml.sax.saxutils import escape, quoteattr

from defusedxml.ElementTree import fromstring

from react_agent.sheets.tables import TypedCell
from react_agent.support.errors import UsageError
from react_agent.support.text import storable

MAX_COLUMNS = 16_384
_LONGEST_CELL = 32_767
_COLUMN_WIDTH = 16
_ROW = re.compile(
    r"<(?P<ns>(?:\w+:)?)row\b(?P<about>[^>]*?)(?:/>|>(?P<cells>.*?)</(?P=ns)row>)", re.DOTALL
)
_CELL = re.compile(
    r"<(?P<ns>(?:\w+:)?)c\b(?P<about>[^>]*?)(?:/>|>(?P<content>.*?)</(?P=ns)c>)", re.DOTALL
)
_MERGED = re.compile(r"""mergeCell ref=["'][A-Z]+\d+:([A-Z]+)(\d+)""")
_FILTER_NAME = r"""(<(?=[^<>]*_FilterDatabase)[^<>]*SheetId=["']{sheet}["'][^<]*:\$)[A-Z]+"""
_FORMULA = re.compile(r"<(?:\w+:)?f\b")

Cells = Mapping[int, Mapping[int, object]]  # These are values by row and column, counted from 0.


def write_workbook(file: IO[bytes], rows: Iterable[Iterable[object]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def stored(value: object) -> object:
        if not isinstance(value, str) or isinstance(value, TypedCell):
            return getattr(value, "value", value)
        text = WriteOnlyCell(sheet, storable(value)[:_LONGEST_CELL])
        text.data_type = "s"  # It is text, and so never a formula.
        return text

    for row in rows:
        sheet.append(list(map(stored, row)))
    workbook.save(file)


class Worksheet:
    """One sheet of a user's workbook, edited as XML while every other part is copied.

    A spreadsheet library would drop what it does not know: charts, pictures, and the values that
    were last computed for formulas.
    """

    def __init__(self, data: bytes, name: str) -> None:
        self._zip, self._name = zipfile.ZipFile(io.BytesIO(data)), name
        self._main = next(part for _, kind, part in self._links("") if kind == "officeDocument")
        sheets = list(fromstring(self._zip.read(self._main)).iterfind(".//{*}sheet"))
        self._index = [sheet.get("name") for sheet in sheets].index(name)
        wanted = next(value for key, value in sheets[self._index].items() if key.endswith("}id"))
        self._part = next(part for link, _, part in self._links(self._main) if link == wanted)
        self.tables = [part for _, kind, part in self._links(self._part) if kind == "table"]

    def used_width(self, first_row: int) -> int:
        """Count the columns with content from this row down. A format alone is no content."""
        xml = self._read(self._part)
        merged = (_column_index(end) for end, row in _MERGED.findall(xml) if int(row) > first_row)
        used = (
            column
            for index, row in _numbered_rows(xml)
            for column, cell in _numbered_cells(row["cells"] or "")
            if cell["content"] and index >= first_row
        )
        return max(max(used, default=0), max(merged, default=0)) + 1

    def write(
        self, file: IO[bytes], cells: Cells, new_columns: range, *, adds_rows: bool = False
    ) -> None:
        """Write the workbook with these cells set. Its filter and table take in the new columns."""
        if new_columns.stop > MAX_COLUMNS:
            raise UsageError(f"The sheet {self._name} has no room for more columns.")
        xml = self._read(self._part)
        if adds_rows:
            xml = _with_rows(xml, cells.keys())
        pieces = []
        copied = 0
        for index, row in _numbered_rows(xml):
            if cells.get(index):
                pieces += [xml[copied : row.start()], _row_with(row, index, cells[index])]
                copied = row.end()
        parts = {self._part: "".join([*pieces, xml[copied:]])}
        if new_columns:
            end, xml = _letter(new_columns[-1]), _with_visible(parts[self._part], new_columns)
            parts[self._part] = _widened(xml, "dimension", end)
            filter_name = _FILTER_NAME.format(sheet=self._index)
            parts[self._main] = re.sub(filter_name, rf"\g<1>{end}", self._read(self._main))
            for table in self.tables:
                parts[table] = _table_with(self._read(table), cells, new_columns)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
            for name in self._zip.namelist():
                new.writestr(name, parts.get(name) or self._zip.read(name))

    def _read(self, part: str) -> str:
        return self._zip.read(part).decode()

    def _links(self, part: str) -> Iterator[tuple[str, str, str]]:
        """Yield the id, the kind and the target of each of a part's relationships."""
        folder, name = posixpath.split(part)
        if (path := posixpath.join(folder, "_rels", f"{name}.rels")) in self._zip.namelist():
            for link in fromstring(self._zip.read(path)):
                target = posixpath.normpath(posixpath.join("/", folder, link.attrib["Target"]))
                yield link.attrib["Id"], posixpath.basename(link.attrib["Type"]), target[1:]


def _numbered_rows(xml: str) -> Iterator[tuple[int, re.Match[str]]]:
    index = -1
    for row in _ROW.finditer(xml):
        stated = re.search(r""" r=["'](\d+)""", row["about"])
        yield (index := int(stated[1]) - 1 if stated else index + 1), row


def _with_rows(xml: str, wanted: Collection[int]) -> str:
    """Add an empty row for each wanted one that the sheet lacks, after the row above it."""
    ends = {index: (row.end(), row["ns"]) for index, row in _numbered_rows(xml)}
    for index in sorted(set(wanted) - ends.keys(), reverse=True):
        end, ns = ends[max(above for above in ends if above < index)]
        xml = f'{xml[:end]}<{ns}row r="{index + 1}"></{ns}row>{xml[end:]}'
    return xml


def _numbered_cells(xml: str) -> Iterator[tuple[int, re.Match[str]]]:
    column = -1
    for cell in _CELL.finditer(xml):
        stated = re.search(r""" r=["']([A-Z]+)""", cell["about"])
        yield (column := _column_index(stated[1]) if stated else column + 1), cell


def _row_with(row: re.Match[str], index: int, values: Mapping[int, object]) -> str:
    old = dict(_numbered_cells(row["cells"] or ""))
    cells = {column: cell[0] for column, cell in old.items()}
    for column, value in values.items():
        if not _FORMULA.search(cells.get(column, "")):
            style = column in old and re.search(r""" s=["']\d+["']""", old[column]["about"])
            about = f' r="{_letter(column)}{index + 1}"{style[0] if style else ""}'
            cells[column] = _cell(row["ns"], about, value)
    about, tag = re.sub(r""" spans=["'][^"']*["']""", "", row["about"]), f"{row['ns']}row"
    return f"<{tag}{about}>{''.join(cells[column] for column in sorted(cells))}</{tag}>"


def _cell(ns: str, about: str, value: object) -> str:
    if value is None or value == "":
        return f"<{ns}c{about}/>" if " s=" in about else ""
    if isinstance(value, bool):
        return f'<{ns}c{about} t="b"><{ns}v>{value:d}</{ns}v></{ns}c>'
    if type(number := getattr(value, "value", value)) in (int, float):
        return f"<{ns}c{about}><{ns}v>{number}</{ns}v></{ns}c>"
    text = escape(storable(str(value))[:_LONGEST_CELL])
    return f'<{ns}c{about} t="inlineStr"><{ns}is><{ns}t>{text}</{ns}t></{ns}is></{ns}c>'


def _widened(xml: str, tag: str, last_letter: str) -> str:
    def widen(reference: re.Match[str]) -> str:
        return reference[1] + max(reference[2], last_letter, key=_column_index)

    tags = f"{tag}|autoFilter|sortState"
    return re.sub(rf"""(<(?:\w+:)?(?:{tags})\b[^<>]*? ref=["'][A-Z]+\d+:)([A-Z]+)""", widen, xml)


def _with_visible(xml: str, new_columns: range) -> str:
    """Give the new columns a width of their own, as a range of hidden ones may cover them."""
    head, opening, body = re.split(r"(<(?:\w+:)?sheetData\b)", xml, maxsplit=1)
    ns, first, last = opening[1:].removesuffix("sheetData"), new_columns.start + 1, new_columns.stop
    spans = [(first, last, f' width="{_COLUMN_WIDTH}" customWidth="1"')]
    for about in re.findall(rf"<{ns}col\b([^<>]*?)/?>", head):
        stated = dict(re.findall(r"""\b(min|max)=["'](\d+)""", about))
        low, high = int(stated["min"]), int(stated["max"])
        rest = re.sub(r""" (?:min|max)=["']\d+["']""", "", about)
        spans += [(low, min(high, first - 1), rest), (max(low, last + 1), high, rest)]
    columns = (f'<{ns}col min="{a}" max="{b}"{rest}/>' for a, b, rest in sorted(spans) if a <= b)
    head = re.sub(rf"<{ns}cols\b(?:[^<>]*/>|.*?</{ns}cols>)", "", head, flags=re.DOTALL)
    return f"{head}<{ns}cols>{''.join(columns)}</{ns}cols>{opening}{body}"


def _table_with(xml: str, cells: Cells, new_columns: range) -> str:
    """Extend a table whose header row ends right beside the new columns."""
    table = fromstring(xml)
    top, right = re.findall(r"(\d+):([A-Z]+)", table.attrib["ref"])[0]
    if _column_index(right) + 1 != new_columns.start or int(top) - 1 != min(cells):
        return xml
    ids = [int(column.attrib["id"]) for column in table.iterfind(".//{*}tableColumn")]
    head, ns, tail = re.split(r"</((?:\w+:)?)tableColumns>", xml)
    added = "".join(
        f'<{ns}tableColumn id="{number}" name={quoteattr(str(cells[min(cells)][column]))}/>'
        for number, column in enumerate(new_columns, max(ids) + 1)
    )
    count = len(ids) + len(new_columns)
    head = re.sub(r"""(tableColumns\b[^<>]*count=["'])\d+""", rf"\g<1>{count}", head)
    return _widened(f"{head}{added}</{ns}tableColumns>{tail}", "table", _letter(new_columns[-1]))


def _letter(column: int) -> str:
    return (_letter(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _column_index(letters: str) -> int:
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters, 0) - 1
