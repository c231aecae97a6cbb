"""The `lookup` command."""

import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from react_agent.cli.agent_options import Encoding, EnvFile
from react_agent.cli.records import (
    ALL_SOURCES,
    Column,
    Fields,
    Format,
    Offline,
    SheetName,
    Sources,
    chosen_fields,
    open_book_sources,
    show_results,
)
from react_agent.support.errors import UsageError
from react_agent.support.progress import progress_bar, say


def lookup(
    isbns: Annotated[
        list[str] | None, Argument(metavar="[ISBN]...", help="Default: stdin.")
    ] = None,
    file: Annotated[
        Path | None, Option("--file", metavar="FILE", help="Text, CSV, TSV or xlsx.")
    ] = None,
    format: Format = "table",
    fields: Fields = None,
    sources: Sources = ALL_SOURCES,
    column: Column = None,
    sheet: SheetName = None,
    encoding: Encoding = None,
    offline: Offline = False,
    env_file: EnvFile = None,
) -> None:
    """Look up books by ISBN."""
    from react_agent.books.fields import attributes_for
    from react_agent.books.sheets.book_list import IsbnList
    from react_agent.files.reading import read_bytes, read_limited

    chosen = chosen_fields(fields, format)
    book_sources = open_book_sources(sources, offline, env_file)
    typed = [argument for argument in isbns or () if argument != "-"]
    listed = None
    if file and str(file) != "-":
        listed = IsbnList(
            read_bytes(file), str(file), column=column, sheet=sheet, encoding=encoding
        )
    elif file or "-" in (isbns or ()) or not (isbns or sys.stdin.isatty()):
        listed = IsbnList(
            read_limited(sys.stdin.buffer, "stdin"), "stdin", column=column, encoding=encoding
        )
    if not (total := len(typed) + (listed.count if listed else 0)):
        raise UsageError("No ISBNs were given. Pass them as arguments, on stdin, or with --file.")
    for note in listed.notes if listed else ():
        say(note, "yellow")

    def cells() -> Iterator[str | None]:
        return chain(typed, listed.cells() if listed else ())

    with progress_bar("Looking up") as progress:
        found = book_sources.complete(
            (text for text in cells() if text is not None),
            attributes_for(chosen),
            lambda done: progress(done, total),
        )
        show_results((None if text is None else next(found)[0] for text in cells()), format, chosen)
