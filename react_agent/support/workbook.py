"""Writing xlsx: a new workbook, or columns added to a user's own."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from typing import IO
from xml.sax.saxutils import escape

from defusedxml.ElementTree import fromstring

from react_agent.support.errors import UsageError
from react_agent.support.text import storable

MAX_COLUMNS = 16_384
_LONGEST_CELL = 32_767
_ROW = re.compile(
    r"<(?P<prefix>(?:\w+:)?)row\b(?P<about>[^>]*?)(?:/>|>(?P<cells>.*?)</(?P=prefix)row>)",
    re.DOTALL,
)
_REFERENCE = re.compile(r"""<(?:\w+:)?(?:c\b[^>]*? r=["']|mergeCell ref=["'][A-Z]+\d+:)([A-Z]+)""")


def write_workbook(file: IO[bytes], rows: Iterable[Iterable[object]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def as_cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, storable(value)[:_LONGEST_CELL])
        text.data_type = "s"  # and so never a formula
        return text

    for row in rows:
        sheet.append(list(map(as_cell, row)))
    workbook.save(file)


def add_columns(
    data: bytes, sheet: str, width: int, added: Mapping[int, Sequence[object]], file: IO[bytes]
) -> None:
    """`added` is by row, counted from 0, and goes right of `width` and of all that the sheet uses.

    The sheet's XML is edited in place and every other part is copied. A spreadsheet library would
    drop what it does not know: charts, pictures, and the values last computed for formulas.
    """
    from openpyxl.utils import column_index_from_string, get_column_letter

    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        part = _part_of(old, sheet)
        xml = old.read(part).decode()
        width = max([width, *map(column_index_from_string, set(_REFERENCE.findall(xml)))])
        if (last := width + max(map(len, added.values()), default=0)) > MAX_COLUMNS:
            raise UsageError(f"The sheet {sheet} has no room for more columns.")
        letters, number = [get_column_letter(at + 1) for at in range(width, last)], 0

        def extended(row: re.Match[str]) -> str:
            nonlocal number
            stated = re.search(r""" r=["'](\d+)""", row["about"])
            number = int(stated[1]) if stated else number + 1
            if number - 1 not in added:
                return row[0]
            cells = (
                _cell(row["prefix"], f"{letter}{number}", value)
                for letter, value in zip(letters, added[number - 1], strict=False)
            )
            about = re.sub(r""" spans=["'][^"']*["']""", "", row["about"])
            tag = f"{row['prefix']}row"
            return f"<{tag}{about}>{row['cells'] or ''}{''.join(cells)}</{tag}>"

        xml = _ROW.sub(extended, xml)
        size = f"A1:{get_column_letter(last)}{max(number, 1)}"
        xml = re.sub(r"""(<(?:\w+:)?dimension ref=["'])[^"']*""", rf"\g<1>{size}", xml, count=1)
        for entry in old.infolist():
            new.writestr(entry.filename, xml if entry.filename == part else old.read(entry))


def _part_of(workbook: zipfile.ZipFile, sheet: str) -> str:
    def targets(part: str) -> dict[tuple[str, str], str]:
        folder, name = posixpath.split(part)
        links = fromstring(workbook.read(posixpath.join(folder, "_rels", f"{name}.rels")))
        return {
            (link.attrib["Id"], link.attrib["Type"]): posixpath.normpath(
                posixpath.join("/", folder, link.attrib["Target"])
            )[1:]
            for link in links
        }

    main = next(part for (_, kind), part in targets("").items() if kind.endswith("/officeDocument"))
    entry = next(
        e for e in fromstring(workbook.read(main)).iterfind(".//{*}sheet") if e.get("name") == sheet
    )
    wanted = next(value for name, value in entry.items() if name.endswith("}id"))
    return next(part for (link, _), part in targets(main).items() if link == wanted)


def _cell(prefix: str, reference: str, value: object) -> str:
    if value is None or value == "":
        return ""
    if type(value) in (int, float):
        return f'<{prefix}c r="{reference}"><{prefix}v>{value}</{prefix}v></{prefix}c>'
    escaped = escape(storable(str(value))[:_LONGEST_CELL])
    text = f"<{prefix}is><{prefix}t>{escaped}</{prefix}t></{prefix}is>"
    return f'<{prefix}c r="{reference}" t="inlineStr">{text}</{prefix}c>'
