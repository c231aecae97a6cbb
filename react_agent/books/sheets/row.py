"""What a row says about its book: whether a record agrees, and which book it is with no ISBN."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from react_agent.books import finder, titles
from react_agent.books import isbn as isbns
from react_agent.books.book import Book
from react_agent.books.lookup import BookSources
from react_agent.books.people import is_credited
from react_agent.books.query import SEVERAL_VOLUMES
from react_agent.books.resolver import Fit, Match, is_title_of, resolve, volume_in
from react_agent.language.dates import find_dates
from react_agent.sheets.ref import digest_of_inputs
from react_agent.support.text import has_japanese, narrow

_COMPANY_WORDS = re.compile(
    r"(?i)株式会社|\(株\)|出版|書[店房院]|文庫|新書|社$"
    r"|\b(?:the|and|books?|press|publish\w*|publications?|group|inc|ltd|co|company|university)\b"
)
_TOTAL = re.compile(
    r"(?i)\W*(?:(?:総?合|小|総)? *計|(?:sub|grand )?totals?)(?:[\W\d冊件点円]|books)*"
)
# A number too large for a volume, before the name of a series, is the book's number in that.
_NUMBER_IN_A_SERIES = re.compile(r" [1-9]\d{2,3}(?= ?\([^()]+\)$)")
_NOBODY = re.compile(r"(?i)\W*(?:不明|不詳|なし|unknown|anonymous|various|n/?a)?\W*")

ROW_FIELDS = ("title", "author", "publisher", "year", "volume", "edition", "kind")
_LISTED_CANDIDATES = 5
_COMPARED_EDITIONS = 20


@dataclass(slots=True)
class BookRow:
    """The cells of one row, as typed."""

    index: int
    isbn: str = ""
    title: str = ""
    author: str = ""
    publisher: str = ""
    year: str = ""
    volume: str = ""
    edition: str = ""
    kind: str = ""  # This is Zotero's Item Type.

    def __post_init__(self) -> None:
        self.author = "" if _NOBODY.fullmatch(self.author) else self.author

    @property
    def digest(self) -> str:
        """A digest of the cells, which stays the same when a spreadsheet saves them again."""
        is_plain = len(self.isbn) == 13 and self.isbn.isdecimal()
        isbn = self.isbn if is_plain or not self.isbn else isbns.checked(self.isbn)
        # Excel saves 2006-05 as May-06.
        numbers = re.findall(r"\d+", self.year)
        year = max(reversed(numbers), key=len)[-2:] if numbers else self.year
        others = self.title, self.author, self.publisher, self.volume, self.edition, self.kind
        return digest_of_inputs([isbn if isinstance(isbn, str) else self.isbn, year, *others])

    @property
    def has_isbn(self) -> bool:
        """Whether an ISBN was meant. A mistyped one counts, and "ISBNなし" does not."""
        return bool(re.search(r"(?:\d\D{0,2}){7}|E\+", self.isbn.split("B0")[0]))

    @property
    def full_title(self) -> str:
        """The title, with the volume and the edition of their own columns."""
        volume = titles.value(titles.VOLUME, self.volume) or ""
        edition = titles.value(titles.EDITION, self.edition) or ""
        edition = f"第{edition}版" if edition.isdecimal() else ""
        return titles.with_parts(self.title, volume, edition)

    def is_no_book(self, cells: list[str]) -> bool:
        """Tell a total or an article, which is passed over."""
        first = next(filter(None, cells))
        is_total = _TOTAL.fullmatch(narrow(self.title)) or _TOTAL.fullmatch(narrow(first))
        if is_total and not self.author and not isbns.find(self.isbn):
            return True
        return self.kind.lower() not in ("", "book")

    def has_publisher_of(self, book: Book) -> bool | None:
        """Compare the publishers. None means that one is missing, or that their scripts differ."""
        # LibraryThing adds the year and more to the publisher.
        ours = _company_words(re.sub(r" \(\d{4}\).*", "", self.publisher))
        theirs = _company_words(f"{book.publisher or ''} {book.series or ''}")
        if any(one in other or other in one for one in ours for other in theirs):
            return True
        is_comparable = has_japanese(self.publisher) == has_japanese(book.publisher or "")
        return False if ours and book.publisher and is_comparable else None

    def years_from(self, book: Book) -> int | None:
        dates = find_dates(self.year)
        return abs(dates[0].readings[0].year - book.year) if dates and book.year else None

    def other_edition(self, book: Book) -> str | None:
        """Say how the book is another edition. A reprint or an imprint is not one."""
        publisher, years = self.has_publisher_of(book), self.years_from(book)
        if publisher is False and (years != 0 or has_japanese(self.publisher)):
            return f"its publisher is {book.publisher}"
        if not publisher and years is not None and years > 1:
            return f"it was published in {book.published}"
        return None

    def disagreement(self, book: Book) -> str | None:
        """Say why the book of the row's ISBN is not the row's book, if it is not."""
        spellings = {self.full_title, _NUMBER_IN_A_SERIES.sub("", narrow(self.full_title))}
        if self.title and not any(is_title_of(title, book) for title in spellings):
            return "its title is another"
        if self.author and is_credited(self.author, book) is False:
            return f"it is by {', '.join(book.authors)}"
        return self.other_edition(book)


def _company_words(name: str) -> list[str]:
    words = (_COMPANY_WORDS.sub("", word) for word in re.split(r"[\s,/;&.]+", narrow(name)))
    keys = (key for key in map(titles.key, words) if len(key) > 1)
    return [key[:2] if has_japanese(key) else key for key in keys]


class Verdict(NamedTuple):
    status: str
    message: str = ""
    isbn: str = ""


def find_book(book_sources: BookSources, row: BookRow) -> Verdict:
    """Find the book of a row that has no ISBN, or say why no one book is certain."""
    words, author = row.full_title[: finder.MAX_QUERY], row.author or None
    search = partial(finder.search, book_sources, author=author, remember=True)
    found = search(words)
    work, names_a_set = SEVERAL_VOLUMES.subn("", narrow(words))
    matches, is_certain = found.resolution
    if names_a_set and not (is_certain and is_title_of(words, matches[0].book)):
        volumes = [m.book for m in search(work).resolution.matches if m.fit == Fit.EXACT]
        if volumes:
            return Verdict("ambiguous", f"It names several volumes of: {listed(volumes)}")
    fitting = _best_editions(book_sources, row, matches)
    if row.publisher and fitting and not any(row.has_publisher_of(match.book) for match in fitting):
        # Open Library shows one edition of a work: the one that fits the search best.
        more = search(words, publisher=row.publisher).resolution.matches
        fitting = _best_editions(book_sources, row, [*matches, *more])
    agreeing = [match for match in fitting if not row.other_edition(match.book)]
    if len(agreeing) == 1 and _is_certain(agreeing[0], row) and not (found.failures and not author):
        return Verdict("found", isbn=agreeing[0].book.isbn)
    if found.failures:
        return Verdict("unavailable", " ".join(found.failures))
    old = [b for b in found.without_isbn if _fits(words, b, author) and not row.other_edition(b)]
    if old and not any(match.fit == Fit.EXACT for match in agreeing):
        return Verdict("not_found", f"The book has no ISBN. NDL Search lists: {listed(old)}")
    books = listed([match.book for match in agreeing or fitting])
    if agreeing:
        return Verdict("ambiguous", f"It may be: {books}")
    if fitting:
        return Verdict("mismatch", f"The publisher or year fits no edition of these: {books}")
    return Verdict("not_found", _why_nothing_fits(words, found, bool(author)))


def _best_editions(book_sources: BookSources, row: BookRow, matches: list[Match]) -> list[Match]:
    """Keep the matches that fit the words best, and of those the row's publisher and year."""
    best_fit = max((match.fit for match in matches), default=Fit.NONE)
    best = list({m.book.isbn: m for m in matches if m.fit == best_fit >= Fit.PARTIAL}.values())
    if row.publisher or row.year:
        compared = [match.book for match in best[:_COMPARED_EDITIONS]]
        books = finder.with_full_records(book_sources, compared)
        best[: len(books)] = [m._replace(book=book) for m, book in zip(best, books, strict=False)]

    def distance(match: Match) -> tuple[object, ...]:
        book, years = match.book, row.years_from(match.book)
        by_publisher = bool(row.other_edition(book)), not row.has_publisher_of(book)
        return *by_publisher, 2 if years is None else min(years, 2), not match.is_plain

    nearest = min(map(distance, best), default=None)
    return [match for match in best if distance(match) == nearest]


def _is_certain(match: Match, row: BookRow) -> bool:
    """Tell whether it is surely the book. An author or a publisher rules out a namesake."""
    has_publisher = bool(row.has_publisher_of(match.book))
    if match.fit != Fit.EXACT:  # The author may only be in another script.
        return has_publisher and match.is_plain and _fits(row.full_title, match.book, None)
    is_one_of_several = volume_in(match.book) and not match.is_plain and not row.volume
    return match.is_plain or ((bool(row.author) or has_publisher) and not is_one_of_several)


def _fits(words: str, book: Book, author: str | None) -> bool:
    return any(match.fit == Fit.EXACT for match in resolve(words, [book], author).matches)


def _why_nothing_fits(words: str, found: finder.Findings, has_author: bool) -> str:
    if printings := [m.book for m in found.resolution.matches if m.fit == Fit.OTHER_PRINTING]:
        return f"Only another volume or edition was found: {listed(printings)}"
    matches = resolve(words, found.candidates).matches if has_author else []
    if namesakes := [match.book for match in matches if match.fit == Fit.EXACT]:
        return f"The title was found, but the author does not fit: {listed(namesakes)}"
    return "No book fits this title."


def listed(books: Sequence[Book]) -> str:
    def in_short(book: Book) -> str:
        facts = ", ".join(filter(None, (*book.authors[:1], book.publisher, book.published)))
        return f"{book.isbn} {book.full_title} ({facts})".strip()

    return "; ".join(map(in_short, books[:_LISTED_CANDIDATES]))
