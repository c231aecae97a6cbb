"""Lookups in the formats that other programs read. Every input keeps its place."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from react_agent.books.book import CREDITS, Book
from react_agent.books.library import Lookup
from react_agent.support.text import narrow, one_line, printable, to_json

_CSV_COLUMNS = (
    *("input", "status", "isbn", "title", "authors", "publisher", "published"),
    *("price", "currency", "tax_included", "pages", "series", "volume", "source", "message"),
)
_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_"}
    # BibTeX counts braces even after a backslash, so `\{` could unbalance a field.
    | {"{": r"\textbraceleft{}", "}": r"\textbraceright{}", "\\": r"\textbackslash{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


def as_jsonl(results: Iterable[Lookup]) -> Iterator[str]:
    for result in results:
        yield to_json(result.to_dict()) + "\n"


def as_csv(results: Iterable[Lookup]) -> Iterator[str]:
    yield "\ufeff" + _csv_line(_CSV_COLUMNS)  # without the mark, Japanese Excel assumes Shift_JIS
    for result in results:
        values = dict(vars(result))
        if book := result.book:
            values |= vars(book) | {"authors": "; ".join(book.authors)}
            if book.price:
                values |= vars(book.price) | {"price": book.price.amount}
        yield _csv_line(values.get(column) for column in _CSV_COLUMNS)


def as_bibtex(results: Iterable[Lookup]) -> Iterator[str]:
    for result, key in _keyed(results):
        if not (book := result.book):
            # An at sign would open an entry even inside a comment.
            yield "% " + one_line(printable(_failure(result))).replace("@", "(at)") + "\n\n"
            continue
        year, _, rest = (book.published or "").partition("-")
        fields = {
            "title": _latex(book.title),
            "author": " and ".join(map(_bibtex_name, book.authors)),
            "publisher": _latex(book.publisher),
            "year": year,
            "month": rest[:2].lstrip("0"),
            "series": _latex(book.series),
            "volume": _latex(book.volume),
            "pagetotal": book.pages,
            "isbn": book.isbn,
            "annote": _credit(book),
        }
        lines = [f"  {name} = {{{value}}}" for name, value in fields.items() if value]
        yield f"@book{{{key},\n" + ",\n".join(lines) + "\n}\n\n"


def as_csl(results: Iterable[Lookup]) -> Iterator[str]:
    yield "["
    for at, (result, key) in enumerate(_keyed(results)):
        fields = _csl_fields(result.book) if result.book else {"note": _failure(result)}
        yield ("," if at else "") + "\n  " + to_json({"id": key, "type": "book"} | fields)
    yield "\n]\n"


FORMATS: dict[str, Callable[[Iterable[Lookup]], Iterator[str]]] = {
    "jsonl": as_jsonl,
    "csv": as_csv,
    "bibtex": as_bibtex,
    "csl": as_csl,
}


def _csv_line(values: Iterable[object]) -> str:
    cells = ["" if value is None else printable(str(value)) for value in values]
    line = io.StringIO()
    csv.writer(line).writerow(
        f"'{text}" if narrow(text).lstrip().startswith(tuple("=+-@")) else text for text in cells
    )
    return line.getvalue()


def _keyed(results: Iterable[Lookup]) -> Iterator[tuple[Lookup, str]]:
    seen: Counter[str] = Counter()
    for result in results:
        key = f"isbn{result.book.isbn}" if result.book else "missing"
        seen[key] += 1
        yield result, key if seen[key] == 1 else f"{key}-{seen[key]}"


def _latex(text: str | None) -> str:
    return printable(text or "").translate(_LATEX)


def _bibtex_name(name: str) -> str:
    return f"{{{_latex(name)}}}" if re.search(r"(?i),|\band\b", name) else _latex(name)


def _csl_fields(book: Book) -> dict[str, Any]:
    date = [int(part) for part in book.published.split("-")] if book.published else None
    fields = {
        "title": book.title,
        "author": [{"literal": name} for name in book.authors],
        "translator": [{"literal": p.name} for p in book.contributors if p.role == "translator"],
        "publisher": book.publisher,
        "issued": date and {"date-parts": [date]},
        "collection-title": book.series,
        "volume": book.volume,
        "number-of-pages": book.pages,
        "ISBN": book.isbn,
        "source": CREDITS[book.source],
    }
    return {name: value for name, value in fields.items() if value}


def _credit(book: Book) -> str:
    return f"Data from {CREDITS[book.source]}"


def _failure(result: Lookup) -> str:
    return f"{result.input}: {result.status}. {result.message}"
