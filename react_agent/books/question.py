"""Which records a question names, by its own words. The wording of an answer has no say."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from react_agent.books import isbn as isbns
from react_agent.books import query, titles
from react_agent.books.book import Book
from react_agent.books.catalogue import nickname
from react_agent.books.frame import OTHER_TITLE, Frame, read_words
from react_agent.books.resolver import is_title_of, resolve, volume_in
from react_agent.books.titles import ARTICLE
from react_agent.support.text import QUOTED, fold, has_japanese, mentions, narrow, quotations

Match = Literal["found", "several", "ambiguous", "not_found"]

_ASKS_A_FIELD = re.compile(
    r"^[Ww]ho (?:wrote|published) (?![a-z])"
    r"|^(?![そこあ]の|それ|これ).+(?<!本|説)の(?:著者|作者|出版社)"
)
_HAS_A_TITLE = re.compile("X|NO[ph]")  # Otherwise a question that names someone asks for a list.
_CALLS_IT = r"(?:称|略して|alias|aka|known as|called|#)は?\W{0,3}"


class Search(NamedTuple):
    """Words that were searched for, and the line of each hit."""

    words: str
    hits: Sequence[str] = ()


class Subject(NamedTuple):
    """What a question is about."""

    match: Match
    books: list[Book]  # These are the ones that it names or, if it is ambiguous, the candidates.
    possible: list[Book]  # An answer may speak of these.


class _Place(NamedTuple):
    """A place in a question where the title or the nickname of some records stands."""

    start: int
    end: int
    books: list[Book]


def subject_of(question: str, books: Sequence[Book], searches: Sequence[Search] = ()) -> Subject:
    """Say which of the records that were read the question names."""
    text, books = isbns.without_isbns(narrow(question)), list({b.isbn: b for b in books}.values())
    searched = (" ".join(query.work_keywords(search.words)) for search in searches)
    phrases = quotations(text)
    phrases += [words for words in searched if mentions(text, words)]
    places = _places(text, books, [*phrases, *query.keywords(text)], searches)
    by_isbn = [[book for book in books if book.isbn == isbn] for isbn in isbns.find(question)]
    named, possible = list(by_isbn), [book for found in by_isbn for book in found]
    for place in (place for place in places if not set(place.books) & set(possible)):
        frames = _frames(text, place, places)
        # The Invisible Man is not Invisible Man.
        article = re.sub(r"(?is)^.*?(\bthe )?$", r"\1", text[: place.start])
        words = text[place.start : place.end]
        named += _sure_books(article + words, frames)
        # "Foundation and Empire" may be one title, unless Foundation was sought by itself.
        is_sought = fold(words) in map(fold, phrases)
        possible += [b for b, frame in frames.items() if is_sought or not frame.has_unread_fellow]
        possible += place.books * bool(re.fullmatch("[A-Z][a-z]+ ", text[: place.start]))  # A verb?
    sure = list(dict.fromkeys(book for found in named for book in found))
    kinds = {book: "".join(kind for kind, _ in read_words(text, [book])) for book in books}
    by_name = [book for book in books if "N" in kinds[book]]
    if by_name and not named and not any(_HAS_A_TITLE.search(kinds[book]) for book in by_name):
        return Subject("several", by_name, by_name)
    if not (named or phrases or _ASKS_A_FIELD.search(text)):
        possible = books  # It may describe a plot.
    elif not QUOTED.search(text):
        possible += by_name
    if phrases and not named:  # It may give the title in translation.
        possible += [b for b in books if has_japanese(b.title) != has_japanese(phrases[0])]
    possible = list(dict.fromkeys([*sure, *possible]))
    if sure and all(named):
        return Subject("found" if len(sure) == 1 else "several", sure, possible)
    candidates = list(dict.fromkeys([*possible, *(b for place in places for b in place.books)]))
    return Subject("ambiguous" if candidates else "not_found", candidates, possible)


def _frames(text: str, place: _Place, places: Sequence[_Place]) -> dict[Book, Frame]:
    """Return the frame of each record whose whole title stands at this place."""
    marked = list(text)
    for other in (other for other in places if other is not place):
        marked[other.start : other.end] = OTHER_TITLE.ljust(other.end - other.start)
    title = text[place.start : place.end]

    def frame(book: Book, start: int = 0, end: int | None = None) -> Frame:
        before, after = marked[start : place.start], marked[place.end : end]
        return Frame.around("".join(before), title, "".join(after), book)

    frames = {book: frame(book) for book in place.books}
    for start, end in (found.span() for found in QUOTED.finditer(text)):
        if start < place.start < end:  # Then the quotation is the title, with any volume.
            inner = {book: frame(book, start, end) for book in frames}
            whole = (b for b, f in inner.items() if not (f.before + f.after).strip("V."))
            return {book: frames[book] for book in whole if frames[book].ends_here}
    return {book: each for book, each in frames.items() if each.is_whole_title}


def _sure_books(title: str, frames: dict[Book, Frame]) -> list[list[Book]]:
    """Return, for each volume that is asked for, its record if the resolver is sure of it."""
    bare, has_article = ARTICLE.subn("", title)
    namesakes = {book for book in frames if mentions(book.title, bare)}
    others = {book for book in namesakes if has_article != bool(ARTICLE.match(book.title))}
    frames = {b: each for b, each in frames.items() if not (b in others or each.names_another)}
    frame = max(frames.values(), key=lambda frame: frame.names_matched, default=None)
    names_a_set = frame and query.SEVERAL_VOLUMES.search(" ".join(frame.printings))
    if not frame or frame.has_unread_fellow or names_a_set:
        return [[]]
    books = [book for book in frames if frames[book].names_matched == frame.names_matched]
    if not any(mentions(book.title, title) for book in books):  # It is a nickname.
        title = titles.split(books[0].title).main
    resolutions = (resolve(f"{title} {printing}", books) for printing in frame.printings or [""])
    return [resolution.best if resolution.certain else [] for resolution in resolutions]


def _places(
    text: str, books: Sequence[Book], phrases: Sequence[str], searches: Sequence[Search]
) -> list[_Place]:
    """Find where the books' titles and nicknames stand. A title inside a longer one is none."""
    found: dict[tuple[int, int], list[Book]] = {}
    for book in books:
        parts = titles.split(book.title)
        # The frame reads a volume, so that volume 1 is not found in volume 15.
        whole = (book.title, book.main_title)
        names = [name for name in whole if not (volume_in(book) and name[-1] in "0123456789上中下")]
        names += [parts.main, ARTICLE.sub("", parts.main)]
        names += [parts.parallel or "", nickname(book)]
        names += [words for words in phrases if _is_nickname(words, book, searches)]
        for span in {span for name in names for span in _spans(text, name)}:
            found.setdefault(span, []).append(book)
    return [
        _Place(start, end, found[start, end])
        for start, end in sorted(found)
        if not any(a <= start and end <= b for a, b in found.keys() - {(start, end)})
    ]


def _spans(text: str, name: str) -> Iterator[tuple[int, int]]:
    letters = r"[\W_]{0,3}".join(map(re.escape, fold(name)))
    pattern = f"(?i)(?<![a-z]){letters}(?![a-z])" if name.isascii() else f"(?i){letters}"
    return (found.span() for found in re.finditer(pattern if letters else "(?!)", text))


def _is_nickname(words: str, book: Book, searches: Sequence[Search]) -> bool:
    """Tell whether the words shorten the title, or a page about the book calls it so."""
    main = titles.split(book.title).main
    is_short = 2 <= len(fold(words)) <= (len(fold(main)) + 1) / 2
    # A page may also advertise other books, so a mere mention is not enough.
    calls_it = re.compile(rf"(?i)(?:{_CALLS_IT}|{re.escape(narrow(main))}\W?\(){re.escape(words)}")
    hits = (narrow(hit) for search in searches for hit in search.hits if mentions(hit, main))
    return (is_short and is_title_of(words, book)) or any(map(calls_it.search, hits))
