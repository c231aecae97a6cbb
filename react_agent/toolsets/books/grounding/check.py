"""Whether an answer rests on records: each value must be the right field of the right book.

Web snippets account for nothing.
"""

from react_agent.books import isbn as isbns
from react_agent.books.book import Book
from react_agent.core.run import Grounding, Run
from react_agent.engines.grounding.answer import DerivableValues, repeats_a_result
from react_agent.engines.grounding.given import StatedValues, TrustedTexts, result_text
from react_agent.language.values import Value
from react_agent.support.text import mentions
from react_agent.toolsets.books.grounding import cues, figures, names
from react_agent.toolsets.books.grounding.claims import (
    IDENTIFYING,
    AnswerText,
    Claim,
    known_values,
)
from react_agent.toolsets.books.grounding.statements import books_named, read_statements
from react_agent.toolsets.books.subject import model_rejected_every_record, records_read


def check_against_records(run: Run, others: TrustedTexts, *, is_all_books: bool) -> Grounding:
    """Check an answer against the records, and against `others`, the sources apart from them.

    `is_all_books` means that the run called no tool of the user's other than book tools. Every
    claim is then checked, and the answer must state a fact. Otherwise a name may be about
    anything, so it is checked only if it is evidently about a book.
    """
    answer = run.answer or ""
    questions = [turn.question for turn in run.history]
    questions.append(run.question)
    books = _records_spoken_of(run, others)
    chosen = _chosen(run)
    check = _AnswerCheck(answer, questions, books, others, chosen)

    claims = check.claims
    if not is_all_books:
        claims = [claim for claim in claims if check.is_about_a_book(claim)]
    failed = [claim.text for claim in claims if not check.holds(claim)]
    unsupported = list(dict.fromkeys(failed))

    last_call_was_empty = _last_call_found_nothing(run)
    has_fact = check.has_new_fact(last_call_was_empty=last_call_was_empty)
    if not has_fact:
        has_fact = repeats_a_result(answer, others)
    # An answer that only reports an empty last call leaves out any book that was found earlier.
    gives_up = is_all_books and last_call_was_empty and not has_fact
    omitted = [book.full_title for book in chosen] if gives_up else []
    if model_rejected_every_record(run):  # A fact about another book does not answer the question.
        has_fact = repeats_a_result(answer, others)

    says_enough = has_fact or not is_all_books
    grounded = says_enough and not unsupported and not omitted
    return Grounding(grounded, unsupported, omitted)


def _chosen(run: Run) -> list[Book]:
    """Return the records that the question is known to be about."""
    if run.match in ("found", "several"):
        return run.books
    return []


def _last_call_found_nothing(run: Run) -> bool:
    calls = [step for step in run.steps if step.tool]
    return bool(calls) and calls[-1].outcome == "empty"


def _records_spoken_of(run: Run, others: TrustedTexts) -> list[Book]:
    """Return the records that the question is about, and any other that the answer names."""
    read = records_read([*run.books, *run.wrong_hits], run.history)
    chosen = _chosen(run)
    is_subject_unknown = not chosen and not model_rejected_every_record(run)
    if is_subject_unknown:
        return read
    answer = AnswerText(run.answer or "")
    named = books_named(_claims_in(answer, read))
    # A book that another tool has given, such as one on loan, may be spoken of too.
    results = [result_text(step) for step in others.steps]
    given_isbns = isbns.find("\n".join(results))
    given = [book for book in read if book.isbn in given_isbns]
    return list(dict.fromkeys([*chosen, *named, *given]))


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
        text = AnswerText(cues.with_a_row_for_each_book(answer))
        self._books = books
        instructions = others.said[0]
        # A figure from a question may be the very mistake that it asks about.
        without_questions = TrustedTexts([instructions, ""], others.steps)
        self._support = DerivableValues(without_questions)
        results = [result_text(step) for step in others.steps]
        self._results = "\n".join([instructions, *results])
        plain_questions = [AnswerText(question).plain for question in questions]
        self._question = StatedValues(*plain_questions)
        self._blurbs = "\n".join(_blurb(book) for book in books)

        self.claims = _claims_in(text, books)
        known_names = [claim for claim in self.claims if claim.holders and not claim.value]
        self.claims += names.find(text, books, known_names)
        self.claims.sort(key=lambda claim: claim.start)
        self.statements = read_statements(text, self.claims, chosen)

    def is_about_a_book(self, claim: Claim) -> bool:
        """Tell whether a claim is a figure, a title or an ISBN, is in a record, or has a role."""
        role = self.statements[claim].role
        return bool(claim.value or claim.kind or claim.holders or role)

    def holds(self, claim: Claim) -> bool:
        """Tell whether what the answer says with this claim is supported."""
        if self._is_verified(claim):
            return not self.statements[claim].denied
        if claim.value:
            return self._figure_holds(claim, claim.value)
        return self._name_holds(claim)

    def _figure_holds(self, claim: Claim, value: Value) -> bool:
        """Tell whether a figure that no record verifies has some other support."""
        statement = self.statements[claim]
        is_asserted = claim.kind and not (statement.denied or statement.compared)
        if self._question.has(value) and not is_asserted:
            return True
        return self._support.has(value) or figures.is_worked_out(claim, self._books)

    def _name_holds(self, claim: Claim) -> bool:
        """Tell whether a name that no record verifies has some other support."""
        statement = self.statements[claim]
        if _is_in(self._results, claim):
            return True
        if claim.holders:  # A record has it, but for another book or field, so only "not" is right.
            return statement.denied
        if _is_in(self._question.text, claim):
            # The answer may repeat the user's word, but not adopt it as an author or a title.
            is_asserted = statement.role or claim.kind == "lookalike"
            return statement.denied or not is_asserted
        if statement.role or claim.kind:
            return False
        # A name with no role, such as a character or a place, may come from a description.
        return mentions(self._blurbs, claim.text)

    def has_new_fact(self, *, last_call_was_empty: bool) -> bool:
        """Tell whether the answer has a fact, beyond saying which book it is about.

        After a search that found nothing, the question's own words are no fact either.
        """
        for claim in self.claims:
            if not self._is_verified(claim) or claim.kind == "volume":
                continue
            if not _is_in(self._question.text, claim):
                return True
            # To confirm a value from the question is a fact too: "Yes, Herbert wrote it."
            if claim.kind not in IDENTIFYING and not last_call_was_empty:
                return True
        return False

    def _is_verified(self, claim: Claim) -> bool:
        """Tell whether the books that a claim is said of have its value, in the stated role."""
        statement = self.statements[claim]
        fitting = set()
        for book, field in claim.holders:
            is_right_book = not statement.books or book in statement.books
            is_right_field = statement.role in (None, field)
            if is_right_book and is_right_field:
                fitting.add(book)
        if statement.of_all:
            return len(fitting) > 1 and fitting.issuperset(statement.books)
        return bool(fitting)


def _blurb(book: Book) -> str:
    description = book.description or ""
    return f"{book.title} {description} {book.subjects}"


def _is_in(text: str, claim: Claim) -> bool:
    """Tell whether the text mentions the claim. An ISBN counts in any of its spellings."""
    if claim.kind == "isbn":
        claimed = set(isbns.find(claim.text))
        if claimed.intersection(isbns.find(text)):
            return True
    return mentions(text, claim.text)


def _claims_in(text: AnswerText, books: list[Book]) -> list[Claim]:
    """Take the records' own values, then the quotations, then the figures out of the text."""
    claims = known_values(text, books)
    claims += names.quoted(text, books)
    claims += figures.find(text, books)
    return claims
