"""Which book some words mean. Search, `find` and `fill` all ask here.

A query is not parsed, as nothing in it says whether 451 is a volume or "by" a part of the title.
Instead each candidate tries to account for it: with its title, and then with its other fields.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from react_agent.books import titles
from react_agent.books.book import Book
from react_agent.books.catalogue import nickname
from react_agent.books.people import is_credited
from react_agent.books.query import ONLY_STOP_WORDS, keywords
from react_agent.books.titles import EDITION, VOLUME, key
from react_agent.support.text import narrow

_DERIVATIVE = re.compile(
    r"(?i)graphic (novel|history|adapt)|retell|retold|adapt(ed|ation)|abridged|study guide|summary"
    r"|companion|workbook|colou?ring|sparknotes|cliffs ?notes|\bmanga\b|\bcomic|readers?\b.*level"
    r"|まんが|マンガ|漫画|コミック版|ノベライズ|ガイド|ファンブック|あらすじ|を読む|論集"
)
_GENERIC_SUBTITLE = re.compile("a(?:novel|memoir)|stories|poems|長編小説")
_TYPO_SIMILARITY = 85
_LONGEST_NICKNAME = 8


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
        return [match.book for match in self.matches if match[1:] == self.matches[0][1:]]


def resolve(words: str, candidates: Iterable[Book], author: str | None = None) -> Resolution:
    books = list({book.isbn: book for book in reversed(list(candidates))}.values())[::-1]
    matches = _matches(words, books, author)

    def first_author(book: Book) -> str:
        return key(book.authors[0]) if book.authors else book.isbn

    printings = Counter((match.fit, first_author(match.book)) for match in matches)

    def order(match: Match) -> tuple[object, ...]:
        book, parts = match.book, titles.split(match.book.title)
        volume = volume_in(book) or ""
        edition = edition_of(book) or ""
        # Of titles in the query the longest explains most of it; of the others, the shortest.
        is_in_query = match.fit >= Fit.LIKELY or match.fit == Fit.RELATED
        return (
            -match.fit,
            not match.is_plain,
            _is_derivative(book),
            narrow(parts.main).casefold() not in narrow(words).casefold(),
            -len(parts.main) if is_in_query else len(parts.main),
            -printings[match.fit, first_author(book)],  # a retelling is seldom reprinted
            bool(parts.others),
            int(volume) if volume.isdecimal() else "上中下".find(volume),
            -int(edition) if edition.isdecimal() else bool(edition),
        )

    matches.sort(key=order)
    found = Resolution(matches, certain=False)
    is_sure = bool(matches) and matches[0][1:] == (Fit.EXACT, True) and len(found.best) == 1
    return found._replace(certain=is_sure)


def is_title_of(title: str, book: Book) -> bool:
    """Tell whether a title can be this book's, as people shorten, annotate and mistype titles."""
    if key(title) == key(book.title):
        return True
    words = key(titles.without_notes(title))
    parts = titles.split(book.title)
    main, fit = key(parts.main), _best_fit(_matches(title, [book], None))
    if fit == Fit.OTHER_PRINTING:  # A record that names no edition denies none.
        written = titles.value(VOLUME, titles.split(titles.without_notes(title)).volume)
        return written in (None, stated_volume(book) or "1") and not edition_of(book)
    if fit == Fit.LIKELY:
        # A dropped or swapped letter is a typo. A changed one may be Macro- for Microeconomics.
        is_slip = len(words) != len(main) or sorted(words) == sorted(main)
        return is_slip and len(main) > 9 and main.isascii() and OSA.distance(words, main) == 1
    if fit == Fit.PARTIAL:  # People cut a long title short, and a short one is another book's.
        is_cut = len(main.encode()) >= 45 or not narrow(title).rstrip(" )")[-2:].strip(".")
        is_start = is_cut and len(words.encode()) >= 18 and main.startswith(words)
        return is_start or words in map(key, parts.others)
    return fit == Fit.EXACT or (fit == Fit.SHORTENED and len(main) >= 2 * len(words))


def volume_in(book: Book) -> str | None:
    if titles.with_arabic_volume(book.title) != narrow(book.title) and not book.title.isascii():
        return stated_volume(book)  # It is a Roman numeral.
    return titles.value(VOLUME, book.volume or titles.volume_of(book.title))


def stated_volume(book: Book) -> str | None:
    """Return the book's volume, even where it is only a number at the end of the title."""
    return titles.value(VOLUME, book.volume or titles.split(book.title).volume)


def edition_of(book: Book) -> str | None:
    return titles.value(EDITION, book.edition or titles.split(book.title).edition)


def _matches(words: str, books: list[Book], author: str | None) -> list[Match]:
    """Match the words as written, then without notes, and then without a subtitle."""
    plain = titles.without_notes(words)
    parts = titles.split(plain)
    short = " ".join(filter(None, (parts.main, parts.volume, parts.edition)))
    attempts = [(words, books), *([(plain, books)] if plain != words else [])]
    if parts.others:
        attempts.append((short, [book for book in books if _allows_subtitle(parts.others, book)]))
    best: list[Match] = []
    for reading, candidates in attempts:
        matches = [match for book in candidates if (match := _match(reading, book, author)).fit]
        if _best_fit(matches) > _best_fit(best):
            best = matches
        if _best_fit(best) == Fit.EXACT:
            break
    return best


def _best_fit(matches: list[Match]) -> Fit:
    return max((match.fit for match in matches), default=Fit.NONE)


def _allows_subtitle(subtitles: tuple[str, ...], book: Book) -> bool:
    ours, theirs = key("".join(subtitles)), key("".join(titles.split(book.title).others))
    is_retelling = bool(_DERIVATIVE.search(" ".join(subtitles))) and not _is_derivative(book)
    has_none = not theirs or any(map(_GENERIC_SUBTITLE.fullmatch, (ours, theirs)))
    return not is_retelling and (has_none or fuzz.partial_ratio(ours, theirs) >= _TYPO_SIMILARITY)


def _match(words: str, book: Book, author: str | None) -> Match:
    query = key(titles.with_arabic_volume(words))
    readings = (_fit_to_name(query, name, book, volume) for name, volume in _names(book))
    fit, asks_volume = max(readings, default=(Fit.NONE, False))
    if fit < Fit.LIKELY and fit != Fit.OTHER_PRINTING:
        fit = max(fit, _loose_fit(words, book))
    if author and fit and not (credited := is_credited(author, book)):
        fit = min(fit, Fit.LIKELY) if credited is None else Fit.NONE
    is_derivative = _is_derivative(book) and not _DERIVATIVE.search(words)
    return Match(book, fit, not is_derivative and (asks_volume or not volume_in(book)))


def _names(book: Book) -> Iterator[tuple[str, str | None]]:
    """Yield the key of each name for the book, with the volume that this name leaves out."""
    parts, reading = titles.split(book.title), titles.split(book.title_reading or "").main
    volume = stated_volume(book)
    for name in (parts.main, titles.ARTICLE.sub("", parts.main), parts.parallel, reading):
        if name and key(name):
            yield key(name), volume
    for whole in (book.title, titles.with_arabic_volume(book.title), nickname(book)):
        if key(whole):
            yield key(whole), None if parts.volume or whole == nickname(book) else volume


def _fit_to_name(query: str, name: str, book: Book, volume: str | None) -> tuple[Fit, bool]:
    """Return how well the query fits this name, and whether it asks for the book's volume."""
    if (index := titles.phonetic(query).find(titles.phonetic(name))) < 0:
        return Fit.NONE, False
    rest = f"{query[:index]} {query[index + len(name) :]}"
    year = (book.published or "")[:4]
    for field in (*titles.split(book.title).others, book.series, book.publisher, year):
        rest = rest.replace(key(field or "") or "\0", " ")
    rest = _without_people(rest, book)
    edition = EDITION.search(rest)
    rest = EDITION.sub(" ", rest, count=1)
    asked = VOLUME.search(rest)
    rest = VOLUME.sub(" ", rest, count=1)
    if strange := [word for word in rest.split() if not ONLY_STOP_WORDS.fullmatch(word)]:
        if edition or asked or not _may_be_transliterated_name("".join(strange), book):
            return (Fit.RELATED if len(name) * 3 >= len(query) else Fit.NONE), False
        return Fit.LIKELY, False
    is_other_volume = asked and titles.value(VOLUME, asked[0]) != (volume or "1")
    is_other_edition = edition and titles.value(EDITION, edition[0]) != (edition_of(book) or "1")
    if is_other_volume or is_other_edition:
        return Fit.OTHER_PRINTING, False
    return Fit.EXACT, bool(asked) or not volume


def _loose_fit(words: str, book: Book) -> Fit:
    wanted, main = [key(word) for word in keywords(words)], titles.split(book.title).main
    left = _without_people("".join(wanted), book).replace(" ", "")
    similarity = fuzz.ratio(left, "".join(map(key, keywords(main))))
    if similarity >= _TYPO_SIMILARITY and re.findall(r"\d+", left) == re.findall(r"\d+", key(main)):
        return Fit.LIKELY
    fields = (book.title, book.volume, book.title_reading, book.series, book.publisher)
    held = " ".join(filter(None, (*fields, *_people(book))))
    latin = [key(word) for word in re.findall(r"[\w+#']+", narrow(held))]
    holds = (word in (latin if word.isascii() and len(word) < 5 else key(held)) for word in wanted)
    if wanted and all(holds):
        return Fit.PARTIAL
    letters = iter(key(main))
    is_short = not left.isascii() and 3 <= len(left) <= _LONGEST_NICKNAME
    return Fit.SHORTENED if is_short and all(letter in letters for letter in left) else Fit.NONE


def _people(book: Book) -> list[str]:
    parts = (part for who in book.people for part in (who.reading, who.family, who.given))
    return [*book.names, *filter(None, parts)]


def _without_people(rest: str, book: Book) -> str:
    """Remove the names of the book's people from what is left of a query."""
    parts = (part for name in _people(book) for part in (name, *re.split(r"[ ・=.]", name)))
    spellings = set(map(key, parts))
    # A Japanese name is often stored unparted, and its family name is the first two characters.
    spellings |= {key(name)[:2] for name in book.names if not name.isascii()}
    for *given, family in (re.split(r"[ ・.]+", name) for name in book.names):
        initials = "".join(part[:1] for part in given)
        spellings |= {key(initials + family), key(initials[:1] + family), key(family + initials)}
    for spelling in sorted(spellings, key=len, reverse=True):
        if len(spelling) > 1:
            rest = rest.replace(spelling, " ")
    return " ".join(rest.split())


def _may_be_transliterated_name(words: str, book: Book) -> bool:
    """Tell whether the words may be an author's name in a script that the record lacks."""
    if not book.authors:
        return False
    scripts = {name.isascii() for name in _people(book) if key(name)}
    is_spelt_out = re.fullmatch("[a-z]+|[ぁ-ゖー]+", key(words))
    return bool(is_spelt_out) and key(words).isascii() not in scripts


def _is_derivative(book: Book) -> bool:
    return bool(_DERIVATIVE.search(" ".join((*titles.split(book.title).others, book.series or ""))))
