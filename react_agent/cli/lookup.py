import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from react_agent.cli.agent_options import Encoding, EnvFile
from react_agent.cli.output import say, show_table
from react_agent.support.errors import UsageError, unknown

if TYPE_CHECKING:
    from react_agent.books.library import Lookup


def lookup(
    isbns: Annotated[
        list[str] | None, Argument(metavar="[ISBN]...", help="Default: stdin.")
    ] = None,
    file: Annotated[
        Path | None, Option("--file", metavar="FILE", help="Text, CSV, TSV or xlsx.")
    ] = None,
    format: Annotated[str, Option(metavar="table|jsonl|csv|bibtex|csl")] = "table",
    sources: Annotated[
        str, Option(metavar="LIST", help="In the order to ask.")
    ] = "openbd,ndl,openlibrary",
    column: Annotated[
        str | None, Option(metavar="NAME", help="The ISBN column's heading or number.")
    ] = None,
    encoding: Encoding = None,
    offline: Annotated[bool, Option("--offline", help="Use the catalogue only.")] = False,
    env_file: EnvFile = None,
) -> None:
    """Look up records by ISBN, with no model."""
    from react_agent.books.book import CREDITS
    from react_agent.books.export import FORMATS
    from react_agent.books.library import Library
    from react_agent.support.settings import Settings

    if (format := format.lower()) not in ("table", *FORMATS):
        raise unknown("format", format, ("table", *FORMATS))
    names = [name.strip().lower() for name in sources.split(",") if name.strip()]
    library = Library(Settings.load(env_file), sources=names, offline=offline)
    inputs = _read_inputs(isbns or [], file, column, encoding)
    statuses: Counter[str] = Counter()
    credited: dict[str, None] = {}

    def results() -> Iterator["Lookup"]:
        for result in library.lookup(inputs):
            statuses[result.status] += 1
            if result.book:
                credited[CREDITS[result.book.source]] = None
            yield result

    if format == "table":
        show_table([_row(result) for result in results()])
        if credited:
            print(f"Data from {', '.join(credited)}.")
    else:
        sys.stdout.writelines(FORMATS[format](results()))
    sys.stdout.flush()
    if statuses["found"] < len(inputs):
        say(
            ", ".join(f"{count} {status}" for status, count in statuses.most_common()) + ".",
            "yellow",
        )
        raise Exit(1)


def _read_inputs(
    arguments: list[str], file: Path | None, column: str | None, encoding: str | None
) -> list[str]:
    from react_agent.books.isbn_list import read_isbns
    from react_agent.support.files import read_bytes, read_limited

    inputs = [argument for argument in arguments if argument != "-"]
    if file and str(file) != "-":
        inputs += read_isbns(read_bytes(file), str(file), column=column, encoding=encoding)
    elif file or "-" in arguments or not (arguments or sys.stdin.isatty()):
        data = read_limited(sys.stdin.buffer, "stdin")
        inputs += read_isbns(data, "stdin", column=column, encoding=encoding)
    if not inputs:
        raise UsageError("No ISBNs were given. Pass them as arguments, on stdin, or with --file.")
    return inputs


def _row(result: "Lookup") -> dict[str, str]:
    book = result.book
    return {
        "ISBN": book.isbn if book else result.input,
        "Title": book.title if book else f"{result.status}: {result.message}",
        "Authors": ", ".join(book.authors) if book else "",
        "Publisher": (book and book.publisher) or "",
        "Published": (book and book.published) or "",
        "Source": book.source if book else "",
    }
