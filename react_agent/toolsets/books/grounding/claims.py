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

TAKEN = "\ue000"  # Stands for each character of a claim that has been found.
IDENTIFYING = ("title", "isbn")  # The kinds of claim that say which book is meant.
PRINTING = ("volume", "edition", "isbn")  # Those that say which volume or edition of it.
_COMPANY = re.compile(
    r"(?i)^株式会社|株式会社$|,? (?:books|press|media|publish\w+|group|inc|ltd|co|llc)\b.*"
)
_MARKUP = re.compile(f"[*`①-⑳{TAKEN}]|__")
_SOURCE_NAMES = [credit.partition(" (")[0] for credit in CREDITS.values()]
_ANY_SOURCE = "|".join(re.escape(name) for name in _SOURCE_NAMES)
_NO_CLAIM = re.compile(
    r"(?i)https?://\S+|\x1b[][][\d;]*|ISBN[- ]?1[03](?!\d)|1[03] ?(?:桁|-digit| digits)"
    r"|(?<=NDC)(?:10|9|8)(?=[ :は])|^\W*\d{1,2}[.)] (?=\S)"
    rf"|{_ANY_SOURCE}"
    r"|National Diet Library|国立国会図書館|Nippon Decimal Classification|日本十進分類法",
    re.MULTILINE,
)

# The records that have a value, each with the field that has it: ((dune, "author"),).
Holders = tuple[tuple[Book, str], ...]


@dataclass(frozen=True, eq=False)
class Claim:
    """A name or a value that an answer states, with its place in the text."""

    text: str
    start: int
    end: int
    # The field that its own shape shows, as 円 shows a price, or None if it shows none.
    # "lookalike" is for a name that resembles a record's, and is not the same.
    kind: str | None
    holders: Holders = ()  # the books and fields that have this value
    value: Value | None = None  # A name has none.

    @property
    def books(self) -> list[Book]:
        """The books that have this value."""
        return [book for book, _ in self.holders]


class AnswerText:
    """An answer being read. `rest` is `plain` with each claim found so far blanked out."""

    def __init__(self, text: str) -> None:
        self.plain = with_western_numbers(_MARKUP.sub("", text))
        self.rest = self.plain
        for match in _NO_CLAIM.finditer(self.plain):
            self.blank_out(match.start(), match.end(), mark=" ")

    def blank_out(self, start: int, end: int, mark: str = TAKEN) -> None:
        blank = mark * (end - start)
        self.rest = self.rest[:start] + blank + self.rest[end:]

    def take(
        self,
        start: int,
        end: int,
        kind: str | None,
        holders: Holders = (),
        value: Value | None = None,
    ) -> Claim:
        """Return this place as a claim, and blank it out so that it is not found again."""
        self.blank_out(start, end)
        return Claim(self.plain[start:end], start, end, kind, holders, value)


def known_values(text: AnswerText, books: Sequence[Book]) -> list[Claim]:
    """Take the ISBNs, and the titles and names that a record has, out of the text."""
    claims = _take_isbns(text, books)
    holders_of = _holders_by_value(books)
    folded_text = fold(text.rest)
    present = [letters for letters in holders_of if letters in folded_text]
    # The longest first, so that Dune Messiah is not taken for Dune.
    for letters in sorted(present, key=len, reverse=True):
        holders = tuple(holders_of[letters])
        first_book, _ = holders[0]
        is_title = any(field == "title" for _, field in holders)
        kind = "title" if is_title else None
        for match in re.finditer(_spelling(letters), text.rest, re.IGNORECASE):
            # The word "it" is not the novel It, unless the record too has it in lower case.
            if _is_lower_case_word(match[0]) and not first_book.title.islower():
                continue
            claims.append(text.take(match.start(), match.end(), kind, holders))
    return claims


def _take_isbns(text: AnswerText, books: Sequence[Book]) -> list[Claim]:
    claims = []
    for isbn, start, end in isbns.sightings(text.rest):
        holders = tuple((book, "isbn") for book in books if book.isbn == isbn)
        claims.append(text.take(start, end, "isbn", holders))
    return claims


def _holders_by_value(books: Sequence[Book]) -> dict[str, list[tuple[Book, str]]]:
    """Return the books and fields that have each title or name, by its folded letters."""
    holders: dict[str, list[tuple[Book, str]]] = {}
    for book in books:
        for field, value in _values(book):
            if letters := fold(with_western_numbers(value or "")):
                holders.setdefault(letters, []).append((book, field))
    return holders


def _is_lower_case_word(text: str) -> bool:
    return text.isascii() and text.islower() and " " not in text


def _spelling(letters: str) -> str:
    """Return a regex for these letters as whole words, with any spaces or punctuation between."""
    before = _same_script(letters[0])
    after = _same_script(letters[-1])
    gap = rf"[^\w\n{TAKEN}]{{0,4}}"
    spaced = gap.join(re.escape(letter) for letter in letters)
    return f"(?<!{before}){spaced}(?!{after})"


def _same_script(letter: str) -> str:
    """Return a regex for the characters that would be of one word with this letter."""
    if letter.isascii():
        return "[A-Za-z0-9]"
    if "ァ" <= letter <= "ー":
        return "[ァ-ヺー]"
    return "(?!)"  # Matches nothing, since other scripts do not show where a word ends.


def _values(book: Book) -> Iterator[tuple[str, str | None]]:
    """Yield each way to write a title or a name of the record, with its field."""
    parts = titles.split(book.title)
    spellings = (
        book.full_title,
        book.title,
        book.main_title,
        parts.main,
        *parts.others,
        nickname(book),
        book.title_reading,
        parts.main.removeprefix("The "),
    )
    for title in spellings:
        yield "title", title
    yield "publisher", book.publisher
    yield "publisher", _COMPANY.sub("", book.publisher or "")
    # "From Shincho Bunko" names the imprint, which the record has as its series.
    yield "publisher", book.series
    yield "series", book.series
    for role, name in people(book):
        yield role, name
        first, _, last = name.rpartition(" ")
        yield role, f"{last} {first}"
    for person in book.people:
        yield person.role, person.reading


def people(book: Book) -> Iterator[tuple[str, str]]:
    """Yield the role and the name of everyone whom the record credits."""
    for index, name in enumerate(book.authors):
        yield "author", name
        # A record with no roles lists its translator as an author.
        follows_a_western_name = index > 0 and book.authors[0].isascii()
        if follows_a_western_name and not name.isascii() and not book.non_authors:
            yield "translator", name
    for person in book.non_authors:
        yield person.role, person.name
