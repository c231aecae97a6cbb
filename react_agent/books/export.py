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
    "input",
    "status",
    "isbn",
    "title",
    "authors",
    "publisher",
    "published",
    "price",
    "currency",
    "tax_included",
    "pages",
    "series",
    "volume",
    "source",
    "message",
    "title_reading",
    "ndc",
    "subjects",
    "edition",
    "description",
    "translators",
    "year",
    "cover",
    "price_with_tax",
)

# Every entry of ours credits its source.
MARK = rb'annote = \{Data from |"id": "isbn\d{13}|ID  - isbn\d{13}'

_LATEX = str.maketrans(
    {
        **{char: f"\\{char}" for char in "&%$#_"},
        # BibTeX counts braces even after a backslash, so `\{` could unbalance a field.
        "{": r"\textbraceleft{}",
        "}": r"\textbraceright{}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
    }
)
_LATIN_WORD = re.compile(r"(?<![\\A-Za-z])[A-Za-z][A-Za-z0-9]*")
_RIS_TAGS = {"author": "AU", "editor": "A3", "translator": "A4"}


def as_jsonl(results: Iterable[Lookup], fields: Sequence[str] = ()) -> Iterator[str]:
    for result in results:
        line = result.to_dict()
        if fields and result.book:
            values = cells(result.book)
            line["book"] = {name: values.get(name) for name in (*fields, "source")}
        yield to_json(line) + "\n"


def as_csv(results: Iterable[Lookup | None], fields: Sequence[str] = ()) -> Iterator[str]:
    columns: Sequence[str] = COLUMNS
    if fields:
        columns = ("input", "status", *fields, "source", "message")
    yield "\ufeff" + csv_line(columns)  # Without the mark, Japanese Excel assumes Shift_JIS.
    for result in results:
        values = {}
        if result:
            values = vars(result) | cells(result.book)
        yield csv_line(values.get(column) for column in columns)


def as_bibtex(results: Iterable[Lookup]) -> Iterator[str]:
    for result, key in _with_citation_keys(results):
        if result.book:
            yield _bibtex_entry(result.book, key)
        else:
            yield _bibtex_comment(result)


def as_csl(results: Iterable[Lookup]) -> Iterator[str]:
    yield "["
    separator = ""
    for result, key in _with_citation_keys(results):
        if not result.book:
            continue
        entry = {"id": key, "type": "book"} | _csl_fields(result.book)
        yield f"{separator}\n  {to_json(entry)}"
        separator = ","
    yield "\n]\n"


def as_ris(results: Iterable[Lookup]) -> Iterator[str]:
    for result, key in _with_citation_keys(results):
        if not result.book:
            continue
        for tag, value in _ris_fields(result.book, key):
            if value:
                text = one_line(printable(str(value)))
                yield f"{tag}  - {text}\n"
        yield "ER  - \n\n"


FORMATS = {"bibtex": as_bibtex, "csl": as_csl, "ris": as_ris}


def _with_citation_keys(results: Iterable[Lookup]) -> Iterator[tuple[Lookup, str]]:
    """Yield each result with a key of its own. A repeated ISBN gets a number."""
    seen: Counter[str] = Counter()
    for result in results:
        key = f"isbn{result.book.isbn}" if result.book else "missing"
        seen[key] += 1
        if seen[key] > 1:
            key = f"{key}-{seen[key]}"
        yield result, key


def _by_role(book: Book) -> dict[str, list[Person]]:
    """Group people by the roles of BibLaTeX and CSL. A supervisor is the last resort."""
    people = book.people or [Person(name) for name in book.authors]
    roles = ("author", "editor", "translator", "illustrator")
    groups = {}
    for role in roles:
        groups[role] = [person for person in people if person.role == role]
    if not (groups["author"] or groups["editor"]):
        groups["editor"] = [person for person in people if person.role not in roles]
    return groups


def _title(book: Book) -> str:
    """Return the title without its volume, which has a field of its own."""
    if book.volume and titles.volume_of(book.title) == book.volume:
        volume = rf"(?i)[,.]? (?:vol(?:ume|\.) |第|巻)?{re.escape(book.volume)}巻?(?= : |$)"
        return re.sub(volume, "", book.title)
    return book.title


def _bibtex_entry(book: Book, key: str) -> str:
    year, _, month_and_day = (book.published or "").partition("-")
    names = {}
    for role, people in _by_role(book).items():
        names[role] = " and ".join(_bibtex_name(person) for person in people)
    fields = {
        "title": _keeping_capitals(_latex(_title(book))),
        **names,
        "publisher": _latex(book.publisher),
        "year": year,
        "month": month_and_day[:2].lstrip("0"),
        "edition": _latex(book.edition),
        "series": _latex(book.series),
        "volume": _latex(book.volume),
        "pagetotal": book.pages,
        "isbn": book.isbn,
        "annote": f"Data from {book.credit}",
    }
    lines = [f"  {name} = {{{value}}}" for name, value in fields.items() if value]
    return f"@book{{{key},\n" + ",\n".join(lines) + "\n}\n\n"


def _bibtex_comment(result: Lookup) -> str:
    """Say in a comment why an input has no entry."""
    failure = f"{result.input}: {result.status}. {result.message}"
    # An at sign would open an entry even inside a comment.
    comment = one_line(printable(failure)).replace("@", "(at)")
    return f"% {comment}\n\n"


def _latex(text: str | None) -> str:
    """Escape a text for LaTeX."""
    return printable(text or "").translate(_LATEX)


def _keeping_capitals(title: str) -> str:
    """Brace the capitals that a style must not lower: TOEIC, or any in a Japanese title."""
    capital = "[A-Z]" if has_japanese(title) else ".[A-Z]"

    def protect(match: re.Match[str]) -> str:
        word = match[0]
        if re.search(capital, word):
            return "{" + word + "}"
        return word

    return _LATIN_WORD.sub(protect, title)


def _bibtex_name(person: Person) -> str:
    if parts := name_parts(person):
        in_order = (parts.family, parts.suffix, parts.given)
        return ", ".join(_latex(part) for part in in_order if part)
    name = _latex(person.name)
    # Outside braces, BibLaTeX reads an equals sign as that of `family=…`.
    if re.search("[ ,=]", person.name):
        return "{" + name + "}"
    return name


def _csl_fields(book: Book) -> dict[str, Any]:
    issued = None
    if book.published:
        date = [int(part) for part in book.published.split("-")]
        issued = {"date-parts": [date]}
    names = {}
    for role, people in _by_role(book).items():
        names[role] = [_csl_name(person) for person in people]
    fields = {
        "title": _title(book),
        **names,
        "publisher": book.publisher,
        "issued": issued,
        "edition": book.edition,
        "collection-title": book.series,
        "volume": book.volume,
        "number-of-pages": book.pages,
        "ISBN": book.isbn,
        "source": book.credit,
    }
    return {name: value for name, value in fields.items() if value}


def _csl_name(person: Person) -> dict[str, str]:
    parts = name_parts(person)
    if not parts:
        return {"literal": person.name}
    return {part: text for part, text in parts._asdict().items() if text}


def _ris_fields(book: Book, key: str) -> list[tuple[str, object]]:
    people = _by_role(book)
    names = []
    for role, tag in _RIS_TAGS.items():
        names += [(tag, _ris_name(person)) for person in people[role]]
    keywords = [("KW", subject) for subject in book.subjects]
    published = book.published or ""
    return [
        ("TY", "BOOK"),
        ("ID", key),
        ("TI", _title(book)),
        *names,
        ("PB", book.publisher),
        ("PY", published[:4]),
        ("DA", published.replace("-", "/")),
        ("ET", book.edition),
        ("T2", book.series),
        ("VL", book.volume),
        ("SP", book.pages),
        ("SN", book.isbn),
        *keywords,
        ("AB", book.description),
        ("DP", book.credit),
    ]


def _ris_name(person: Person) -> str:
    parts = name_parts(person)
    if not parts:
        return person.name
    in_order = (parts.family, parts.given, parts.suffix)
    return ", ".join(part for part in in_order if part)
