"""What a row says about its book, and whether a record agrees."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from react_agent.books import isbn as isbns
from react_agent.books import titles
from react_agent.books.book import Book
from react_agent.books.people import is_credited
from react_agent.books.resolver import is_title_of
from react_agent.language.dates import find_dates
from react_agent.sheets.ref import digest_of_inputs
from react_agent.support.text import has_japanese, normalise_width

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
    kind: str = ""  # Zotero's Item Type.

    def __post_init__(self) -> None:
        if _NOBODY.fullmatch(self.author):
            self.author = ""

    @property
    def digest(self) -> str:
        """A digest of the cells, which stays the same when a spreadsheet saves them again."""
        return digest_of_inputs(
            [
                _stable_isbn(self.isbn),
                _stable_year(self.year),
                self.title,
                self.author,
                self.publisher,
                self.volume,
                self.edition,
                self.kind,
            ]
        )

    @property
    def has_isbn(self) -> bool:
        """Whether an ISBN was meant. A mistyped one counts, and "ISBNなし" does not."""
        before_asin = self.isbn.split("B0")[0]  # Amazon's own numbers begin with B0.
        return bool(re.search(r"(?:\d\D{0,2}){7}|E\+", before_asin))

    @property
    def full_title(self) -> str:
        """The title, with the volume and the edition of their own columns."""
        volume = titles.value(titles.VOLUME, self.volume) or ""
        edition = titles.value(titles.EDITION, self.edition) or ""
        edition = f"第{edition}版" if edition.isdecimal() else ""
        return titles.with_parts(self.title, volume, edition)

    def is_no_book(self, cells: list[str]) -> bool:
        """Tell whether the row is a total or an article, which is passed over."""
        first = next(text for text in cells if text)
        is_total = _TOTAL.fullmatch(normalise_width(self.title)) or _TOTAL.fullmatch(
            normalise_width(first)
        )
        if is_total and not self.author and not isbns.find(self.isbn):
            return True
        return self.kind.lower() not in ("", "book")

    def has_publisher_of(self, book: Book) -> bool | None:
        """Compare the publishers. None means that one is missing, or that their scripts differ."""
        # LibraryThing adds the year and more to the publisher.
        row_words = _company_words(re.sub(r" \(\d{4}\).*", "", self.publisher))
        book_words = _company_words(f"{book.publisher or ''} {book.series or ''}")
        for ours, theirs in product(row_words, book_words):
            if ours in theirs or theirs in ours:
                return True
        if not (row_words and book.publisher):
            return None
        if has_japanese(self.publisher) != has_japanese(book.publisher):
            return None
        return False

    def years_from(self, book: Book) -> int | None:
        """Return how many years lie between the row's date and the book's, if both have one."""
        dates = find_dates(self.year)
        if not (dates and book.year):
            return None
        row_year = dates[0].readings[0].year
        return abs(row_year - book.year)

    def other_edition(self, book: Book) -> str | None:
        """Say how the book is another edition. A reprint or an imprint is not one."""
        same_publisher = self.has_publisher_of(book)
        years = self.years_from(book)
        may_be_imprint = years == 0 and not has_japanese(self.publisher)
        if same_publisher is False and not may_be_imprint:
            return f"its publisher is {book.publisher}"
        if not same_publisher and years is not None and years > 1:
            return f"it was published in {book.published}"
        return None

    def disagreement(self, book: Book) -> str | None:
        """Say why the book of the row's ISBN is not the row's book, if it is not."""
        title = self.full_title
        spellings = {title, _NUMBER_IN_A_SERIES.sub("", normalise_width(title))}
        if self.title and not any(is_title_of(spelling, book) for spelling in spellings):
            return "its title is another"
        if self.author and is_credited(self.author, book) is False:
            return f"it is by {', '.join(book.authors)}"
        return self.other_edition(book)


def listed(books: Sequence[Book]) -> str:
    """List the first few books on one line, for a message."""
    return "; ".join(_in_short(book) for book in books[:_LISTED_CANDIDATES])


def _in_short(book: Book) -> str:
    first_author = book.authors[0] if book.authors else None
    facts = ", ".join(fact for fact in (first_author, book.publisher, book.published) if fact)
    return f"{book.isbn} {book.full_title} ({facts})".strip()


def _stable_isbn(text: str) -> str:
    """Return a cell's ISBN as 13 digits, or the cell as typed if it holds none."""
    is_plain = len(text) == 13 and text.isdecimal()
    if is_plain or not text:
        return text
    isbn = isbns.checked(text)
    return isbn if isinstance(isbn, str) else text


def _stable_year(text: str) -> str:
    """Return the last two digits of a date's year, since Excel saves 2006-05 as May-06."""
    numbers: list[str] = re.findall(r"\d+", text)
    if not numbers:
        return text
    last_longest = max(reversed(numbers), key=len)
    return last_longest[-2:]


def _company_words(name: str) -> list[str]:
    """Return the keys of a publisher's distinctive words. A Japanese one keeps two characters."""
    keys = []
    for word in re.split(r"[\s,/;&.]+", normalise_width(name)):
        key = titles.key(_COMPANY_WORDS.sub("", word))
        if len(key) < 2:
            continue
        if has_japanese(key):
            key = key[:2]
        keys.append(key)
    return keys
