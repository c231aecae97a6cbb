"""From a query to the records that it means, for a model too small to pick among search hits."""

import re
from collections.abc import Iterable

from react_agent.books import isbn as isbns
from react_agent.books import titles
from react_agent.books.book import Book
from react_agent.books.finder import with_full_records
from react_agent.books.people import is_credited
from react_agent.books.query import FIELDS_JA, PRINTING
from react_agent.books.resolver import Fit, resolve
from react_agent.search.backends import MAX_HITS, Hit
from react_agent.search.ranking import ranked
from react_agent.support.errors import Unavailable
from react_agent.support.text import KANJI, mentions, narrow, quotations
from react_agent.toolsets.environment import ToolEnvironment

_MAX_CANDIDATES = 20
_MAX_RECORDS = 3  # For one title.
_MAX_BY_AUTHOR = 5
_PARTICLES = "とはのをがも、, "  # A quotation from a question may run on into one of these.

# A title that runs on into other words is a part of another title: 雪国の春, Dune Messiah.
_RUNS_ON = re.compile(
    rf"[{KANJI}ァ-ヺーA-Za-z]|の(?!{FIELDS_JA}|ISBN|ページ|方|ほう)| of | (?!I\b|ISBN)[A-Z]"
)
_RUNS_IN = re.compile(rf"(?:[{KANJI}ァ-ヺーA-Za-zの]|\bof |\w [A-Z]\w* )\Z")
_AFTER_TITLES = re.compile(r"って|という|について|\?")
_BETWEEN_TITLES = re.compile(r"[とは、,]| (?:and|or|vs\.?|&) ")
_LONGEST_LIST = 5


class BookSearch:
    """One search, which gathers its candidates from as many queries as it needs."""

    def __init__(self, environment: ToolEnvironment) -> None:
        self._search, self._sources = environment.search, environment.book_sources
        self._hits: dict[str, list[Hit]] = {}
        self._candidates: list[Book] = []
        self._failures: list[str] = []

    def books(self, query: str, question: str | None) -> tuple[Book, ...]:
        """Return the books that fit. With the question, the query need not be exactly one title."""
        books = self._fitting(query) if question is None else self._named(query, question)
        if not books and self._failures:
            raise Unavailable(self._failures[0])
        return tuple(with_full_records(self._sources, list(dict.fromkeys(books))))

    def _named(self, query: str, question: str) -> list[Book]:
        self._gather(query := whole_title(query, question))
        if books := self._fitting(whole_title(query, question, self._candidates)):
            return books
        if books := self._fitting(query.rstrip(_PARTICLES)):
            return books
        if query in quotations(question):
            return []  # The user marked it as one title.
        for part in possible_titles(query):
            self._gather(part)
        titles = titles_in(query, self._candidates)
        whole = (whole_title(title, question, self._candidates) for title in titles)
        return [book for title in whole for book in self._fitting(title)]

    def _gather(self, query: str) -> None:
        if query in self._hits:
            return
        hits = self._hits[query] = ranked(self._search(query), query)[:MAX_HITS] if query else []
        pages = "\n".join(f"{hit.title} {hit.snippet}" for hit in hits if not hit.book)
        results = list(self._sources.lookup(isbns.find(f"{query}\n{pages}")[:_MAX_CANDIDATES]))
        self._candidates += [each.book for each in hits if each.book]
        self._candidates += [each.book for each in results if each.book]
        self._failures += [str(each.message) for each in results if each.status == "unavailable"]

    def _fitting(self, query: str) -> list[Book]:
        self._gather(query)
        if asked := isbns.find(query):
            return list({b.isbn: b for b in self._candidates if b.isbn in asked}.values())
        resolution = resolve(query, self._candidates)
        if resolution.matches and resolution.matches[0].fit > Fit.RELATED:
            by_author = [m.book for m in resolution.matches if is_credited(query, m.book)]
            is_a_name = by_author and resolution.matches[0].fit < Fit.LIKELY
            return by_author[:_MAX_BY_AUTHOR] if is_a_name else resolution.best[:_MAX_RECORDS]
        # It may be a nickname: a page is headed by the book's title, and uses the words sought.
        return [
            book
            for book in self._candidates
            for hit in self._hits[query]
            if mentions(hit.title, book.main_title)
            and mentions(hit.snippet, query)
            and not mentions(query, book.main_title)
        ][:1]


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
