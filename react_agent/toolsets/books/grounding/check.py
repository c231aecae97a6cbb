"""Whether an answer rests on records and tools' results.

Each name and number in it must be accounted for: by the right field of the right book, or by
another tool's result. Web snippets account for nothing.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from react_agent.books import isbn as isbns
from react_agent.books.book import Book
from react_agent.core.run import Run
from react_agent.support.text import fold, mentions
from react_agent.toolsets.books.grounding import cues, figures, names, sentences
from react_agent.toolsets.books.grounding.claims import IDENTIFYING, AnswerText, Claim, known_values
from react_agent.toolsets.books.grounding.subject import is_another_book
from react_agent.toolsets.grounding import WORD, results_text, trusted_steps


def check_against_records(run: Run, history: Sequence[Run], book_tools: Collection[str]) -> Run:
    """Settle `grounded`, `unsupported` and the order of the books."""
    turns = [*history, run]
    books = list({book.isbn: book for turn in reversed(turns) for book in turn.books}.values())
    books = [book for book in books if not is_another_book(book, run, history)]
    questions = [turn.question for turn in turns]
    # Search results are hearsay, and the book tool speaks through its records.
    steps = [step for turn in turns for step in turn.steps if step.tool_key not in book_tools]
    known = [
        *questions,
        *(f"{b.isbn} {b.price and b.price.amount} {b.pages} {b.published}" for b in books),
    ]
    steps = list(trusted_steps(steps, "\n".join(known)))
    check = _AnswerCheck(
        cues.with_a_row_for_each_book(run.answer or ""),
        questions,
        books,
        results=AnswerText(results_text(steps)).plain,
        inputs=AnswerText("\n".join(step.input or "" for step in steps)).plain,
    )
    unsupported = list(
        dict.fromkeys(claim.text for claim in check.claims if not check.holds(claim))
    )
    return replace(
        run,
        grounded=not unsupported and check.says_something(),
        unsupported=unsupported,
        books=sorted(run.books, key=check.reliance, reverse=True),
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
        self._asked = _books_asked(questions, books)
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
        for claim in self.claims:
            is_asked = self._is_in(self._question, claim)
            if self._is_verified(claim) and not (is_asked and claim.kind in IDENTIFYING):
                return True
            if self._is_in(self._results, claim) and not is_asked:
                return True
        words = WORD.findall(self._results)
        return any(
            mentions(self._text.plain, word) and not mentions(self._question, word)
            for word in dict.fromkeys(words)
            if not names.is_everyday(word)
        )

    def reliance(self, book: Book) -> tuple[int, bool]:
        held = [c for c in self.claims if any(book is holder for holder, _ in self._fitting(c))]
        return len(held), book in self._asked

    def _fitting(self, claim: Claim) -> Iterator[tuple[Book, str]]:
        statement = self._statements[claim]
        for book, field in claim.holders:
            if (not statement.books or book in statement.books) and statement.role in (None, field):
                yield book, field

    def _is_verified(self, claim: Claim) -> bool:
        statement, fitting = self._statements[claim], {book for book, _ in self._fitting(claim)}
        return bool(fitting) and (not statement.of_all or fitting >= set(statement.books))

    def _is_in(self, text: str, claim: Claim) -> bool:
        if claim.kind == "isbn":
            return bool(set(isbns.find(claim.text)) & set(isbns.find(text))) or fold(
                claim.text
            ) in fold(text)
        return figures.is_in(text, claim) if claim.is_number else mentions(text, claim.text)


def _books_asked(questions: list[str], books: list[Book]) -> list[Book]:
    """Return the books named by the latest question that names any."""
    for question in reversed(questions):
        text = AnswerText(question)
        claims = [*known_values(text, books), *names.quoted(text, books)]
        claims += figures.find(text, books)
        if named := sentences.books_named(claims):
            return named
    return []
