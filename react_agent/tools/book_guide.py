"""Guidance for the book tool: it takes an ISBN that the run has seen, and supports an answer
only with a record of the book that was asked about."""

import re
from enum import IntEnum

from react_agent.books import isbn as isbns
from react_agent.books.book import Book
from react_agent.search.ranking import keywords, nickname
from react_agent.support.text import fold, mentions, to_json
from react_agent.tools.search_guide import AFTER_TITLE, Lead, leads, subject
from react_agent.tools.tool import Evidence

_MAX_LOOKUPS = 3
_MAX_BLIND_LOOKUPS = 2  # of ISBNs whose pages do not name the book at all
_VOLUME = re.compile(r"\s*[(（]?(?:[上中下]巻?|第?\d{1,3}[巻版]?|巻\d+)[)）]?$")


class Fit(IntEnum):
    NONE = 0
    NICKNAME = 1
    PARTIAL = 2
    EXACT = 3


def inputs(evidence: Evidence) -> list[str]:
    return [to_json({"isbn": isbn}) for isbn in _worth_trying(evidence)]


def fields(evidence: Evidence) -> list[str]:
    """Nobody asks for what they gave, and a small model that is offered it takes it."""
    by_isbn = any(isbns.sightings(evidence.question))
    facts = ["author", "publisher", "date", "price", "pages", "details"]
    return [*facts, "title"] if by_isbn else [*facts, "full_title", "isbn"]


def values(evidence: Evidence) -> dict[str, str | None]:
    records = [] if _worth_trying(evidence) else list(map(_values, _wanted_books(evidence)))
    return {
        field: " / ".join(value for record in records if (value := record[field])) or None
        for field in (fields(evidence) if records else ())
    }


def _worth_trying(evidence: Evidence) -> list[str]:
    tried = " ".join(step.input or "" for step in evidence.steps if step.tool_key == "book")
    question = evidence.question
    if asked := [isbn or question[start:end] for isbn, start, end in isbns.sightings(question)]:
        return [isbn for isbn in asked if isbn not in tried]
    if not evidence.steps:
        return [book.isbn for book in evidence.earlier_books]
    best = max((_fit(book, evidence) for book in evidence.books), default=Fit.NONE)
    untried = [lead for lead in _leads(evidence) if lead.isbn not in tried]
    named = [lead for lead in untried if lead.strength >= 1]
    lookups = sum(step.tool_key == "book" for step in evidence.steps)
    if best == Fit.EXACT or lookups >= _MAX_LOOKUPS:
        return []
    if not named and (best or lookups >= _MAX_BLIND_LOOKUPS):
        return []
    return [lead.isbn for lead in untried if lead.strength == untried[0].strength]


def _wanted_books(evidence: Evidence) -> list[Book]:
    if asked := isbns.find(evidence.question):
        return [book for book in evidence.books if book.isbn in asked]
    best = max(evidence.books, key=lambda book: _fit(book, evidence), default=None)
    return [best] if best and _fit(best, evidence) else []


def _query(evidence: Evidence) -> str:
    return next((step.input or "" for step in evidence.steps if step.tool_key == "search"), "")


def _shown(evidence: Evidence) -> str:
    """What other tools said. The book tool's own hints hold example ISBNs."""
    others = (step for step in evidence.steps if step.outcome == "ok" and step.tool_key != "book")
    return "\n".join(step.observation or "" for step in others)


def _leads(evidence: Evidence) -> list[Lead]:
    return leads(_query(evidence) or evidence.question, _shown(evidence))


def _fit(book: Book, evidence: Evidence) -> Fit:
    if not (query := _query(evidence)):
        return Fit.EXACT  # the ISBN came from the conversation or a user's own tool
    sought = subject(query)
    name = _name(sought)
    for person in book.names:
        name = name.replace(f"{fold(person)}の", "").replace(fold(person), "") or name
    titles = [book.title, book.main_title, _VOLUME.sub("", book.main_title), nickname(book)]
    if name in map(_name, filter(None, titles)):
        return Fit.EXACT
    # The search may have taken too little of the question, or a few words too many.
    title = _name(titles[2])
    if mentions(evidence.question, titles[2]) and len(title) >= 0.6 * len(name):
        return Fit.EXACT if name in title else Fit.PARTIAL
    if mentions(book.title, sought):
        return Fit.PARTIAL
    # A page that names both may merely be a list; a nickname is made of the title's own letters.
    for line in _shown(evidence).split("\n"):
        if book.isbn in isbns.find(line) and mentions(line, sought):
            headline = line.partition(AFTER_TITLE)[0]
            if _abbreviates(name, fold(book.title)) or _heads(book, headline, sought):
                return Fit.NICKNAME
    return Fit.NONE


def _name(text: str) -> str:
    return fold("".join(keywords(text)))


def _abbreviates(short: str, title: str) -> bool:
    letters = iter(title)
    return len(short) <= 8 and all(letter in letters for letter in short)


def _heads(book: Book, headline: str, sought: str) -> bool:
    """The page is about this very book, and calls it by the name sought."""
    return fold(headline).startswith(fold(book.main_title)[:10]) and not mentions(
        sought, book.main_title
    )


def _values(book: Book) -> dict[str, str | None]:
    authors = ", ".join(book.authors) or None
    details = (book.title, authors, book.publisher, book.published, f"ISBN {book.isbn}")
    return {
        "author": authors,
        "publisher": book.publisher,
        "date": book.published,
        "title": book.title,
        "full_title": book.title,
        "price": f"{book.price.amount} {book.price.currency}" if book.price else None,
        "pages": str(book.pages) if book.pages else None,
        "isbn": book.isbn,
        "details": " / ".join(filter(None, details)),
    }
