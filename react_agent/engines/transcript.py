"""A question and its steps so far: everything that the next prompt is made from."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Self

from react_agent.core.run import Run, Step
from react_agent.core.tool import Evidence, Observation, ReadyTool
from react_agent.engines.setup import Setup
from react_agent.models.protocol import Request, token_upper_bound
from react_agent.support.errors import ModelFailure
from react_agent.support.text import encodable

MAX_TURNS = 10  # The model is shown this many earlier turns of a conversation.
_REPLY_TOKENS = 256
_SHORTER_OBSERVATIONS = (1000, 300, 100)


class Transcript:
    def __init__(self, setup: Setup, question: str, history: Sequence[Run] = ()) -> None:
        self.setup = setup
        self.question = encodable(question)
        self.history = [run for run in history if run.answer][-MAX_TURNS:]
        self.steps: list[Step] = []
        self.variables: Mapping[str, str] = {}  # A PromptTemplate may have more variables.
        self._books = {book.isbn: book for run in self.history for book in run.books}

    @property
    def model_calls(self) -> int:
        return self.steps[-1].call if self.steps else 0

    @property
    def evidence(self) -> Evidence:
        isbns = dict.fromkeys(isbn for step in self.steps for isbn in step.isbns)
        earlier = next((run.books for run in reversed(self.history) if run.books), [])
        books = tuple(self._books[isbn] for isbn in isbns)
        return Evidence(self.question, tuple(self.steps), books, earlier)

    @property
    def direct_answer(self) -> str | None:
        """The result of the last reply's call to a `return_direct` tool, if it has one."""
        direct = {tool.key for tool, *_ in self.setup.listings if tool.return_direct}
        last_reply = (step for step in self.steps[::-1] if step.call == self.steps[-1].call)
        results = (step for step in last_reply if step.tool_key in direct and step.outcome == "ok")
        return next((step.observation for step in results), None)

    def keep(self, run: Run, count: int) -> None:
        """Begin with a recording's first steps, under today's names for its tools."""
        self.steps = [
            replace(step, tool=self.setup.names.get(step.tool_key or "", step.tool), kept=True)
            for step in run.steps[:count]
        ]
        self._books |= {book.isbn: book for book in run.books}

    def at_start(self) -> Self:
        """Return a copy that has only the steps which were kept from a recording."""
        start = copy(self)
        start.steps = [step for step in self.steps if step.kept]
        return start

    def add_observation(self, step: Step, observation: Observation) -> None:
        result = observation.result
        self._books |= {book.isbn: book for book in result.books}
        step.isbns = [book.isbn for book in result.books]
        step.observation, step.outcome = str(observation), result.outcome
        step.error = observation.error

    def settled_calls(self, tool: ReadyTool) -> dict[str, Step]:
        """Return the tool's calls that would only give the same result again, by their input."""
        writers = {
            other.key for other, *_ in self.setup.listings if other.stateful and not other.read_only
        }
        calls: dict[str, list[Step]] = {}
        for step in self.steps:
            if tool.stateful and step.tool_key in writers:
                calls.clear()
            if step.tool_key == tool.key:
                calls.setdefault(step.input or "", []).append(step)
        return {
            text: steps[-1]
            for text, steps in calls.items()
            if not tool.pollable or (steps[1:] and steps[-1].observation == steps[-2].observation)
        }

    def mask(self, text: str) -> str:
        return self.setup.mask(text, self.question)

    def fit(self, render: Callable[[Sequence[Step]], Request], window: int | None) -> Request:
        """Render the request, with observations shortened as far as the context window demands."""
        request, window = render(self.steps), self.setup.context_window or window
        lengths = iter(_SHORTER_OBSERVATIONS)
        while window and token_upper_bound(request.prompt) + _REPLY_TOKENS > window:
            if not (length := next(lengths, None)):
                raise ModelFailure(
                    f"The prompt does not fit the model's context of {window} tokens. Offer fewer "
                    "tools with --only, shorten the question, or raise REACT_AGENT_CONTEXT."
                )
            request = render([self._shortened(step, length) for step in self.steps])
        return request.map_text(self.mask)

    def _shortened(self, step: Step, length: int) -> Step:
        text = step.observation and self.setup.shorten(step.observation, length)
        return replace(step, observation=text)
