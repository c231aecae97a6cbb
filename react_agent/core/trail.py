"""A run's steps so far, and the records that they returned."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from react_agent.books.book import Book
from react_agent.core.run import Run, Step
from react_agent.core.tool import Evidence, Result

MAX_TURNS = 10  # of a conversation, shown to the model


class Trail:
    def __init__(self, question: str, history: Sequence[Run] = ()) -> None:
        self.question = question
        self.history = [run for run in history if run.answer][-MAX_TURNS:]
        self.steps: list[Step] = []
        self._books: dict[str, Book] = {}

    def keep(self, run: Run, count: int, names: Mapping[str, str]) -> None:
        """Begin with a recording's first steps, under today's names for its tools."""
        self.steps = [
            replace(step, tool=names.get(step.tool_key or "", step.tool), kept=True)
            for step in run.steps[:count]
        ]
        self._books = {book.isbn: book for book in run.books}

    def observe(self, step: Step, result: Result, observation: str) -> None:
        self._books |= {book.isbn: book for book in result.books}
        step.isbns = [book.isbn for book in result.books]
        step.observation, step.outcome = observation, result.outcome

    @property
    def evidence(self) -> Evidence:
        isbns = dict.fromkeys(isbn for step in self.steps for isbn in step.isbns)
        earlier = next((run.books for run in reversed(self.history) if run.books), [])
        books = tuple(self._books[isbn] for isbn in isbns)
        return Evidence(self.question, tuple(self.steps), books, earlier)
