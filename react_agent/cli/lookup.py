"""The `lookup` command."""

import sys
from itertools import chain, tee
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from react_agent.books.book import attributes_for
from react_agent.books.lookup import BookSources
from react_agent.books.sheets.book_list import IsbnList, read_books
from react_agent.cli import flags, records
from react_agent.files.reading import read_bytes, read_limited
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import UsageError
from react_agent.support.progress import progress_bar, say


def lookup(
    isbns: Annotated[
        list[str] | None, Argument(help="With none, they are read from stdin.")
    ] = None,
    file: Annotated[
        Path | None, Option("--file", metavar="FILE", help="Text, Markdown, CSV, TSV or xlsx.")
    ] = None,
    format: records.Format = "table",
    fields: flags.Fields = None,
    sources: flags.Sources = None,
    column: flags.Column = None,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    offline: flags.Offline = False,
    env_file: flags.EnvFile = None,
) -> None:
    """Look up books by ISBN."""
    chosen = records.chosen_fields(fields, format)
    book_sources = BookSources(EnvVars.load(env_file), sources=sources, offline=offline)
    typed = [argument for argument in isbns or () if argument != "-"]
    listed = None
    if file and str(file) != "-":
        books = read_books(read_bytes(file), str(file), sheet, encoding)
        listed = IsbnList(books, str(file), column)
    elif file or "-" in (isbns or ()) or not (isbns or sys.stdin.isatty()):
        data = read_limited(sys.stdin.buffer, "stdin")
        listed = IsbnList(read_books(data, "stdin", None, encoding), "stdin", column)
    if not (total := len(typed) + (listed.count if listed else 0)):
        raise UsageError("No ISBNs were given. Pass them as arguments, on stdin, or with --file.")
    for note in listed.notes if listed else ():
        say(note, "yellow")

    cells, again = tee(chain(typed, listed.cells() if listed else ()))
    with progress_bar("Looking up") as progress:
        texts, wanted = (text for text in again if text is not None), attributes_for(chosen)
        found = book_sources.complete(texts, wanted, lambda done: progress(done, total))
        results = (None if text is None else next(found)[0] for text in cells)
        records.show_results(results, format, chosen)
