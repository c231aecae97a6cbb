"""The `fill` command."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from react_agent.books.book import read_fields
from react_agent.books.export import FORMATS, MARK
from react_agent.books.lookup import BookSources, Lookup
from react_agent.books.sheets.book_list import read_books
from react_agent.books.sheets.fill import Filler
from react_agent.cli import flags
from react_agent.cli.output import tally
from react_agent.files.output import Output
from react_agent.files.reading import read_bytes
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import UsageError, unknown
from react_agent.support.progress import Progress, progress_bar, say

NamedColumn = Annotated[str | None, Option(metavar="NAME", help="That column's heading or number.")]


def fill(
    file: Annotated[Path, Argument(help="CSV, TSV, xlsx, or a list in Markdown or plain text.")],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="The filled sheet. On a later run, it may be the input."),
    ] = None,
    fields: flags.Fields = None,
    into_empty: Annotated[
        bool, Option("--into-empty", help="Fill the empty cells of your own columns.")
    ] = False,
    retry: Annotated[
        bool, Option("--retry", help="Look up again each row that is not `found`.")
    ] = False,
    fresh: Annotated[bool, Option("--fresh", help="Look up every row again.")] = False,
    format: Annotated[
        str | None, Option(metavar="bibtex|csl|ris", help="Give citations, and no sheet.")
    ] = None,
    sheet: flags.Sheet = None,
    column: flags.Column = None,
    title_column: NamedColumn = None,
    author_column: NamedColumn = None,
    sources: flags.Sources = None,
    encoding: flags.Encoding = None,
    offline: flags.Offline = False,
    env_file: flags.EnvFile = None,
) -> None:
    """Add book details to a sheet of ISBNs or titles."""
    if format and format.lower() not in FORMATS:
        raise unknown("format", format, FORMATS)
    if not (out or format):
        raise UsageError("Name the file to write with --out, or ask for citations with --format.")
    given = {"isbn": column, "title": title_column, "author": author_column}
    named = {name: text for name, text in given.items() if text}
    data = read_bytes(file)
    table = read_books(data, str(file), sheet, encoding, may_be_titles=not named)
    env_vars = EnvVars.load(env_file)
    book_sources = BookSources(env_vars, sources=sources, offline=offline)
    filler = Filler(
        book_sources,
        file,
        table,
        read_fields(fields),
        named,
        into_empty=into_empty,
        retry=retry,
        fresh=fresh,
    )
    output = None
    if out and format:
        output = Output(out, MARK, source=file)
    elif out:
        filler.open_output(out)
    say(f"Columns used. {filler.columns_used()}.", "dim")
    with progress_bar("Filling") as progress:
        if format:
            statuses = _cite(filler, format.lower(), output, progress)
        else:
            statuses = filler.write(progress)
    if filler.passed_over:
        say(f"{filler.passed_over} rows are totals or not books, and were passed over.", "dim")
    is_complete = statuses.keys() <= {"found"}
    _show_totals(statuses, out, is_complete=is_complete)
    raise Exit(0 if is_complete else 1)


def _show_totals(statuses: Counter[str], out: Path | None, *, is_complete: bool) -> None:
    where = f" in {out}" if out else ""
    style = None if is_complete else "yellow"
    total = statuses.total()
    say(f"{total} rows{where}: {tally(statuses)}.", style)


def _cite(filler: Filler, format: str, output: Output | None, progress: Progress) -> Counter[str]:
    """Write a citation for each book that is found, and count the rows of each status."""
    rows = filler.look_up_all(progress)
    found = []
    for row in rows:
        asked = row.task.row
        label = asked.title or asked.isbn
        if row.status == "found" and row.book:
            found.append(Lookup(input=label, status="found", book=row.book, message=None))
        else:
            number = asked.index + 1
            say(f"Row {number}, {label}: {row.status}. {row.message}", "yellow")
    citations = FORMATS[format](found)
    text = "".join(citations)
    if output:
        output.write(text)
    else:
        sys.stdout.write(text)
    return Counter(row.status for row in rows)
