"""Writing xlsx: a new workbook, or cells set in a user's own."""

import io
import posixpath
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import IO, NamedTuple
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

Cells = Mapping[int, Mapping[int, object]]  # Values by row and column, counted from 0.


class _Link(NamedTuple):
    """A relationship of one part of the package to another."""

    id: str
    kind: str
    part: str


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
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._name = name
        self._main = next(link.part for link in self._links("") if link.kind == "officeDocument")
        workbook = fromstring(self._zip.read(self._main))
        sheets = list(workbook.iterfind(".//{*}sheet"))
        self._index = [sheet.get("name") for sheet in sheets].index(name)
        attributes = sheets[self._index].items()
        link_id = next(value for key, value in attributes if key.endswith("}id"))
        self._part = next(link.part for link in self._links(self._main) if link.id == link_id)
        self.tables = [link.part for link in self._links(self._part) if link.kind == "table"]

    def used_width(self, first_row: int) -> int:
        """Count the columns with content from this row down. A format alone is no content."""
        xml = self._read(self._part)
        last = 0
        for last_letter, last_row in _MERGED.findall(xml):
            if int(last_row) > first_row:
                last = max(last, _column_index(last_letter))
        for index, row in _numbered_rows(xml):
            for column, cell in _numbered_cells(row["cells"] or ""):
                if column > last and cell["content"] and index >= first_row:
                    last = column
        return last + 1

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
            end = _letter(new_columns[-1])
            xml = _with_visible(parts[self._part], new_columns)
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

    def _links(self, part: str) -> Iterator[_Link]:
        folder, name = posixpath.split(part)
        path = posixpath.join(folder, "_rels", f"{name}.rels")
        if path not in self._zip.namelist():
            return
        for link in fromstring(self._zip.read(path)):
            kind = posixpath.basename(link.attrib["Type"])
            target = posixpath.normpath(posixpath.join("/", folder, link.attrib["Target"]))
            yield _Link(link.attrib["Id"], kind, part=target[1:])


def _numbered_rows(xml: str) -> Iterator[tuple[int, re.Match[str]]]:
    index = -1
    for row in _ROW.finditer(xml):
        stated = re.search(r""" r=["'](\d+)""", row["about"])
        index = int(stated[1]) - 1 if stated else index + 1
        yield index, row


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
        column = _column_index(stated[1]) if stated else column + 1
        yield column, cell


def _row_with(row: re.Match[str], index: int, values: Mapping[int, object]) -> str:
    old = dict(_numbered_cells(row["cells"] or ""))
    cells = {column: cell[0] for column, cell in old.items()}
    for column, value in values.items():
        if _FORMULA.search(cells.get(column, "")):
            continue
        about = f' r="{_letter(column)}{index + 1}"'
        if column in old:
            about += _style_of(old[column])
        cells[column] = _cell(row["ns"], about, value)
    about = re.sub(r""" spans=["'][^"']*["']""", "", row["about"])
    tag = f"{row['ns']}row"
    content = "".join(cells[column] for column in sorted(cells))
    return f"<{tag}{about}>{content}</{tag}>"


def _style_of(cell: re.Match[str]) -> str:
    style = re.search(r""" s=["']\d+["']""", cell["about"])
    return style[0] if style else ""


def _cell(ns: str, about: str, value: object) -> str:
    if value is None or value == "":
        return f"<{ns}c{about}/>" if " s=" in about else ""
    if isinstance(value, bool):
        return f'<{ns}c{about} t="b"><{ns}v>{value:d}</{ns}v></{ns}c>'
    number = getattr(value, "value", value)
    if type(number) in (int, float):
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
    ns = opening.removeprefix("<").removesuffix("sheetData")
    first = new_columns.start + 1
    last = new_columns.stop
    spans = [(first, last, f' width="{_COLUMN_WIDTH}" customWidth="1"')]
    for about in re.findall(rf"<{ns}col\b([^<>]*?)/?>", head):
        stated = dict(re.findall(r"""\b(min|max)=["'](\d+)""", about))
        low = int(stated["min"])
        high = int(stated["max"])
        rest = re.sub(r""" (?:min|max)=["']\d+["']""", "", about)
        spans.append((low, min(high, first - 1), rest))
        spans.append((max(low, last + 1), high, rest))
    columns = ""
    for low, high, rest in sorted(spans):
        if low <= high:
            columns += f'<{ns}col min="{low}" max="{high}"{rest}/>'
    head = re.sub(rf"<{ns}cols\b(?:[^<>]*/>|.*?</{ns}cols>)", "", head, flags=re.DOTALL)
    return f"{head}<{ns}cols>{columns}</{ns}cols>{opening}{body}"


def _table_with(xml: str, cells: Cells, new_columns: range) -> str:
    """Extend a table whose header row ends right beside the new columns."""
    table = fromstring(xml)
    top, right = re.findall(r"(\d+):([A-Z]+)", table.attrib["ref"])[0]
    if _column_index(right) + 1 != new_columns.start or int(top) - 1 != min(cells):
        return xml
    ids = [int(column.attrib["id"]) for column in table.iterfind(".//{*}tableColumn")]
    head, ns, tail = re.split(r"</((?:\w+:)?)tableColumns>", xml)
    headings = cells[min(cells)]
    added = ""
    for number, column in enumerate(new_columns, max(ids) + 1):
        name = quoteattr(str(headings[column]))
        added += f'<{ns}tableColumn id="{number}" name={name}/>'
    count = len(ids) + len(new_columns)
    head = re.sub(r"""(tableColumns\b[^<>]*count=["'])\d+""", rf"\g<1>{count}", head)
    return _widened(f"{head}{added}</{ns}tableColumns>{tail}", "table", _letter(new_columns[-1]))


def _letter(column: int) -> str:
    """Return the name of a column that is counted from 0, as AA is that of 26."""
    last = chr(ord("A") + column % 26)
    if column < 26:
        return last
    return _letter(column // 26 - 1) + last


def _column_index(letters: str) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1
