"""What a row says about its book, and whether a record agrees with it."""

import re
from dataclasses import dataclass

from react_agent.books import isbn as isbns
from react_agent.books import titles
from react_agent.books.book import Book
from react_agent.books.people import is_credited
from react_agent.books.resolver import is_title_of
from react_agent.language.dates import find_dates
from react_agent.support.text import has_japanese, narrow

_COMPANY_WORDS = re.compile(
    r"(?i)株式会社|\(株\)|出版|書[店房院]|文庫|新書|社$"
    r"|\b(?:the|and|books?|press|publish\w*|publications?|group|inc|ltd|co|company|university)\b"
)
_TOTAL = re.compile(
    r"(?i)\W*(?:(?:総?合|小|総)? *計|(?:sub|grand )?totals?)(?:[\W\d冊件点円]|books)*"
)
_NOBODY = re.compile(r"(?i)\W*(?:不明|不詳|なし|unknown|anonymous|various|n/?a)?\W*")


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
        if self.title and not is_title_of(self.full_title, book):
            return "its title is another"
        if self.author and is_credited(self.author, book) is False:
            return f"it is by {', '.join(book.authors)}"
        return self.other_edition(book)


def _company_words(name: str) -> list[str]:
    words = (_COMPANY_WORDS.sub("", word) for word in re.split(r"[\s,/;&.]+", narrow(name)))
    keys = (key for key in map(titles.key, words) if len(key) > 1)
    return [key[:2] if has_japanese(key) else key for key in keys]
