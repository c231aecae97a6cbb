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
    """Read --fields, which a citation format does not take."""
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

    _print_results(counted(), format, fields)
    if format == "table" and credited:
        print(f"Data from {', '.join(credited)}.")
    sys.stdout.flush()
    if statuses.keys() - {"found"}:
        say(f"{tally(statuses)}.", "yellow")
        raise Exit(1)


def _print_results(results: Iterable[Lookup | None], format: str, fields: list[str]) -> None:
    if format == "csv":
        sys.stdout.writelines(export.as_csv(results, fields))
        return
    lookups = (result for result in results if result)
    if format == "table":
        show_table(_row(result, fields) for result in lookups)
    elif format == "jsonl":
        sys.stdout.writelines(export.as_jsonl(lookups, fields))
    else:
        citations = export.FORMATS[format](lookups)
        sys.stdout.writelines(citations)


def _row(result: Lookup, fields: list[str]) -> dict[str, str]:
    if fields:
        return _row_of_fields(result, fields)
    book = result.book
    if not book:
        return {
            "ISBN": result.input,
            "Title": f"{result.status}: {result.message}",
            "Authors": "",
            "Publisher": "",
            "Published": "",
            "Source": "",
        }
    return {
        "ISBN": book.isbn,
        "Title": book.full_title,
        "Authors": ", ".join(book.authors),
        "Publisher": book.publisher or "",
        "Published": book.published or "",
        "Source": book.sources,
    }


def _row_of_fields(result: Lookup, fields: list[str]) -> dict[str, str]:
    values = {"input": result.input, "status": result.status} | cells(result.book)
    row = {}
    for name in ("input", "status", *fields, "source"):
        value = values.get(name)
        row[name] = "" if value is None else str(value)
    return row
