"""Whether an answer rests on records and tools' results. Web snippets ground nothing."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from react_agent.books import isbn as isbns
from react_agent.books.book import Book
from react_agent.grounding import claims
from react_agent.run import Step
from react_agent.support.dates import Date, find_dates
from react_agent.support.text import KANJI, fold, mentions, narrow, quotations

_WORDLIKE = re.compile(rf"[A-Z][\w-]{{2,}}|[{KANJI}]{{2,}}|[ァ-ヺー]{{3,}}")
_CLAUSE_END = re.compile(r"[\n,;:、。]|\. ")
_RECORDLESS = ("search", "book")  # the first is hearsay; the second speaks through its records


class Verdict(NamedTuple):
    grounded: bool
    unsupported: list[str]


def check(
    answer: str | None, question: str, books: Sequence[Book], steps: Sequence[Step]
) -> Verdict:
    if not answer:
        return Verdict(False, [])
    results = [
        step.observation or ""
        for step in steps
        if step.outcome == "ok" and step.tool_key not in _RECORDLESS
    ]
    facts = [value for book in books for value in _book_values(book)]
    held = _Text("\n".join([question, *facts, *results]))
    said, asked = _Text(answer), _Text(question)
    unsupported = list(dict.fromkeys(said.claims_beyond(held)))
    values = [*facts, *(value for result in results for value in _result_values(result))]
    quotes = any(said.holds(value) and not asked.holds(value) for value in dict.fromkeys(values))
    return Verdict(quotes and not unsupported, unsupported)


def quoted_books(answer: str, books: Sequence[Book]) -> list[Book]:
    said = _Text(answer)
    return [book for book in books if any(map(said.holds, _book_values(book)))]


class _Text:
    def __init__(self, text: str) -> None:
        self.text = text
        self.isbns = isbns.find(text)
        prose = isbns.without_isbns(text)
        self.numbers = claims.numbers(prose)
        self.dates = find_dates(claims.without_amounts(prose))

    def holds(self, value: str) -> bool:
        if value in self.isbns:
            return True
        if re.fullmatch(r"\d{4}(-\d\d){1,2}", value):
            date = Date(*map(int, value.split("-")))
            return any(mine.follows_from(date) for said in self.dates for mine in said.readings)
        if re.fullmatch(claims.NUMBER, value):
            return claims.numbers(value) <= self.numbers or any(
                value == str(said.readings[0].year) for said in self.dates
            )
        return self._names(value)

    def claims_beyond(self, held: "_Text") -> Iterator[str]:
        known_digits = fold(held.text)
        for isbn, start, end in isbns.sightings(self.text):
            if isbn not in held.isbns and fold(self.text[start:end]) not in known_digits:
                yield self.text[start:end]
        known_dates = [date for mention in held.dates for date in mention.readings]
        for text, readings, _ in self.dates:
            is_known = any(date.follows_from(known) for date in readings for known in known_dates)
            if not is_known and not (text.isdigit() and claims.numbers(text) <= held.numbers):
                yield text
        yield from (
            price for price in claims.prices(self.text) if claims.numbers(price) - held.numbers
        )
        yield from (title for title in _titles(self.text) if not held._quotes(title))
        yield from (name for name in claims.names(self.text) if not held._names(name))

    def _quotes(self, title: str) -> bool:
        parts = [part for part in re.split(r"…|\.\.\.", title) if fold(part)]
        return all(self._names(part) or self.holds(part) or isbns.find(part) for part in parts)

    def _names(self, name: str) -> bool:
        """In either order, and with or without initials."""
        if mentions(self.text, name):
            return True
        words = [
            word
            for word in re.split(r"[\s・,.]+", narrow(name))
            if len(word) > 1 or (not word.isascii() and word)
        ]
        lines = self.text.split("\n")
        return 1 < len(words) <= 4 and any(
            all(mentions(line, word) for word in words) for line in lines
        )


def _titles(answer: str) -> list[str]:
    # In an answer given as JSON, the keys are quoted too.
    return quotations(re.sub(r'"\w{1,30}"\s?:', " ", answer))


def _book_values(book: Book) -> list[str]:
    amount = book.price and book.price.amount
    values = (book.isbn, book.title, book.main_title, *book.names, book.publisher, book.published)
    return [str(value) for value in (*values, amount, book.pages, book.series) if value]


def _result_values(result: str) -> Iterator[str]:
    try:
        texts = list(_leaves(json.loads(result)))
    except (ValueError, RecursionError):
        texts = [result]
    for text in texts:
        yield from (clause.strip() for clause in _CLAUSE_END.split(text) if len(fold(clause)) > 1)
        yield from re.findall(claims.NUMBER, narrow(text))
        yield from _WORDLIKE.findall(text)


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key != "id"]
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    elif value is not None:
        yield str(value)
