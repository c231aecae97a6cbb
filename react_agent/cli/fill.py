"""The `fill` command."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from react_agent.cli.agent_options import Encoding, EnvFile
from react_agent.cli.records import (
    ALL_SOURCES,
    Column,
    Fields,
    Offline,
    Sources,
    open_book_sources,
    tally,
)
from react_agent.support.errors import UsageError, unknown
from react_agent.support.progress import Progress, progress_bar, say

if TYPE_CHECKING:
    from react_agent.books.sheets.fill import Filler
    from react_agent.support.output import Output

NamedColumn = Annotated[str | None, Option(metavar="NAME", help="Its heading or number.")]


def fill(
    file: Annotated[
        Path, Argument(help="A CSV, TSV or xlsx file, or a list. It is never changed.")
    ],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Gets the file, with columns added.")
    ] = None,
    fields: Fields = None,
    into_empty: Annotated[
        bool, Option("--into-empty", help="Fill the empty cells of your own columns.")
    ] = False,
    format: Annotated[
        str | None, Option(metavar="bibtex|csl|ris", help="Give citations, and no sheet.")
    ] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet.")] = None,
    column: Column = None,
    title_column: NamedColumn = None,
    author_column: NamedColumn = None,
    sources: Sources = ALL_SOURCES,
    encoding: Encoding = None,
    offline: Offline = False,
    env_file: EnvFile = None,
) -> None:
    """Complete your own sheet, by ISBN or by title and author."""
    from react_agent.books.citations import FORMATS, MARK
    from react_agent.books.fields import read_fields
    from react_agent.books.sheets.fill import Filler, check_out
    from react_agent.books.sheets.sheet import Sheet
    from react_agent.support.output import Output
    from react_agent.support.result_sheet import ResultSheet

    if format and format.lower() not in FORMATS:
        raise unknown("format", format, FORMATS)
    if not (out or format):
        raise UsageError("Name the file to write with --out, or ask for citations with --format.")
    given = {"isbn": column, "title": title_column, "author": author_column}
    named = {name: text for name, text in given.items() if text}
    table = Sheet(file, sheet, encoding, may_be_list=not named)
    if out:
        check_out(file, out, keeps_workbook=bool(table.worksheet and not format))
    output = (Output(out, MARK, file) if format else ResultSheet(out, file)) if out else None
    book_sources = open_book_sources(sources, offline, env_file)
    filler = Filler(book_sources, file, table, read_fields(fields), named, into_empty)
    say(f"Columns used. {filler.columns_used()}.", "dim")
    with progress_bar("Filling") as progress:
        if isinstance(output, ResultSheet):
            statuses = filler.write(output, progress)
        else:
            statuses = _cite(filler, str(format).lower(), output, progress)
    if filler.passed_over:
        say(f"{filler.passed_over} rows are totals or not books, and were passed over.", "dim")
    is_complete = not statuses.keys() - {"found"}
    where = f" in {out}" if out else ""
    say(f"{statuses.total()} rows{where}: {tally(statuses)}.", None if is_complete else "yellow")
    raise Exit(0 if is_complete else 1)


def _cite(
    filler: "Filler", format: str, output: "Output | None", progress: Progress
) -> Counter[str]:
    from react_agent.books.citations import FORMATS
    from react_agent.books.lookup import Lookup

    rows = list(filler.look_up(progress, skip_found=False))
    found = []
    for row, status, message, book, _ in rows:
        if status == "found":
            found.append(Lookup(row.title or row.isbn, "found", book, None))
        else:
            say(f"Row {row.index + 1}, {row.title or row.isbn}: {status}. {message}", "yellow")
    text = "".join(FORMATS[format](found))
    if output:
        output.write(text)
    else:
        sys.stdout.write(text)
    return Counter(row.status for row in rows)
