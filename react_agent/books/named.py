"""Finding the titles that stand in a sentence."""

import re
from collections.abc import Iterable

from react_agent.books import titles
from react_agent.books.book import Book
from react_agent.books.query import FIELDS_JA, PRINTING
from react_agent.support.text import KANJI, narrow, quotations

# A title that runs on into other words is a part of another title: 雪国の春, Dune Messiah.
_RUNS_ON = re.compile(
    rf"[{KANJI}ァ-ヺーA-Za-z]|の(?!{FIELDS_JA}|ISBN|ページ|方|ほう)| of | (?!I\b|ISBN)[A-Z]"
)
_RUNS_IN = re.compile(rf"(?:[{KANJI}ァ-ヺーA-Za-zの]|\bof |\w [A-Z]\w* )\Z")
_AFTER_TITLES = re.compile(r"って|という|について|\?")
_BETWEEN_TITLES = re.compile(r"[とは、,]| (?:and|or|vs\.?|&) ")
_LONGEST_LIST = 5


def titles_in(sentence: str, books: Iterable[Book]) -> list[str]:
    """Return the books' titles that stand whole in the sentence, in their order there."""
    text, spans = narrow(sentence), set()
    for title in {narrow(titles.split(book.title).main) for book in books}:
        spans |= {found.span() for found in re.finditer(f"(?i){re.escape(title)}", text)}
    return [
        text[start:end]
        for start, end in sorted(spans)
        if not any(a <= start and end <= b for a, b in spans - {(start, end)})
        and not _RUNS_IN.search(text[:start])
        and (PRINTING.match(text[end:].lstrip(" の")) or not _RUNS_ON.match(text, end))
    ]


def whole_title(words: str, sentence: str, books: Iterable[Book] = ()) -> str:
    """Lengthen words from a sentence to the title that they are a part of, with its volume."""
    words, text = narrow(words).strip("『』「」"), narrow(sentence)
    longer = [*quotations(text), *titles_in(text, books)]
    # A sentence may name both 雪国 and 雪国の春.
    if words.casefold() not in map(str.casefold, longer):
        words = next((title for title in longer if words.casefold() in title.casefold()), words)
    after = text.partition(words)[2].lstrip('』」"”, の')
    printing = PRINTING.match(after)
    return f"{words} {printing[0]}" if printing else words


def possible_titles(phrase: str) -> list[str]:
    """Split a phrase at the words that may stand between titles."""
    if quoted := quotations(phrase):
        return quoted[:_LONGEST_LIST]
    subject = _AFTER_TITLES.split(narrow(phrase))[0]
    parts = (part.strip() for part in (subject, *_BETWEEN_TITLES.split(subject)))
    return [part for part in parts if len(part) > 1][:_LONGEST_LIST]
