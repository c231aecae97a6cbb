"""Whether an answer rests on records: each value must be the right field of the right book.

Web snippets account for nothing.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from react_agent.books import isbn as isbns
from react_agent.books import titles
from react_agent.books.book import Book
from react_agent.core.run import Grounding, Run
from react_agent.engines.grounding.answer import DerivableValues, repeats_a_result
from react_agent.engines.grounding.given import StatedValues, TrustedTexts, result_text
from react_agent.support.text import mentions
from react_agent.toolsets.books.grounding import cues, figures, names
from react_agent.toolsets.books.grounding.claims import (
    IDENTIFYING,
    PRINTING,
    AnswerText,
    Claim,
    known_values,
)
from react_agent.toolsets.books.subject import chosen_by_model, records_read

_SENTENCE_END = re.compile(r"[。!?\n]|\.(?= |$)|\}")
_CLAUSE_END = re.compile(r"[、;]|,(?= )| (?:and|while|whereas|but) ")
_IN_TURN = re.compile("respectively|それぞれ")
_OF_ALL = re.compile(r"(?i)\b(?:both|all)\b|どちらも|両方|いずれも|ともに|共に")


def check_against_records(run: Run, others: TrustedTexts, is_all_books: bool) -> Grounding:
    """Check an answer by the records, and by `others`, which are the sources apart from them.

    Once a user's own tool has a part in it, a name may be about anything.
    """
    questions = [*(turn.question for turn in run.history), run.question]
    books = _records_spoken_of(run, others)
    check = _AnswerCheck(run.answer or "", questions, books, others, chosen=_chosen(run))
    doubted = check.claims if is_all_books else filter(check.is_about_a_book, check.claims)
    unsupported = list(dict.fromkeys(claim.text for claim in doubted if not check.holds(claim)))
    is_after_a_miss = [step.outcome for step in run.steps if step.tool][-1:] == ["empty"]
    has_fact = check.has_new_fact(is_after_a_miss) or repeats_a_result(run.answer or "", others)
    gives_up = is_all_books and is_after_a_miss and not has_fact
    omitted = [book.full_title for book in _chosen(run)] if gives_up else []
    if _has_no_record_of_its_book(run):
        has_fact = repeats_a_result(run.answer or "", others)
    has_fact |= not is_all_books
    return Grounding(has_fact and not (unsupported or omitted), unsupported, omitted)


def _chosen(run: Run) -> list[Book]:
    return run.books if run.match in ("found", "several") else []


def _has_no_record_of_its_book(run: Run) -> bool:
    return chosen_by_model(run, run.books) == []


def _records_spoken_of(run: Run, others: TrustedTexts) -> list[Book]:
    """Return the records that the question is about, and any other that the answer names."""
    read = records_read([*run.books, *run.wrong_hits], run.history)
    chosen = _chosen(run)
    if not (chosen or _has_no_record_of_its_book(run)):  # Nobody has said which it is about.
        return read
    named = books_named(_claims_in(AnswerText(run.answer or ""), read))
    # A book that another tool has given, such as one on loan, may be spoken of too.
    given = isbns.find("\n".join(map(result_text, others.steps)))
    return list(dict.fromkeys([*chosen, *named, *(book for book in read if book.isbn in given)]))


class _AnswerCheck:
    """Holds an answer's claims, and tells which of them the records support."""

    def __init__(
        self,
        answer: str,
        questions: list[str],
        books: list[Book],
        others: TrustedTexts,
        chosen: list[Book],
    ) -> None:
        text, self._books = AnswerText(cues.with_a_row_for_each_book(answer)), books
        # A figure from a question may be the very mistake that it asks about.
        self._support = DerivableValues(TrustedTexts([others.said[0], ""], others.steps))
        self._results = "\n".join([others.said[0], *map(result_text, others.steps)])
        self._question = StatedValues(*(AnswerText(question).plain for question in questions))
        self._blurbs = "\n".join(f"{b.title} {b.description or ''} {b.subjects}" for b in books)
        self.claims = _claims_in(text, books)
        known_names = [claim for claim in self.claims if claim.holders and not claim.value]
        self.claims += names.find(text, books, known_names)
        self.claims.sort(key=lambda claim: claim.start)
        self.statements = read(text, self.claims, chosen)

    def is_about_a_book(self, claim: Claim) -> bool:
        return bool(claim.value or claim.kind or claim.holders or self.statements[claim].role)

    def holds(self, claim: Claim) -> bool:
        statement = self.statements[claim]
        if self._is_verified(claim):
            return not statement.denied
        if claim.value:
            is_asked = self._question.has(claim.value)
            if is_asked and (not claim.kind or statement.denied or statement.compared):
                return True
            return self._support.has(claim.value) or figures.is_worked_out(claim, self._books)
        if _is_in(self._results, claim):
            return True
        if claim.holders:
            return statement.denied  # It is rightly said not to be so.
        if _is_in(self._question.text, claim):
            return statement.denied or not (statement.role or claim.kind == "lookalike")
        return not (statement.role or claim.kind) and mentions(self._blurbs, claim.text)

    def has_new_fact(self, is_after_a_miss: bool) -> bool:
        """Tell whether the answer has a fact, beyond saying which book it is about.

        After a search that found nothing, the question's own words are no fact either.
        """
        return any(
            not _is_in(self._question.text, claim)
            or not (claim.kind in IDENTIFYING or is_after_a_miss)
            for claim in filter(self._is_verified, self.claims)
            if claim.kind != "volume"
        )

    def _fitting(self, claim: Claim) -> Iterator[tuple[Book, str]]:
        statement = self.statements[claim]
        for book, field in claim.holders:
            if (not statement.books or book in statement.books) and statement.role in (None, field):
                yield book, field

    def _is_verified(self, claim: Claim) -> bool:
        statement, fitting = self.statements[claim], {book for book, _ in self._fitting(claim)}
        is_of_all = fitting >= set(statement.books) and len(fitting) > 1
        return bool(fitting) and (is_of_all or not statement.of_all)


def _is_in(text: str, claim: Claim) -> bool:
    is_same_isbn = claim.kind == "isbn" and set(isbns.find(claim.text)) & set(isbns.find(text))
    return bool(is_same_isbn) or mentions(text, claim.text)


def _claims_in(text: AnswerText, books: list[Book]) -> list[Claim]:
    return [*known_values(text, books), *names.quoted(text, books), *figures.find(text, books)]


class Statement(NamedTuple):
    """What an answer says of a claim: of which book, in which role, and whether it denies it."""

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
            # "Both" is of books, unless it may be of two authors of one.
            fields = [claim.holders[0][1] for claim in inside if claim not in titled]
            is_plural = len(set(fields)) == len(fields) or len(subject) > 1
            of_all = bool(is_plural and _OF_ALL.search(sentence))
            compared_books = [*named, *asked] if _sets_figures_side_by_side(clause) else []
            for claim in clause:
                holders = [book for book, _ in claim.holders]
                together = [book for book in together if book in holders] or together or holders
                # With no book named, facts that are given together must be of one book.
                books = in_turn.get(claim) or compared_books or subject or together
                if claim.kind in IDENTIFYING:
                    books = (books_named(titled) or asked) if claim.kind == "isbn" else []
                before, after = text.rest[left : claim.start], text.rest[claim.end : end]
                compared = cues.is_compared(before, after)
                denied = claim.kind not in IDENTIFYING and cues.is_denied(before, after)
                role = _role(text, claim)
                is_of_all = of_all and claim not in titled
                statements[claim] = Statement(books, is_of_all, role, denied > compared, compared)
    return statements


def _sets_figures_side_by_side(clause: Sequence[Claim]) -> bool:
    """Tell whether one title comes with one field of two books, as in "X has 398 against 256"."""
    figures = [set(claim.holders) for claim in clause if claim.value and claim.holders]
    fields = {field for holders in figures for _, field in holders}
    has_two_books = len(figures) == 2 and figures[0].isdisjoint(figures[1])
    return has_two_books and len(fields) == 1 and len(set(map(work, books_named(clause)))) < 2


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
