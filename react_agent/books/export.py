"""Lookups as JSON Lines, CSV and citations."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from react_agent.books import titles
from react_agent.books.book import Book, Person, cells
from react_agent.books.lookup import Lookup
from react_agent.books.people import name_parts
from react_agent.sheets.tables import csv_line
from react_agent.support.text import has_japanese, one_line, printable, to_json

# New columns go at the end, as scripts may count them.
COLUMNS = (
    *("input", "status", "isbn", "title", "authors", "publisher", "published"),
    *("price", "currency", "tax_included", "pages", "series", "volume", "source", "message"),
    *("title_reading", "ndc", "subjects", "edition", "description", "translators"),
    *("year", "cover", "price_with_tax"),
)

# Every entry of ours credits its source.
MARK = rb'annote = \{Data from |"id": "isbn\d{13}|ID  - isbn\d{13}'

_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_"}
    # BibTeX counts braces even after a backslash, so `\{` could unbalance a field.
    | {"{": r"\textbraceleft{}", "}": r"\textbraceright{}", "\\": r"\textbackslash{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)
_LATIN_WORD = re.compile(r"(?<![\\A-Za-z])[A-Za-z][A-Za-z0-9]*")


def as_jsonl(results: Iterable[Lookup], fields: Sequence[str] = ()) -> Iterator[str]:
    for result in results:
        line = result.to_dict()
        if fields and result.book:
            values = cells(result.book)
            line["book"] = {name: values.get(name) for name in (*fields, "source")}
        yield to_json(line) + "\n"


def as_csv(results: Iterable[Lookup | None], fields: Sequence[str] = ()) -> Iterator[str]:
    columns = ("input", "status", *fields, "source", "message") if fields else COLUMNS
    yield "\ufeff" + csv_line(columns)  # Without the mark, Japanese Excel assumes Shift_JIS.
    for result in results:
        values = vars(result) | cells(result.book) if result else {}
        yield csv_line(values.get(column) for column in columns)


def as_bibtex(results: Iterable[Lookup]) -> Iterator[str]:
    for result, key in _keyed(results):
        if not (book := result.book):
            # An at sign would open an entry even inside a comment.
            failure = one_line(printable(f"{result.input}: {result.status}. {result.message}"))
            yield f"% {failure.replace('@', '(at)')}\n\n"
            continue
        (year, _, rest), people = (book.published or "").partition("-"), _by_role(book)
        fields = {
            "title": _keeping_capitals(_latex(_title(book))),
            **{role: " and ".join(map(_bibtex_name, people[role])) for role in people},
            "publisher": _latex(book.publisher),
            "year": year,
            "month": rest[:2].lstrip("0"),
            "edition": _latex(book.edition),
            "series": _latex(book.series),
            "volume": _latex(book.volume),
            "pagetotal": book.pages,
            "isbn": book.isbn,
            "annote": f"Data from {book.credit}",
        }
        lines = [f"  {name} = {{{value}}}" for name, value in fields.items() if value]
        yield f"@book{{{key},\n" + ",\n".join(lines) + "\n}\n\n"


def as_csl(results: Iterable[Lookup]) -> Iterator[str]:
    yield "["
    books = ((result.book, key) for result, key in _keyed(results) if result.book)
    for index, (book, key) in enumerate(books):
        entry = {"id": key, "type": "book"} | _csl_fields(book)
        yield ("," if index else "") + "\n  " + to_json(entry)
    yield "\n]\n"


def as_ris(results: Iterable[Lookup]) -> Iterator[str]:
    for result, key in _keyed(results):
        if not result.book:
            continue
        for tag, value in [("TY", "BOOK"), ("ID", key), *_ris_fields(result.book)]:
            if value:
                yield f"{tag}  - {one_line(printable(str(value)))}\n"
        yield "ER  - \n\n"


FORMATS = {"bibtex": as_bibtex, "csl": as_csl, "ris": as_ris}


def _keyed(results: Iterable[Lookup]) -> Iterator[tuple[Lookup, str]]:
    seen: Counter[str] = Counter()
    for result in results:
        key = f"isbn{result.book.isbn}" if result.book else "missing"
        seen[key] += 1
        yield result, key if seen[key] == 1 else f"{key}-{seen[key]}"


def _by_role(book: Book) -> dict[str, list[Person]]:
    """Group people by the roles of BibLaTeX and CSL. A supervisor is the last resort."""
    people = book.people or tuple(map(Person, book.authors))
    roles = ("author", "editor", "translator", "illustrator")
    found = {role: [who for who in people if who.role == role] for role in roles}
    if not (found["author"] or found["editor"]):
        found["editor"] = [who for who in people if who.role not in roles]
    return found


def _title(book: Book) -> str:
    """Return the title without its volume, which has a field of its own."""
    if book.volume and titles.volume_of(book.title) == book.volume:
        volume = rf"(?i)[,.]? (?:vol(?:ume|\.) |第|巻)?{re.escape(book.volume)}巻?(?= : |$)"
        return re.sub(volume, "", book.title)
    return book.title


def _latex(text: str | None) -> str:
    return printable(text or "").translate(_LATEX)


def _keeping_capitals(title: str) -> str:
    """Brace the capitals that a style must not lower: TOEIC, or any in a Japanese title."""
    capital = re.compile("[A-Z]" if has_japanese(title) else ".[A-Z]")
    return _LATIN_WORD.sub(lambda w: f"{{{w[0]}}}" if capital.search(w[0]) else w[0], title)


def _bibtex_name(person: Person) -> str:
    if parts := name_parts(person):
        return ", ".join(map(_latex, filter(None, (parts.family, parts.suffix, parts.given))))
    # Outside braces, BibLaTeX reads an equals sign as that of `family=…`.
    return f"{{{_latex(person.name)}}}" if re.search("[ ,=]", person.name) else _latex(person.name)


def _csl_fields(book: Book) -> dict[str, Any]:
    def name(person: Person) -> dict[str, str]:
        if not (parts := name_parts(person)):
            return {"literal": person.name}
        return {part: text for part, text in parts._asdict().items() if text}

    date = [int(part) for part in book.published.split("-")] if book.published else None
    fields = {
        "title": _title(book),
        **{role: list(map(name, people)) for role, people in _by_role(book).items()},
        "publisher": book.publisher,
        "issued": date and {"date-parts": [date]},
        "edition": book.edition,
        "collection-title": book.series,
        "volume": book.volume,
        "number-of-pages": book.pages,
        "ISBN": book.isbn,
        "source": book.credit,
    }
    return {name: value for name, value in fields.items() if value}


def _ris_fields(book: Book) -> list[tuple[str, object]]:
    tags, people = {"author": "AU", "editor": "A3", "translator": "A4"}, _by_role(book)
    return [
        ("TI", _title(book)),
        *(
            (tag, ", ".join(filter(None, name_parts(who) or [who.name])))
            for role, tag in tags.items()
            for who in people[role]
        ),
        ("PB", book.publisher),
        ("PY", (book.published or "")[:4]),
        ("DA", (book.published or "").replace("-", "/")),
        ("ET", book.edition),
        ("T2", book.series),
        ("VL", book.volume),
        ("SP", book.pages),
        ("SN", book.isbn),
        *(("KW", subject) for subject in book.subjects),
        ("AB", book.description),
        ("DP", book.credit),
    ]
