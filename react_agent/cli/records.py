"""What `lookup` and `find` share: their formats, and how they show records."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Annotated

from typer import Exit, Option

from react_agent.books import export
from react_agent.books.book import cells, read_fields
from react_agent.books.lookup import Lookup
from react_agent.cli.output import show_table, tally
from react_agent.support.errors import UsageError, check_known
from react_agent.support.progress import say

_FORMATS = ("table", "jsonl", "csv", "bibtex", "csl", "ris")


def _known_format(format: str) -> str:
    check_known("format", [format.lower()], _FORMATS)
    return format.lower()


Format = Annotated[str, Option(metavar="|".join(_FORMATS), callback=_known_format)]


def chosen_fields(fields: str | None, format: str) -> list[str]:
    if fields and format not in ("table", "jsonl", "csv"):
        raise UsageError(f"{format} has fields of its own. Drop --fields, or use --format csv.")
    return read_fields(fields)


def show_results(results: Iterable[Lookup | None], format: str, fields: list[str]) -> None:
    """Print the results, and exit with 1 if one has no record. None is a blank row of CSV."""
    statuses: Counter[str] = Counter()
    credited: dict[str, None] = {}

    def counted() -> Iterator[Lookup | None]:
        for result in results:
            if result:
                statuses[result.status] += 1
                if result.book:
                    credited[result.book.credit] = None
                elif format in ("csl", "ris"):  # These formats have no place for a comment.
                    say(f"{result.input}: {result.status}. {result.message}", "yellow")
            yield result

    if format == "csv":
        sys.stdout.writelines(export.as_csv(counted(), fields))
    elif format == "table":
        show_table(_row(result, fields) for result in counted() if result)
        if credited:
            print(f"Data from {', '.join(credited)}.")
    elif format == "jsonl":
        sys.stdout.writelines(export.as_jsonl(filter(None, counted()), fields))
    else:
        sys.stdout.writelines(export.FORMATS[format](filter(None, counted())))
    sys.stdout.flush()
    if statuses.keys() - {"found"}:
        say(f"{tally(statuses)}.", "yellow")
        raise Exit(1)


def _row(result: Lookup, fields: list[str]) -> dict[str, str]:
    book = result.book
    if fields:
        values = {"input": result.input, "status": result.status} | cells(book)
        names = ("input", "status", *fields, "source")
        return {name: "" if values.get(name) is None else str(values[name]) for name in names}
    return {
        "ISBN": book.isbn if book else result.input,
        "Title": book.full_title if book else f"{result.status}: {result.message}",
        "Authors": ", ".join(book.authors) if book else "",
        "Publisher": (book and book.publisher) or "",
        "Published": (book and book.published) or "",
        "Source": book.sources if book else "",
    }
