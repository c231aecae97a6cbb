"""What an answer says of each of its claims, read sentence by sentence and clause by clause."""

import re
from collections.abc import Sequence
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
    """What an answer says of a claim: of which book, in which role, and whether it denies it."""

    books: list[Book]  # It may be said of these books, or of any if there are none.
    of_all: bool  # It is said of every one of them.
    role: str | None  # The field that the words around it give it, as "written by" does.
    denied: bool  # "It is not by X."
    compared: bool  # "It came out before 2000."


def read_statements(
    text: AnswerText, claims: Sequence[Claim], asked: list[Book]
) -> dict[Claim, Statement]:
    """Return what is said of each claim.

    `asked` are the books that the question is about. They are the subject until the text names one.
    """
    statements: dict[Claim, Statement] = {}
    subject = asked
    for start, end in _spans(_SENTENCE_END, text.rest, 0, len(text.rest)):
        in_sentence = _between(claims, start, end)
        said, subject = _read_sentence(text, start, end, in_sentence, subject, asked)
        statements.update(said)
    return statements


def _read_sentence(
    text: AnswerText,
    start: int,
    end: int,
    claims: Sequence[Claim],
    subject: list[Book],
    asked: list[Book],
) -> tuple[dict[Claim, Statement], list[Book]]:
    """Return one sentence's statements, and the subject that it leaves for the next."""
    sentence = text.rest[start:end]
    named = books_named(claims)
    facts = [claim for claim in claims if _is_known_fact(claim)]
    titled = books_named([claim for claim in claims if claim not in facts])
    paired = _paired_with_titles(claims) if _IN_TURN.search(sentence) else {}
    # A title may come after what is said of it.
    subject = named or subject
    # With no book named, facts that are given together must be of one book.
    together: list[Book] = []

    statements = {}
    for clause_start, clause_end in _clauses(text, start, end):
        clause = _between(claims, clause_start, clause_end)
        subject = books_named(clause, among=subject) or subject
        of_all = _speaks_of_all(sentence, facts, subject)
        compared_books = [*named, *asked] if _sets_figures_side_by_side(clause) else []
        for claim in clause:
            together = _narrowed(together, claim)
            # An ISBN names a book itself, so it is held against the titles beside it. A title is
            # held against nothing. Any other claim takes the most specific books that are known.
            if claim.kind == "isbn":
                books = titled or asked
            elif claim.kind == "title":
                books = []
            else:
                books = paired.get(claim) or compared_books or subject or together
            before = text.rest[clause_start : claim.start]
            after = text.rest[claim.end : end]
            compared = cues.is_compared(before, after)
            denied = claim.kind not in IDENTIFYING and cues.is_denied(before, after)
            statements[claim] = Statement(
                books=books,
                of_all=of_all and claim in facts,
                role=_role(text, claim),
                denied=denied and not compared,
                compared=compared,
            )
    return statements, subject


def _is_known_fact(claim: Claim) -> bool:
    """Tell whether a claim is a value of some record, other than its title."""
    return bool(claim.holders) and claim.kind != "title"


def _clauses(text: AnswerText, start: int, end: int) -> list[tuple[int, int]]:
    """Split a sentence into clauses. A table's row, or one with "respectively", stays whole."""
    sentence = text.rest[start:end]
    is_table_row = sentence.lstrip().startswith("|")
    if is_table_row or _IN_TURN.search(sentence):
        return [(start, end)]
    return _spans(_CLAUSE_END, text.rest, start, end)


def _speaks_of_all(sentence: str, facts: Sequence[Claim], subject: Sequence[Book]) -> bool:
    """Tell whether the sentence says "both" of books, and not of two authors of one."""
    fields = set()
    for fact in facts:
        _, field = fact.holders[0]
        fields.add(field)
    repeats_a_field = len(fields) < len(facts)
    if repeats_a_field and len(subject) <= 1:
        return False
    return bool(_OF_ALL.search(sentence))


def _narrowed(candidates: list[Book], claim: Claim) -> list[Book]:
    """Keep the candidates that have the claim's value, unless none of them has it."""
    if not candidates:
        return claim.books
    remaining = [book for book in candidates if book in claim.books]
    return remaining or candidates


def _sets_figures_side_by_side(clause: Sequence[Claim]) -> bool:
    """Tell whether one title comes with one field of two books, as in "X has 398 against 256"."""
    figures = [claim for claim in clause if claim.value and claim.holders]
    if len(figures) != 2:
        return False
    first = set(figures[0].holders)
    second = set(figures[1].holders)
    fields = {field for _, field in first | second}
    if len(fields) != 1 or not first.isdisjoint(second):
        return False
    works = {_work(book) for book in books_named(clause)}
    return len(works) < 2


def books_named(claims: Sequence[Claim], among: Sequence[Book] = ()) -> list[Book]:
    """Return the books that the claims name. A volume or an edition narrows them down.

    If they name none, a volume or an edition picks from `among`, as in "volume 2 has 300 pages".
    """
    named = _books_matching(claims, kinds=IDENTIFYING)
    works = {_work(book) for book in named or among}
    with_that_volume = _books_matching(claims, kinds=PRINTING)
    narrowed = [book for book in with_that_volume if _work(book) in works]
    # A work of which no volume or edition is named keeps all its books.
    narrowed_works = {_work(book) for book in narrowed}
    others = [book for book in named if _work(book) not in narrowed_works]
    return list(dict.fromkeys([*narrowed, *others]))


def _books_matching(claims: Sequence[Claim], kinds: Sequence[str]) -> list[Book]:
    """Return the books that have the value of a claim of one of these kinds."""
    books = []
    for claim in claims:
        if claim.kind in kinds:
            books += claim.books
    return books


def _paired_with_titles(claims: Sequence[Claim]) -> dict[Claim, list[Book]]:
    """Pair values with titles, as in "A and B are by X and Y respectively"."""
    title_claims = [claim for claim in claims if claim.kind == "title"]
    values = [claim for claim in claims if claim.kind != "title"]
    if len(title_claims) != len(values):
        return {}
    pairs = zip(values, title_claims, strict=True)
    return {value: books_named([title]) for value, title in pairs}


def _role(text: AnswerText, claim: Claim) -> str | None:
    """Return the field that the words or the table around a claim give it."""
    if claim.kind:  # Its own shape says what it is.
        return None
    if claim.value:
        heading = cues.column(text.rest, claim.start)
        return heading if heading in cues.FIGURE_ROLES else None
    role = cues.role(text.rest, claim.start, claim.end)
    return None if role in cues.FIGURE_ROLES else role


def _work(book: Book) -> str:
    """Return a key that the volumes and editions of one work share."""
    return titles.key(titles.split(book.title).main)


def _between(claims: Sequence[Claim], start: int, end: int) -> list[Claim]:
    return [claim for claim in claims if start <= claim.start < end]


def _spans(boundary: re.Pattern[str], text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Cut a part of the text after each boundary, and return the pieces' places."""
    cuts = [match.end() for match in boundary.finditer(text, start, end)]
    return list(pairwise([start, *cuts, end]))
