"""Whether an answer rests on records and tools' results.

It must give each field that was asked for. Each name and number in it must be accounted for: by
the right field of the right book, or by another tool's result. Web snippets account for nothing.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace

from react_agent.books import isbn as isbns
from react_agent.books.book import Book
from react_agent.core.run import Run, Turn
from react_agent.support.text import fold, mentions
from react_agent.toolsets.books.grounding import cues, figures, names, sentences
from react_agent.toolsets.books.grounding.claims import IDENTIFYING, AnswerText, Claim, known_values
from react_agent.toolsets.books.grounding.subject import is_another_book
from react_agent.toolsets.books.records import short_facts, short_record
from react_agent.toolsets.grounding import WORD, results_text, trusted_steps


def check_against_records(run: Run, book_tools: Collection[str]) -> Run:
    """Settle `grounded`, `unsupported`, `omitted` and the order of the books."""
    turns: list[Run | Turn] = [*run.history, run]
    books = list({book.isbn: book for turn in reversed(turns) for book in turn.books}.values())
    books = [book for book in books if not is_another_book(book, run)]
    questions = [turn.question for turn in turns]
    # Search results are hearsay, and the book tool speaks through its records.
    steps = [step for turn in turns for step in turn.steps if step.tool_key not in book_tools]
    steps = list(trusted_steps(steps, "\n".join([*questions, *map(short_record, books)])))
    check = _AnswerCheck(
        cues.with_a_row_for_each_book(run.answer or ""),
        questions,
        books,
        results=AnswerText(results_text(steps)).plain,
        inputs=AnswerText("\n".join(step.input or "" for step in steps)).plain,
    )
    unsupported = list(dict.fromkeys(c.text for c in check.claims if not check.holds(c)))
    omitted = list(check.omitted(run.question))
    used = [book for book in books if book in run.books or check.reliance(book)[0]]
    used.sort(key=check.reliance, reverse=True)
    return replace(
        run,
        grounded=not (unsupported or omitted) and check.says_something(),
        unsupported=unsupported,
        omitted=omitted,
        books=used,
        book=next((book for book in used[:1] if any(check.reliance(book))), None),
    )


class _AnswerCheck:
    def __init__(
        self, answer: str, questions: list[str], books: list[Book], results: str, inputs: str
    ) -> None:
        self._results, self._inputs, self._text = results, inputs, AnswerText(answer)
        self._question = AnswerText("\n".join(questions)).plain
        self._books = books
        self._blurbs = "\n".join(f"{b.title} {b.description or ''} {b.subjects}" for b in books)
        values = known_values(self._text, books)
        self.claims = [*values, *names.quoted(self._text, books)]
        self.claims += figures.find(self._text, books)
        self.claims += names.find(self._text, books, values)
        self.claims.sort(key=lambda claim: claim.start)
        named = (sentences.books_named(_claims_in(AnswerText(q), books)) for q in questions[::-1])
        self._asked = next(filter(None, named), [])  # Those of the latest question that names any.
        self._statements = sentences.read(self._text, self.claims, self._asked)

    def holds(self, claim: Claim) -> bool:
        statement = self._statements[claim]
        if self._is_verified(claim):
            return not statement.denied
        if self._is_in(self._results, claim):
            return True
        if claim.holders and not claim.is_number:
            return statement.denied  # it is rightly said not to be so
        if claim.is_number and figures.is_worked_out(claim, self._books):
            return True
        if claim.is_number:
            is_asked = self._is_in(self._question, claim)
            is_about_book = claim.kind is not None and not self._is_in(self._inputs, claim)
            return is_asked and (not is_about_book or statement.denied or statement.compared)
        if self._is_in(self._question, claim):
            return statement.denied or not (statement.role or claim.kind == "lookalike")
        return not (statement.role or claim.kind) and mentions(self._blurbs, claim.text)

    def says_something(self) -> bool:
        """Tell whether the answer has a fact beyond the titles and ISBNs of the question."""
        new = [claim for claim in self.claims if not self._is_in(self._question, claim)]
        words = (word for word in set(WORD.findall(self._results)) if not names.is_everyday(word))
        return (
            any(self._is_verified(c) for c in self.claims if c in new or c.kind not in IDENTIFYING)
            or any(self._is_in(self._results, claim) for claim in new)
            or any(mentions(self._text.plain, w) and not mentions(self._question, w) for w in words)
        )

    def omitted(self, question: str) -> Iterator[str]:
        """Yield each asked field that a record has and the answer lacks, with its value."""
        text = AnswerText(question)
        stated = {held for claim in _claims_in(text, self._books) for held in claim.holders}
        given = stated | {held for claim in self.claims for held in self._fitting(claim)}
        # A total or a difference answers for the figures that went into it.
        derived = {claim.kind for claim in self.claims if not claim.holders and self.holds(claim)}
        for field in (field for field in cues.asked_fields(text.rest) if field not in derived):
            works: dict[object, list[Book]] = {}
            for book in (b for b in self._asked or self._books if field in short_facts(b)):
                is_apart = bool(self._asked) and not cues.CHOICE.search(text.rest)
                works.setdefault(is_apart and sentences.work(book), []).append(book)
            for books in works.values():
                if not any((book, field) in given for book in books):
                    title = f"{books[0].main_title}: " * (len(self._books) > 1)
                    yield title + short_facts(books[0])[field]

    def reliance(self, book: Book) -> tuple[int, bool]:
        held = [c for c in self.claims if any(book is holder for holder, _ in self._fitting(c))]
        return len(held), [book] == self._asked

    def _fitting(self, claim: Claim) -> Iterator[tuple[Book, str]]:
        statement = self._statements[claim]
        for book, field in claim.holders:
            if (not statement.books or book in statement.books) and statement.role in (None, field):
                yield book, field

    def _is_verified(self, claim: Claim) -> bool:
        statement, fitting = self._statements[claim], {book for book, _ in self._fitting(claim)}
        is_of_all = fitting >= set(statement.books) and len(fitting) > 1
        return bool(fitting) and (is_of_all or not statement.of_all)

    def _is_in(self, text: str, claim: Claim) -> bool:
        if claim.kind == "isbn":
            is_same = set(isbns.find(claim.text)) & set(isbns.find(text))
            return bool(is_same) or fold(claim.text) in fold(text)
        return figures.is_in(text, claim) if claim.is_number else mentions(text, claim.text)


def _claims_in(question: AnswerText, books: list[Book]) -> list[Claim]:
    values = [*known_values(question, books), *names.quoted(question, books)]
    return values + figures.find(question, books)
