"""The `lookup` command."""

import sys
from collections.abc import Iterable
from itertools import chain, tee
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from react_agent.books.book import attributes_for
from react_agent.books.lookup import BookSources, Lookup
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
    env_vars = EnvVars.load(env_file)
    book_sources = BookSources(env_vars, sources=sources, offline=offline)
    arguments = isbns or []
    typed = [argument for argument in arguments if argument != "-"]
    listed = None
    if file and str(file) != "-":
        books = read_books(read_bytes(file), str(file), sheet, encoding)
        listed = IsbnList(books, str(file), column)
    elif _wants_stdin(arguments, file):
        data = read_limited(sys.stdin.buffer, "stdin")
        books = read_books(data, "stdin", None, encoding)
        listed = IsbnList(books, "stdin", column)
    total = len(typed)
    if listed:
        total += listed.count
    if not total:
        raise UsageError("No ISBNs were given. Pass them as arguments, on stdin, or with --file.")
    cells: Iterable[str | None] = typed
    if listed:
        for note in listed.notes:
            say(note, "yellow")
        cells = chain(typed, listed.cells())

    # A blank cell (None) is not looked up, but keeps its place among the results.
    cells_to_show, cells_to_look_up = tee(cells)
    with progress_bar("Looking up") as progress:
        texts = (text for text in cells_to_look_up if text is not None)
        wanted = attributes_for(chosen)
        found = book_sources.complete(texts, wanted, lambda done: progress(done, total))

        def result_for(text: str | None) -> Lookup | None:
            if text is None:
                return None
            return next(found)[0]

        results = (result_for(text) for text in cells_to_show)
        records.show_results(results, format, chosen)


def _wants_stdin(arguments: list[str], file: Path | None) -> bool:
    """Tell whether `-` was given, or else input is piped in place of arguments."""
    if str(file) == "-" or "-" in arguments:
        return True
    return not arguments and not sys.stdin.isatty()
