"""The resolver's single comparisons of a query with one book's title, people and other fields."""

import re

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from react_agent.books import titles
from react_agent.books.book import Book
from react_agent.books.query import keywords
from react_agent.books.titles import key
from react_agent.support.text import normalise_width

DERIVATIVE = re.compile(
    r"(?i)graphic (novel|history|adapt)|retell|retold|adapt(ed|ation)|abridged|study guide|summary"
    r"|companion|workbook|colou?ring|sparknotes|cliffs ?notes|\bmanga\b|\bcomic|readers?\b.*level"
    r"|まんが|マンガ|漫画|コミック版|ノベライズ|ガイド|ファンブック|あらすじ|を読む|論集"
)
_GENERIC_SUBTITLE = re.compile("a(?:novel|memoir)|stories|poems|長編小説")
_TYPO_SIMILARITY = 85
_LONGEST_NICKNAME = 8


def is_derivative(book: Book) -> bool:
    """Tell whether the book's subtitle or series marks it as a retelling, a guide or the like."""
    subtitles = titles.split(book.title).others
    text = " ".join((*subtitles, book.series or ""))
    return bool(DERIVATIVE.search(text))


def allows_subtitle(subtitles: tuple[str, ...], book: Book) -> bool:
    """Tell whether a query with these subtitles can still mean this book."""
    asks_for_derivative = DERIVATIVE.search(" ".join(subtitles))
    if asks_for_derivative and not is_derivative(book):
        return False
    asked = key("".join(subtitles))
    recorded = key("".join(titles.split(book.title).others))
    if not recorded:
        return True
    if _GENERIC_SUBTITLE.fullmatch(asked) or _GENERIC_SUBTITLE.fullmatch(recorded):
        return True
    return fuzz.partial_ratio(asked, recorded) >= _TYPO_SIMILARITY


def is_one_typo_apart(typed_key: str, title_key: str) -> bool:
    """Tell whether a long title in Latin letters was typed with one slip."""
    # A dropped or swapped letter is a typo. A changed one may be Macro- for Microeconomics.
    is_slip = len(typed_key) != len(title_key) or sorted(typed_key) == sorted(title_key)
    is_long_and_latin = len(title_key) > 9 and title_key.isascii()
    return is_slip and is_long_and_latin and OSA.distance(typed_key, title_key) == 1


def is_cut_short(typed: str, title_key: str) -> bool:
    """Tell whether what was typed is the start of a title, with the rest left off."""
    # People cut a long title short, but the start of a short one is another book's title.
    is_long = len(title_key.encode()) >= 45
    ending = normalise_width(typed).rstrip(" )")[-2:]
    ends_in_dots = not ending.strip(".")
    if not (is_long or ends_in_dots):
        return False
    start = key(titles.without_notes(typed))
    return len(start.encode()) >= 18 and title_key.startswith(start)


def is_similar(query_key: str, title: str) -> bool:
    """Tell whether a query is a title apart from typos. Their numbers must be the same."""
    title_words = "".join(key(word) for word in keywords(title))
    if fuzz.ratio(query_key, title_words) < _TYPO_SIMILARITY:
        return False
    return re.findall(r"\d+", query_key) == re.findall(r"\d+", key(title))


def holds_all(word_keys: list[str], book: Book) -> bool:
    """Tell whether every word is in the book's fields. A short Latin one must be a whole word."""
    fields = (book.title, book.volume, book.title_reading, book.series, book.publisher)
    text = " ".join(field for field in (*fields, *_people(book)) if field)
    whole_words = [key(word) for word in re.findall(r"[\w+#']+", normalise_width(text))]

    def holds(word: str) -> bool:
        if word.isascii() and len(word) < 5:
            return word in whole_words
        return word in key(text)

    return all(holds(word) for word in word_keys)


def may_be_nickname(query_key: str, title: str) -> bool:
    """Tell whether a short Japanese query is made of the title's letters, in their order."""
    if query_key.isascii() or not 3 <= len(query_key) <= _LONGEST_NICKNAME:
        return False
    # `in` uses up the iterator as far as the letter, so the next one must come later.
    remaining = iter(key(title))
    return all(letter in remaining for letter in query_key)


def may_be_transliterated_name(words: str, book: Book) -> bool:
    """Tell whether the words may be an author's name in a script that the record lacks."""
    if not book.authors:
        return False
    letters = key(words)
    if not re.fullmatch("[a-z]+|[ぁ-ゖー]+", letters):
        return False
    names = [name for name in _people(book) if key(name)]
    return all(name.isascii() != letters.isascii() for name in names)


def take(pattern: re.Pattern[str], rest: str) -> tuple[str, str]:
    """Return the pattern's first match in a query, or an empty text, and the query without it."""
    match = pattern.search(rest)
    if not match:
        return "", rest
    return match[0], pattern.sub(" ", rest, count=1)


def without_fields(rest: str, book: Book) -> str:
    """Remove the book's subtitles, series, publisher, year and people from a query's key."""
    subtitles = titles.split(book.title).others
    year = (book.published or "")[:4]
    for field in (*subtitles, book.series, book.publisher, year):
        if field_key := key(field or ""):
            rest = rest.replace(field_key, " ")
    return without_people(rest, book)


def without_people(rest: str, book: Book) -> str:
    """Remove the names of the book's people from what is left of a query."""
    for spelling in sorted(_name_spellings(book), key=len, reverse=True):
        if len(spelling) > 1:
            rest = rest.replace(spelling, " ")
    return " ".join(rest.split())


def _name_spellings(book: Book) -> set[str]:
    """Return the key of each way in which a query may name one of the book's people."""
    spellings = set()
    for name in _people(book):
        spellings.add(key(name))
        spellings.update(key(part) for part in re.split(r"[ ・=.]", name))
    # A Japanese name is often stored unsplit, and its family name is the first two characters.
    spellings |= {key(name)[:2] for name in book.names if not name.isascii()}
    for name in book.names:
        *given, family = re.split(r"[ ・.]+", name)
        initials = "".join(part[:1] for part in given)
        with_initials = (initials + family, initials[:1] + family, family + initials)
        spellings |= {key(spelling) for spelling in with_initials}
    return spellings


def _people(book: Book) -> list[str]:
    """Return the names of the book's people, with their readings and their parts."""
    names = list(book.names)
    for person in book.people:
        parts = (person.reading, person.family, person.given)
        names += [part for part in parts if part]
    return names
