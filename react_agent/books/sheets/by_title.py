"""Finding the book of a row that has no ISBN."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from react_agent.books import finder
from react_agent.books.book import Book
from react_agent.books.lookup import BookSources
from react_agent.books.query import SEVERAL_VOLUMES
from react_agent.books.resolver import Fit, Match, is_title_of, resolve, volume_in
from react_agent.books.sheets.row import BookRow
from react_agent.support.text import narrow

_LISTED_CANDIDATES = 5
_COMPARED_EDITIONS = 20


class Verdict(NamedTuple):
    status: str
    message: str = ""
    isbn: str = ""


def find_book(book_sources: BookSources, row: BookRow) -> Verdict:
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
