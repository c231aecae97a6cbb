"""Lists and tables as users save them: text, CSV, TSV or xlsx."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from react_agent.files.reading import MAX_BYTES
from react_agent.support.errors import UsageError
from react_agent.support.text import encodable, normalise_width, printable, to_json

Row = list[str]

# A title and a few notes may stand above the header.
HEADER_ROWS = 20
_SEPARATORS = "\t,;|"
_SEPARATOR_HINT = re.compile(r"sep=(.)\r?\n", re.IGNORECASE)
_SIGNED_NUMBER = re.compile(r"[-+]?[\d.,]*%?")
_ESCAPED = re.compile("_x([0-9A-Fa-f]{4})_")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def is_workbook(data: bytes, name: str) -> bool:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UsageError(f"{name} is an old or encrypted Excel file. Save it as .xlsx or CSV.")
    return data.startswith(b"PK\x03\x04")


def workbook_sheets(data: bytes, name: str) -> dict[str, list[Row]]:
    """Read every sheet, with its blank rows, so that a row's index is its place there."""
    from openpyxl import load_workbook

    try:
        _check_package(zipfile.ZipFile(io.BytesIO(data)))
        workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = {}
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # some programs record a wrong size
            rows = sheet.iter_rows(values_only=True)
            sheets[sheet.title] = [list(map(_workbook_cell, row)) for row in rows]
    except Exception as error:  # openpyxl lets through whatever its XML and zip readers raise
        raise UsageError(f"{name} is not a readable .xlsx workbook: {error}.") from None
    return sheets


def _check_package(package: zipfile.ZipFile) -> None:
    unpacked = sum(part.file_size for part in package.infolist())
    if unpacked > 5 * MAX_BYTES:
        raise ValueError(f"it unpacks to more than {5 * MAX_BYTES // 1_000_000} MB")
    if "_rels/.rels" in package.namelist() and b"purl.oclc.org" in package.read("_rels/.rels"):
        raise ValueError("it is Strict Open XML. Save it as an ordinary Excel workbook")


def _workbook_cell(value: object) -> str:
    if isinstance(value, str) and "_x" in value:  # Excel writes a carriage return as _x000D_.
        text = _ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), value)
        value = encodable(re.sub(r"\r\n?", "\n", text))
    return as_cell(value)


class TextTable:
    """A CSV or TSV text. It is parsed on each pass, as its rows would take far more memory."""

    def __init__(self, text: str, name: str) -> None:
        self._text = text
        self._name = name
        hint = _SEPARATOR_HINT.match(text)
        self.hint = hint[0] if hint else ""
        self.separator = hint[1] if hint else self._likeliest_separator()

    def __iter__(self) -> Iterator[Row]:
        """Yield every row, blank ones too, with each cell trimmed."""
        for row, _ in self.as_written():
            yield [text.strip() for text in row]

    def as_written(self) -> Iterator[tuple[Row, str]]:
        """Yield each row with the text that it came from."""
        taken: list[str] = []

        def lines() -> Iterator[str]:
            for line in _LINE.finditer(self._text, len(self.hint)):
                taken.append(line[0])
                yield line[0]
            # An open quote swallows every later row without complaint, and asks for yet more.
            if taken:
                opened = reader.line_num - len(taken) + 1
                raise UsageError(f"{self._name}: a quote in line {opened} is never closed.")

        skips = self.separator != " "
        reader = csv.reader(lines(), delimiter=self.separator, skipinitialspace=skips)
        try:
            for row in reader:
                yield row, "".join(taken)
                taken.clear()
        except csv.Error as error:
            where = f"{self._name}, line {reader.line_num}"
            raise UsageError(f"{where}: {error}. Check its quotes.") from None

    def _likeliest_separator(self) -> str:
        likeliest = max(_SEPARATORS, key=self._regularity)
        if self._regularity(likeliest):
            return likeliest
        return "\t" if self._name.lower().endswith(".tsv") else ","  # It has one column.

    def _regularity(self, separator: str) -> int:
        """Count the rows that this separator splits into the same number of cells."""
        rows = csv.reader(io.StringIO(self._text[:50_000], newline=""), delimiter=separator)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(widths.values(), default=0)


def cell(row: Row, column: int | None) -> str:
    if column is None or column >= len(row):
        return ""
    return row[column]


def with_cells(row: Sequence[object], changes: Mapping[int, object]) -> list[object]:
    width = max(changes, default=-1) + 1
    padded = list(row)
    padded += [None] * (width - len(row))
    return [changes.get(column, value) for column, value in enumerate(padded)]


def csv_line(values: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(inert, values))
    return line.getvalue()


def inert(value: object) -> str:
    """Return a value for a CSV file, where one that begins like a formula must stay text."""
    text = "" if value is None else printable(str(value))
    is_formula = normalise_width(text[:20]).lstrip().startswith(tuple("=+-@"))
    if is_formula and not _SIGNED_NUMBER.fullmatch(text):
        return f"'{text}"
    return text


def unguarded(text: str) -> str:
    """Take off the apostrophe that `inert` has put before a text."""
    if text.startswith("'") and inert(text[1:]) == text:
        return text[1:]
    return text


class TypedCell(str):
    """The text of a workbook's number or date, which keeps its value for writing it back."""

    value: object


def as_cell(value: object) -> str:
    """Return a workbook's or a JSON file's value as text."""
    if isinstance(value, dict | list):
        return to_json(value) if value else ""
    if value is None or isinstance(value, str):
        return (value or "").strip()
    text = str(value)
    if isinstance(value, float) and value.is_integer():
        text = str(int(value))
    typed = TypedCell(text.removesuffix(" 00:00:00"))
    typed.value = value
    return typed
