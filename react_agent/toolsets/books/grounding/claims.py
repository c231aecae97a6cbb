"""An answer's text, and the places in it where a record's values stand."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from react_agent.books import isbn as isbns
from react_agent.books import titles
from react_agent.books.book import CREDITS, Book
from react_agent.books.catalogue import nickname
from react_agent.language.dates import with_western_numbers
from react_agent.language.values import Value
from react_agent.support.text import fold

TAKEN = "\ue000"
IDENTIFYING = ("title", "isbn")
PRINTING = ("volume", "edition", "isbn")
_COMPANY = re.compile(
    r"(?i)^株式会社|株式会社$|,? (?:books|press|media|publish\w+|group|inc|ltd|co|llc)\b.*"
)
_MARKUP = re.compile(f"[*`①-⑳{TAKEN}]|__")
_NO_CLAIM = re.compile(
    r"(?i)https?://\S+|\x1b[][][\d;]*|ISBN[- ]?1[03](?!\d)|1[03] ?(?:桁|-digit| digits)"
    r"|(?<=NDC)(?:10|9|8)(?=[ :は])|^\W*\d{1,2}[.)] (?=\S)"
    rf"|{'|'.join(re.escape(name.partition(' (')[0]) for name in CREDITS.values())}"
    r"|National Diet Library|国立国会図書館|Nippon Decimal Classification|日本十進分類法",
    re.MULTILINE,
)

Holders = tuple[tuple[Book, str], ...]


@dataclass(frozen=True, eq=False)
class Claim:
    """A name or a value that an answer states, with its place in the text."""

    text: str
    start: int
    end: int
    kind: str | None  # the field that its own shape shows, as 円 shows a price
    holders: Holders = ()  # the books and fields that have this value
    value: Value | None = None  # A name has none.


class AnswerText:
    """An answer being read. `rest` is `plain` with each claim found so far blanked out."""

    def __init__(self, text: str) -> None:
        self.plain = self.rest = with_western_numbers(_MARKUP.sub("", text))
        for match in _NO_CLAIM.finditer(self.plain):
            self.blank_out(*match.span(), " ")

    def blank_out(self, start: int, end: int, mark: str = TAKEN) -> None:
        self.rest = self.rest[:start] + mark * (end - start) + self.rest[end:]

    def take(
        self, start: int, end: int, kind: str | None, held: Holders = (), value: Value | None = None
    ) -> Claim:
        self.blank_out(start, end)
        return Claim(self.plain[start:end], start, end, kind, held, value)


def known_values(text: AnswerText, books: Sequence[Book]) -> list[Claim]:
    claims = [
        text.take(start, end, "isbn", tuple((book, "isbn") for book in books if book.isbn == isbn))
        for isbn, start, end in isbns.sightings(text.rest)
    ]
    holders: dict[str, list[tuple[Book, str]]] = {}
    for book in books:
        for field, value in _values(book):
            if letters := fold(with_western_numbers(value or "")):
                holders.setdefault(letters, []).append((book, field))
    present = fold(text.rest)
    # The longest first, so that Dune Messiah is not taken for Dune.
    for letters in sorted(filter(present.__contains__, holders), key=len, reverse=True):
        held = tuple(holders[letters])
        kind = "title" if any(field == "title" for _, field in held) else None
        for match in re.finditer(_spelling(letters), text.rest, re.IGNORECASE):
            is_common_word = match[0].isascii() and match[0].islower() and " " not in match[0]
            if not is_common_word or held[0][0].title.islower():
                claims.append(text.take(*match.span(), kind, held))
    return claims


def _spelling(letters: str) -> str:
    start, end = (
        "[A-Za-z0-9]" if edge.isascii() else "[ァ-ヺー]" if "ァ" <= edge <= "ー" else "(?!)"
        for edge in (letters[0], letters[-1])
    )
    spaced = rf"[^\w\n{TAKEN}]{{0,4}}".join(map(re.escape, letters))
    return f"(?<!{start}){spaced}(?!{end})"


def _values(book: Book) -> Iterator[tuple[str, str | None]]:
    parts = titles.split(book.title)
    others = (*parts.others, nickname(book), book.title_reading, parts.main.removeprefix("The "))
    for title in (book.full_title, book.title, book.main_title, parts.main, *others):
        yield "title", title
    # "From Shincho Bunko" names the imprint, which the record has as its series.
    for publisher in (book.publisher, _COMPANY.sub("", book.publisher or ""), book.series):
        yield "publisher", publisher
    yield "series", book.series
    for role, name in people(book):
        yield role, name
        first, _, last = name.rpartition(" ")
        yield role, f"{last} {first}"
    for person in book.people:
        yield person.role, person.reading


def people(book: Book) -> Iterator[tuple[str, str]]:
    for index, name in enumerate(book.authors):
        yield "author", name
        if index and book.authors[0].isascii() and not name.isascii() and not book.non_authors:
            yield "translator", name  # a record with no roles lists its translator as an author
    for person in book.non_authors:
        yield person.role, person.name
