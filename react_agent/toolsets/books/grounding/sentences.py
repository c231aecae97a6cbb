"""What an answer says of each claim: of which book, in which role, and whether it denies it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from react_agent.books import titles
from react_agent.books.book import Book
from react_agent.toolsets.books.grounding import cues
from react_agent.toolsets.books.grounding.claims import IDENTIFYING, PRINTING, AnswerText, Claim

_SENTENCE_END = re.compile(r"[。!?\n]|\.(?= |$)|\}")
_CLAUSE_END = re.compile(r"[、;]|,(?= )| (?:and|while|whereas|but) ")
_IN_TURN = re.compile("respectively|それぞれ")
_OF_ALL = re.compile(r"(?i)\b(?:both|all)\b|どちらも|両方|いずれも|ともに|共に")


class Statement(NamedTuple):
    books: list[Book]  # It may be said of these books, or of any if there are none.
    of_all: bool  # it is said of every one of them
    role: str | None
    denied: bool
    compared: bool


def read(text: AnswerText, claims: Sequence[Claim], asked: list[Book]) -> dict[Claim, Statement]:
    statements, subject = {}, asked
    for start, end in _spans(_SENTENCE_END, text.rest, 0, len(text.rest)):
        inside, sentence = _between(claims, start, end), text.rest[start:end]
        is_one_clause = _IN_TURN.search(sentence) or sentence.lstrip().startswith("|")
        clauses = [(start, end)] if is_one_clause else _spans(_CLAUSE_END, text.rest, start, end)
        named = books_named(inside)
        titled = [claim for claim in inside if claim.kind == "title" or not claim.holders]
        in_turn = dict(_in_turn(inside)) if _IN_TURN.search(sentence) else {}
        # A title may come after what is said of it.
        subject, together = named or subject, list[Book]()
        for left, right in clauses:
            clause = _between(inside, left, right)
            subject = books_named(clause, among=subject) or subject
            # With one value, "both" is of books. With more, it may be of two authors.
            is_plural = len(inside) - len(titled) == 1 or len(subject) > 1
            of_all = bool(is_plural and _OF_ALL.search(sentence))
            for claim in clause:
                holders = [book for book, _ in claim.holders]
                together = [book for book in together if book in holders] or together or holders
                # With no book named, facts that are given together must be of one book.
                books = in_turn.get(claim) or subject or together
                if claim.kind in IDENTIFYING:
                    books = (books_named(titled) or asked) if claim.kind == "isbn" else []
                before, after = text.rest[left : claim.start], text.rest[claim.end : end]
                compared = cues.is_compared(before, after)
                denied = claim.kind not in IDENTIFYING and cues.is_denied(before, after)
                role = _role(text, claim)
                is_of_all = of_all and claim not in titled
                statements[claim] = Statement(books, is_of_all, role, denied > compared, compared)
    return statements


def books_named(claims: Iterable[Claim], among: Sequence[Book] = ()) -> list[Book]:
    """Return the books that the claims name. A volume or an edition narrows them down."""
    claims = list(claims)
    named = [book for claim in claims if claim.kind in IDENTIFYING for book, _ in claim.holders]
    works = set(map(work, named or among))
    printings = [b for c in claims if c.kind in PRINTING for b, _ in c.holders if work(b) in works]
    picked = set(map(work, printings))
    return list(dict.fromkeys([*printings, *(book for book in named if work(book) not in picked)]))


def _in_turn(claims: Sequence[Claim]) -> Iterator[tuple[Claim, list[Book]]]:
    """Pair values with titles, as in "A and B are by X and Y respectively"."""
    named = [claim for claim in claims if claim.kind == "title"]
    values = [claim for claim in claims if claim.kind != "title"]
    if len(named) == len(values):
        yield from zip(values, (books_named([title]) for title in named), strict=True)


def _role(text: AnswerText, claim: Claim) -> str | None:
    if claim.kind:  # its own shape says what it is
        return None
    if claim.value:
        heading = cues.column(text.rest, claim.start)
        return heading if heading in cues.FIGURE_ROLES else None
    role = cues.role(text.rest, claim.start, claim.end)
    return None if role in cues.FIGURE_ROLES else role


def work(book: Book) -> str:
    return titles.key(titles.split(book.title).main)


def _between(claims: Sequence[Claim], start: int, end: int) -> list[Claim]:
    return [claim for claim in claims if start <= claim.start < end]


def _spans(boundary: re.Pattern[str], text: str, start: int, end: int) -> list[tuple[int, int]]:
    cuts = [match.end() for match in boundary.finditer(text, start, end)]
    return list(pairwise([start, *cuts, end]))
