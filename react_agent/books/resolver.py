"""Which book some words mean. Search, `find` and `fill` all ask here.

A query is not parsed, as nothing in it says whether 451 is a volume or "by" a part of the title.
Instead each candidate tries to account for it: with its title, and then with its other fields.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from react_agent.books import comparing, titles
from react_agent.books.book import Book
from react_agent.books.catalogue import nickname
from react_agent.books.people import is_credited
from react_agent.books.query import ONLY_STOP_WORDS, keywords
from react_agent.books.titles import EDITION, VOLUME, key
from react_agent.support.text import normalise_width


class Fit(IntEnum):
    """How well a book fits a query, from worst to best."""

    NONE = 0
    RELATED = 1  # the query holds its title, and more that it cannot account for
    OTHER_PRINTING = 2  # the work, in another volume or edition
    SHORTENED = 3  # the query could be its nickname
    PARTIAL = 4  # it holds all the query's words
    LIKELY = 5  # It fits, apart from a typo or a name in another script.
    EXACT = 6


class Match(NamedTuple):
    """A book, and how it fits the query."""

    book: Book
    fit: Fit
    is_plain: bool  # no retelling, and no volume that was not asked for


class Resolution(NamedTuple):
    """The books that fit a query, best first, and how sure the first is."""

    matches: list[Match]
    certain: bool

    @property
    def best(self) -> list[Book]:
        """The books that fit equally well, between which the words do not decide."""
        if not self.matches:
            return []
        first = self.matches[0]
        same_fit = [match for match in self.matches if match.fit == first.fit]
        return [match.book for match in same_fit if match.is_plain == first.is_plain]


def resolve(words: str, candidates: Iterable[Book], author: str | None = None) -> Resolution:
    """Rank the candidates that fit the words, and say whether the first is surely meant."""
    # Each ISBN keeps its first record, in the place of its last.
    by_isbn = {book.isbn: book for book in reversed(list(candidates))}
    books = list(reversed(by_isbn.values()))
    matches = _ranked(_matches(words, books, author), words)
    resolution = Resolution(matches, certain=False)
    if len(resolution.best) != 1:
        return resolution
    first = matches[0]
    return Resolution(matches, certain=first.fit == Fit.EXACT and first.is_plain)


def is_title_of(title: str, book: Book) -> bool:
    """Tell whether a title can be this book's, as people shorten, annotate and mistype titles."""
    if key(title) == key(book.title):
        return True
    plain = titles.without_notes(title)
    typed = key(plain)
    parts = titles.split(book.title)
    main = key(parts.main)
    fit = best_fit(_matches(title, [book], author=None))
    if fit == Fit.OTHER_PRINTING:
        typed_volume = titles.value(VOLUME, titles.split(plain).volume)
        is_same_volume = typed_volume in (None, stated_volume(book) or "1")
        return is_same_volume and not edition_of(book)  # With no edition, a record fits any.
    if fit == Fit.LIKELY:
        return comparing.is_one_typo_apart(typed, main)
    if fit == Fit.PARTIAL:
        is_subtitle = any(typed == key(other) for other in parts.others)
        return is_subtitle or comparing.is_cut_short(title, main)
    if fit == Fit.SHORTENED:
        return len(main) >= 2 * len(typed)
    return fit == Fit.EXACT


def best_fit(matches: list[Match]) -> Fit:
    return max((match.fit for match in matches), default=Fit.NONE)


def volume_in(book: Book) -> str | None:
    """Return the book's volume, but not a bare number that may be part of its title."""
    has_numeral = titles.with_arabic_volume(book.title) != normalise_width(book.title)
    if has_numeral and not book.title.isascii():  # A Roman or a kanji numeral is a volume here.
        return stated_volume(book)
    return titles.value(VOLUME, book.volume or titles.volume_of(book.title))


def stated_volume(book: Book) -> str | None:
    """Return the book's volume, even where it is only a number at the end of the title."""
    return titles.value(VOLUME, book.volume or titles.split(book.title).volume)


def edition_of(book: Book) -> str | None:
    return titles.value(EDITION, book.edition or titles.split(book.title).edition)


def _ranked(matches: list[Match], words: str) -> list[Match]:
    """Sort the matches, best first."""
    printings = Counter((match.fit, _first_author(match.book)) for match in matches)
    query = normalise_width(words).casefold()

    def rank(match: Match) -> tuple[object, ...]:
        book = match.book
        parts = titles.split(book.title)
        # Of titles in the query the longest explains most of it; of the others, the shortest.
        is_in_query = match.fit >= Fit.LIKELY or match.fit == Fit.RELATED
        by_length = -len(parts.main) if is_in_query else len(parts.main)
        return (
            -match.fit,
            not match.is_plain,
            comparing.is_derivative(book),
            normalise_width(parts.main).casefold() not in query,
            by_length,
            -printings[match.fit, _first_author(book)],  # a retelling is seldom reprinted
            bool(parts.others),
            _volume_rank(book),
            _edition_rank(book),
        )

    return sorted(matches, key=rank)


def _first_author(book: Book) -> str:
    return key(book.authors[0]) if book.authors else book.isbn


def _volume_rank(book: Book) -> int:
    """Rank an earlier volume before a later one."""
    volume = volume_in(book) or ""
    if volume.isdecimal():
        return int(volume)
    return "上中下".find(volume)


def _edition_rank(book: Book) -> int:
    """Rank the latest numbered edition first, and a named one, such as 新装版, last."""
    edition = edition_of(book) or ""
    if edition.isdecimal():
        return -int(edition)
    return 1 if edition else 0


def _matches(words: str, books: list[Book], author: str | None) -> list[Match]:
    """Match the words as written, then without notes, and then without a subtitle."""
    attempts = [(words, books)]
    plain = titles.without_notes(words)
    if plain != words:
        attempts.append((plain, books))
    parts = titles.split(plain)
    if parts.others:
        short = " ".join(part for part in (parts.main, parts.volume, parts.edition) if part)
        allowed = [book for book in books if comparing.allows_subtitle(parts.others, book)]
        attempts.append((short, allowed))

    best: list[Match] = []
    for query, candidates in attempts:
        tried = [_match(query, book, author) for book in candidates]
        matches = [match for match in tried if match.fit != Fit.NONE]
        if best_fit(matches) > best_fit(best):
            best = matches
        if best_fit(best) == Fit.EXACT:
            break
    return best


def _match(words: str, book: Book, author: str | None) -> Match:
    query = key(titles.with_arabic_volume(words))
    fits = [_fit_to_name(query, name, book, volume) for name, volume in _names(book)]
    fit, asks_volume = max(fits, default=(Fit.NONE, False))
    if fit < Fit.LIKELY and fit != Fit.OTHER_PRINTING:
        fit = max(fit, _loose_fit(words, book))
    if author and fit != Fit.NONE:
        credited = is_credited(author, book)
        if credited is None:
            fit = min(fit, Fit.LIKELY)
        elif not credited:
            fit = Fit.NONE
    if comparing.is_derivative(book) and not comparing.DERIVATIVE.search(words):
        return Match(book, fit, is_plain=False)
    return Match(book, fit, is_plain=asks_volume or not volume_in(book))


def _names(book: Book) -> Iterator[tuple[str, str | None]]:
    """Yield the key of each name for the book, with the volume that this name leaves out."""
    parts = titles.split(book.title)
    without_article = titles.ARTICLE.sub("", parts.main)
    reading = titles.split(book.title_reading or "").main
    volume = stated_volume(book)
    for name in (parts.main, without_article, parts.parallel, reading):
        if name and key(name):
            yield key(name), volume
    for whole in (book.title, titles.with_arabic_volume(book.title), nickname(book)):
        if not key(whole):
            continue
        if parts.volume or whole == nickname(book):
            yield key(whole), None
        else:
            yield key(whole), volume


def _fit_to_name(query: str, name: str, book: Book, volume: str | None) -> tuple[Fit, bool]:
    """Return how well the query fits this name, and whether it asks for the book's volume."""
    start = titles.phonetic(query).find(titles.phonetic(name))
    if start < 0:
        return Fit.NONE, False
    end = start + len(name)
    rest = comparing.without_fields(f"{query[:start]} {query[end:]}", book)
    asked_edition, rest = comparing.take(EDITION, rest)
    asked_volume, rest = comparing.take(VOLUME, rest)

    unexplained = "".join(word for word in rest.split() if not ONLY_STOP_WORDS.fullmatch(word))
    if unexplained:
        asks_printing = asked_edition or asked_volume
        if not asks_printing and comparing.may_be_transliterated_name(unexplained, book):
            return Fit.LIKELY, False
        if len(name) * 3 >= len(query):
            return Fit.RELATED, False
        return Fit.NONE, False

    if asked_volume and titles.value(VOLUME, asked_volume) != (volume or "1"):
        return Fit.OTHER_PRINTING, False
    if asked_edition and titles.value(EDITION, asked_edition) != (edition_of(book) or "1"):
        return Fit.OTHER_PRINTING, False
    return Fit.EXACT, bool(asked_volume) or not volume


def _loose_fit(words: str, book: Book) -> Fit:
    """Return how well the words fit as a mistyped title, as keywords, or as a nickname."""
    wanted = [key(word) for word in keywords(words)]
    title_part = comparing.without_people("".join(wanted), book).replace(" ", "")
    main = titles.split(book.title).main
    if comparing.is_similar(title_part, main):
        return Fit.LIKELY
    if wanted and comparing.holds_all(wanted, book):
        return Fit.PARTIAL
    if comparing.may_be_nickname(title_part, main):
        return Fit.SHORTENED
    return Fit.NONE
