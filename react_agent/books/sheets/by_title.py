"""Finding the book of a row that has a title and no ISBN."""

from typing import NamedTuple

from react_agent.books import finder
from react_agent.books.book import Book
from react_agent.books.lookup import BookSources
from react_agent.books.query import SEVERAL_VOLUMES
from react_agent.books.resolver import (
    Fit,
    Match,
    Resolution,
    best_fit,
    is_title_of,
    resolve,
    volume_in,
)
from react_agent.books.sheets.row import BookRow, listed
from react_agent.support.text import normalise_width

_COMPARED_EDITIONS = 20


class Verdict(NamedTuple):
    """The ISBN of a row's book, or why there is none."""

    status: str
    message: str = ""
    isbn: str = ""


def find_book(book_sources: BookSources, row: BookRow) -> Verdict:
    """Find the book of a row that has no ISBN, or say why no one book is certain."""
    words = row.full_title[: finder.MAX_QUERY]
    found = _search(book_sources, row, words)
    if volumes := _volumes_of_a_set(book_sources, row, words, found.resolution):
        return Verdict("ambiguous", f"It names several volumes of: {listed(volumes)}")

    matches = found.resolution.matches
    fitting = _best_editions(book_sources, row, matches)
    has_publisher = any(row.has_publisher_of(match.book) for match in fitting)
    if row.publisher and fitting and not has_publisher:
        # Open Library shows one edition of a work: the one that fits the search best.
        more = _search(book_sources, row, words, publisher=row.publisher)
        fitting = _best_editions(book_sources, row, matches + more.resolution.matches)
    return _verdict(row, words, found, fitting)


def _search(
    book_sources: BookSources, row: BookRow, words: str, *, publisher: str = ""
) -> finder.Findings:
    author = row.author or None
    return finder.search(book_sources, words, author, remember=True, publisher=publisher)


def _volumes_of_a_set(
    book_sources: BookSources, row: BookRow, words: str, resolution: Resolution
) -> list[Book]:
    """Return a work's books if the words name several of its volumes, as 全3巻 does."""
    work, mentions = SEVERAL_VOLUMES.subn("", normalise_width(words))
    if not mentions:
        return []
    if resolution.certain and is_title_of(words, resolution.matches[0].book):
        return []  # The set has a record of its own.
    found = _search(book_sources, row, work)
    return _books_with(Fit.EXACT, found.resolution)


def _best_editions(book_sources: BookSources, row: BookRow, matches: list[Match]) -> list[Match]:
    """Keep the matches that fit the words best, and of those the row's publisher and year."""
    fit = best_fit(matches)
    if fit < Fit.PARTIAL:
        return []
    by_isbn = {match.book.isbn: match for match in matches if match.fit == fit}
    best = list(by_isbn.values())
    if row.publisher or row.year:
        compared = [match.book for match in best[:_COMPARED_EDITIONS]]
        for index, book in enumerate(finder.with_full_records(book_sources, compared)):
            best[index] = best[index]._replace(book=book)

    def distance(match: Match) -> tuple[object, ...]:
        years = row.years_from(match.book)
        years_up_to_two = 2 if years is None else min(years, 2)
        return (
            bool(row.other_edition(match.book)),
            not row.has_publisher_of(match.book),
            years_up_to_two,
            not match.is_plain,
        )

    nearest = min(distance(match) for match in best)
    return [match for match in best if distance(match) == nearest]


def _verdict(row: BookRow, words: str, found: finder.Findings, fitting: list[Match]) -> Verdict:
    """Pick the one edition that is certain, or say why there is none."""
    agreeing = [match for match in fitting if not row.other_edition(match.book)]
    # A service that failed may have a namesake, which only an author rules out.
    may_have_namesake = bool(found.failures) and not row.author
    if len(agreeing) == 1 and _is_certain(agreeing[0], row) and not may_have_namesake:
        return Verdict("found", isbn=agreeing[0].book.isbn)
    if found.failures:
        return Verdict("unavailable", " ".join(found.failures))

    author = row.author or None
    same_title = [book for book in found.without_isbn if _fits_exactly(words, book, author)]
    without_isbn = [book for book in same_title if not row.other_edition(book)]
    if without_isbn and best_fit(agreeing) != Fit.EXACT:
        books = listed(without_isbn)
        return Verdict("not_found", f"The book has no ISBN. NDL Search lists: {books}")
    if agreeing:
        books = listed([match.book for match in agreeing])
        return Verdict("ambiguous", f"It may be: {books}")
    if fitting:
        books = listed([match.book for match in fitting])
        return Verdict("mismatch", f"The publisher or year fits no edition of these: {books}")
    return Verdict("not_found", _why_nothing_fits(words, found, has_author=bool(author)))


def _is_certain(match: Match, row: BookRow) -> bool:
    """Tell whether it is surely the book. An author or a publisher rules out a namesake."""
    has_publisher = bool(row.has_publisher_of(match.book))
    if match.fit != Fit.EXACT:
        if not (has_publisher and match.is_plain):
            return False
        # The author may only be in another script.
        return _fits_exactly(row.full_title, match.book, author=None)
    if match.is_plain:
        return True
    is_one_of_several = volume_in(match.book) and not row.volume
    if is_one_of_several:
        return False
    return bool(row.author) or has_publisher


def _fits_exactly(words: str, book: Book, author: str | None) -> bool:
    resolution = resolve(words, [book], author)
    return best_fit(resolution.matches) == Fit.EXACT


def _why_nothing_fits(words: str, found: finder.Findings, *, has_author: bool) -> str:
    if printings := _books_with(Fit.OTHER_PRINTING, found.resolution):
        return f"Only another volume or edition was found: {listed(printings)}"
    if has_author:
        by_any_author = resolve(words, found.candidates)
        if namesakes := _books_with(Fit.EXACT, by_any_author):
            return f"The title was found, but the author does not fit: {listed(namesakes)}"
    return "No book fits this title."


def _books_with(fit: Fit, resolution: Resolution) -> list[Book]:
    return [match.book for match in resolution.matches if match.fit == fit]
