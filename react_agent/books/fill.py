"""A user's own table with each book's record added on the right. All else stays as it was."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from react_agent.books import export, finder
from react_agent.books.book import Book
from react_agent.books.isbn_list import choose_sheet
from react_agent.books.layout import Layout, find_layout
from react_agent.books.library import Library
from react_agent.books.resolver import Fit, is_title_of
from react_agent.support.errors import UsageError, unknown
from react_agent.support.files import decode, read_bytes, replacing
from react_agent.support.progress import Progress
from react_agent.support.tables import Row, TextTable, cell, csv_line, is_workbook, workbook_sheets

_OURS = ("input", "status", "source", "message")
FIELDS = tuple(name for name in export.COLUMNS if name not in _OURS)
# Of a Book, where a column has another name.
_ATTRIBUTES = {"currency": "price", "tax_included": "price"}
_LISTED_CANDIDATES = 5


@dataclass
class _Entry:
    at: int
    isbn: str
    title: str
    author: str
    verdict: tuple[str, str] | None = None  # a status and a message, if its title led to no book
    is_by_title: bool = False


def fill_file(
    library: Library,
    path: Path,
    out: Path,
    *,
    fields: str | None,
    sheet: str | None,
    column: str | None,
    encoding: str | None,
    progress: Progress,
) -> Counter[str]:
    """The number of rows of each status."""
    data, name, asked = read_bytes(path), str(path), _fields(fields)
    is_xlsx = is_workbook(data, name)
    _check_out(path, out, is_xlsx=is_xlsx)
    rows: Iterable[Row]
    if is_xlsx:
        sheets = workbook_sheets(data, name)
        sheet = choose_sheet(sheets, name, sheet, cure="Pick one with --sheet.")
        rows = sheets[sheet]
    elif sheet:
        raise UsageError(f"{name} is not a workbook, so it has no sheets. Drop --sheet.")
    else:
        rows = TextTable(decode(data, name, encoding), name)
    layout = find_layout(rows, name, column, needs_isbns=False)
    if not (entries := list(_entries(rows, layout))):
        raise UsageError(f"{name} lists no books.")
    for note in layout.notes:
        logging.getLogger("react_agent").warning(note)

    columns = ("status", *(asked or FIELDS), "source", "message")
    added: dict[int, Sequence[object]] = {}
    with replacing(out) as file:  # before the work, so that a folder we cannot write costs nothing
        for entry, values in zip(entries, _records(library, entries, asked, progress), strict=True):
            added[entry.at] = [values.get(name) for name in columns]
        statuses = Counter(str(values[0]) for values in added.values())
        if layout.header_at is not None:
            added[layout.header_at] = _headings(columns, next(islice(rows, layout.header_at, None)))
        _write(file, data, sheet, rows, added, as_xlsx=out.suffix.lower() in (".xlsx", ".xlsm"))
    return statuses


def _fields(fields: str | None) -> list[str]:
    asked = [name.strip().lower() for name in (fields or "").split(",") if name.strip()]
    for name in asked:
        if name not in export.COLUMNS:
            raise unknown("field", name, FIELDS)
    return [name for name in dict.fromkeys(asked) if name not in _OURS]


def _check_out(path: Path, out: Path, *, is_xlsx: bool) -> None:
    if out.exists() and (out.samefile(path) or not out.is_file()):
        raise UsageError(f"{out} is the input, or no file. Choose another --out.")
    if is_xlsx and out.suffix.lower() != (
        suffix := ".xlsm" if path.suffix.lower() == ".xlsm" else ".xlsx"
    ):
        raise UsageError(f"{path} is a workbook, so --out must end in {suffix} to keep all of it.")


def _entries(rows: Iterable[Row], layout: Layout) -> Iterator[_Entry]:
    for at, row in islice(enumerate(rows), layout.body_at, None):
        if any(row):
            yield _Entry(at, layout.isbn(row), cell(row, layout.title), cell(row, layout.author))


def _records(
    library: Library, entries: list[_Entry], asked: list[str], progress: Progress
) -> Iterator[dict[str, object]]:
    # Such as "ISBNなし", an ASIN or Goodreads' ="". A mistyped ISBN stays invalid.
    untold = [
        e
        for e in entries
        if e.title and not re.search(r"(?:\d\D{0,2}){7}|E\+", e.isbn.split("B0")[0])
    ]
    for done, entry in enumerate(untold):
        progress(done, len(untold) + len(entries))
        _resolve(library, entry)
    results = library.complete(
        (entry.isbn for entry in entries),
        {_ATTRIBUTES.get(name, name) for name in asked},
        lambda done: progress(len(untold) + done, len(untold) + len(entries)),
    )
    for entry, (result, answer) in zip(entries, results, strict=True):
        status, message = entry.verdict or (result.status, result.message)
        values = export.cells(book := result.book)
        if book and entry.title and not entry.is_by_title and not is_title_of(entry.title, book):
            status, message = "mismatch", f"This ISBN is that of {book.full_title}."
        elif (
            book and answer.failures and (gaps := [name for name in asked if not values.get(name)])
        ):
            status, message = "unavailable", f"No {', '.join(gaps)} yet. {answer.failures[0]}"
        if book:
            values["source"] = "; ".join(each.source for each in (book, *answer.also_from))
            message = message or "; ".join(
                f"Some fields are from {b.credit}." for b in answer.also_from
            )
        yield values | {"status": status, "message": message}


def _resolve(library: Library, entry: _Entry) -> None:
    author = re.split("[;；、/／]", entry.author)[0]
    resolution, failures = finder.search(
        library, entry.title[: finder.MAX_QUERY], author or None, remember=True
    )
    likely = [match.book for match in resolution.matches if match.fit >= Fit.PARTIAL]
    entry.isbn, entry.is_by_title = "", True
    if resolution.certain and not (failures and not author):
        entry.isbn = likely[0].isbn
    elif failures:
        entry.verdict = "unavailable", " ".join(failures)
    elif likely:
        listed = map(_in_short, likely[:_LISTED_CANDIDATES])
        entry.verdict = "ambiguous", f"It may be: {'; '.join(listed)}"
    else:
        entry.verdict = "not_found", "No book fits this title."


def _in_short(book: Book) -> str:
    facts = ", ".join(filter(None, (*book.authors[:1], book.publisher, book.published)))
    return f"{book.isbn} {book.full_title} ({facts})"


def _headings(columns: Sequence[str], header: Row) -> list[str]:
    """Unlike the user's own, so that a program that reads columns by name loses none."""
    headings = []
    for name in columns:
        spellings = (name, *(f"{name} ({number})" for number in range(2, len(header) + 3)))
        headings.append(next(spelling for spelling in spellings if spelling not in header))
    return headings


def _write(
    file: IO[bytes],
    data: bytes,
    sheet: str | None,
    rows: Iterable[Row],
    added: Mapping[int, Sequence[object]],
    *,
    as_xlsx: bool,
) -> None:
    from react_agent.support.workbook import add_columns, write_workbook

    width = max(map(len, rows))
    if not isinstance(rows, TextTable):
        add_columns(data, str(sheet), width, added, file)
    elif as_xlsx:
        padded = ([*row, *[None] * (width - len(row))] for row, _ in rows.as_written())
        write_workbook(file, ([*row, *added.get(at, ())] for at, row in enumerate(padded)))
    else:
        file.write(f"\ufeff{rows.hint}".encode())
        for at, (row, written) in enumerate(rows.as_written()):
            if at in added:
                line = written.rstrip("\r\n")
                gap = rows.separator * (width - len(row) + 1)
                ending = written[len(line) :]
                written = (
                    line + gap + csv_line(added[at], rows.separator).removesuffix("\r\n") + ending
                )
            file.write(written.encode(errors="replace"))
