"""One question in progress: its steps, its limits, and the faults that end it.

An engine decides how to talk to the model; everything that makes a status true is here.
"""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from react_agent import grounding
from react_agent.books.book import Book
from react_agent.models.model import Completion, Model, Request, estimate_tokens
from react_agent.prompting.prompt_set import Listing, PromptSet
from react_agent.recording import Tape
from react_agent.run import PromptSetId, Run, Status, Step, Usage
from react_agent.support.errors import ModelFailure
from react_agent.support.text import clip, encodable, one_line
from react_agent.support.threads import Deadline, OutOfTime, start
from react_agent.tools.tool import Evidence, ReadyTool, Result

MAX_OBSERVATION = 4000
MAX_FAULTS = 3  # in a row; and as many repeats
MAX_TURNS = 10  # of a conversation, shown to the model
_REPLY_TOKENS = 256
_SQUEEZES = (1000, 300, 100)
REPEATED = "repeated_action"

OnStep = Callable[[Step], None]


@dataclass(frozen=True)
class Setup:
    """What stays the same from one question to the next."""

    prompts: PromptSet
    tools: Sequence[ReadyTool]
    redact: Callable[[str], str]
    max_steps: int
    timeout: float
    guide: bool
    parser: str
    context: int | None = None

    @property
    def listings(self) -> list[Listing]:
        return [self.prompts.listing(tool.key, tool.description) for tool in self.tools]


@dataclass(frozen=True)
class Ending:
    status: Status
    answer: str | None = None
    error: str | None = None
    model_failed: bool = False


class Session:
    def __init__(
        self,
        setup: Setup,
        question: str,
        history: Sequence[Run] = (),
        on_step: OnStep | None = None,
    ) -> None:
        self.setup = setup
        self.question = self._clean(question)
        self.history = [run for run in history if run.answer][-MAX_TURNS:]
        self.steps: list[Step] = []
        self.books: dict[str, Book] = {}
        self.usage = Usage()
        self.tape: Tape | None = None
        self._on_step = on_step or (lambda step: None)
        self._started = time.monotonic()
        self.deadline = Deadline(setup.timeout)
        self._lock = threading.Lock()

    def keep(self, run: Run, count: int) -> None:
        """Begin with a recording's first steps, under today's names for its tools."""
        names = {listing.key: listing.name for listing in self.setup.listings}
        self.steps = [
            replace(step, tool=names.get(step.tool_key or "", step.tool), kept=True)
            for step in run.steps[:count]
        ]
        kept = {isbn for step in self.steps for isbn in step.isbns}
        self.books = {book.isbn: book for book in run.books if book.isbn in kept}

    @property
    def calls(self) -> int:
        return self.steps[-1].call if self.steps else 0

    @property
    def evidence(self) -> Evidence:
        earlier = next((run for run in reversed(self.history) if run.grounded), None)
        books = grounding.quoted_books(earlier.answer or "", earlier.books) if earlier else []
        return Evidence(self.question, tuple(self.steps), tuple(self.books.values()), books)

    @property
    def limit_reached(self) -> str | None:
        """Why the next call must be the last, if it must."""
        if self._streak(lambda step: step.error == REPEATED) >= MAX_FAULTS:
            return "The model kept repeating an action."
        if self.calls >= self.setup.max_steps:
            return f"The limit of {self.setup.max_steps} steps was reached. Raise --max-steps."
        return None

    @property
    def too_many_faults(self) -> Ending | None:
        if self._streak(lambda step: not step.tool and step.error != REPEATED) < MAX_FAULTS:
            return None
        error = f"{MAX_FAULTS} replies in a row could not be used ({self.steps[-1].error})."
        return Ending(Status.FORMAT_ERROR, error=error)

    def fit(self, render: Callable[[Sequence[Step]], str], context: int | None) -> str:
        """The prompt, with observations cut down as far as the model's context demands."""
        prompt, context = render(self.steps), self.setup.context or context
        squeezes = iter(_SQUEEZES)
        while context and estimate_tokens(prompt) + _REPLY_TOKENS > context:
            if not (length := next(squeezes, None)):
                raise ModelFailure(
                    f"The prompt does not fit the model's context of {context} tokens. "
                    "Shorten the question or the prompt set, or use another model."
                )
            prompt = render(
                [
                    replace(s, observation=s.observation and self._cap(s.observation, length))
                    for s in self.steps
                ]
            )
        return self._clean(prompt)

    def call_model(
        self, call: Callable[[Request], Completion], request: Request
    ) -> tuple[Step, Completion]:
        """The completion, and a step for the engine to fill in and hand back."""
        self.usage.model_calls += 1
        completion = self.deadline.do(lambda: call(request))
        self.usage.input_tokens += completion.input_tokens
        self.usage.output_tokens += completion.output_tokens
        completion = replace(completion, text=self._clean(completion.text))
        return Step(request.prompt, completion.text, call=self.calls + 1), completion

    def accept_answer(self, step: Step, answer: str, limit: str | None) -> Ending:
        self._add(step)
        return Ending(Status.STEP_LIMIT if limit else Status.ANSWERED, self._clean(answer), limit)

    def reject(self, step: Step, fault: str, detail: str = "") -> None:
        """`fault` is the key of the message that tells the model what was wrong."""
        names = ", ".join(listing.name for listing in self.setup.listings)
        step.error = fault
        step.observation = self.setup.prompts.message(fault, detail=detail, tool_names=names)
        self._add(step)

    def accept_action(self, step: Step, listing: Listing, text: str) -> bool:
        """False if it is a repeat, which is answered from the earlier result."""
        text = self._clean(text)
        for earlier in reversed(self.steps):
            if (earlier.tool_key, earlier.input) == (listing.key, text):
                self.reject(step, REPEATED, clip(earlier.observation or "", MAX_OBSERVATION // 4))
                return False
            if self._tool(listing.key).stateful and earlier.tool_key == "manage_memory":
                break  # the notes have changed since
        step.tool, step.tool_key, step.input = listing.name, listing.key, text
        self._add(step)
        return True

    def run_tool(self, step: Step) -> str:
        tool = self._tool(step.tool_key)
        if self.tape:
            result = self.tape.result(step)
            observation = result.text
        else:
            result = self.deadline.do(lambda: _never_raising(tool, step.input or ""))
            observation = self._clean(result.observation(self.setup.prompts))
            if result.outcome == "ok" and self.setup.guide and tool.shorten:
                observation = tool.shorten(step.input or "", observation)
            observation = self._cap(observation, MAX_OBSERVATION)
            if result.outcome in ("failed", "unavailable"):
                step.error = clip(one_line(self._clean(result.text)), 500)
        with self._lock:
            step.observation, step.outcome = observation, result.outcome
            step.isbns = [book.isbn for book in result.books]
            self.books |= {book.isbn: book for book in result.books}
            self._on_step(step)
        return observation

    def conclude(self, loop: Callable[["Session", Model], Ending], model: Model) -> Ending:
        try:
            # On its own thread: LangGraph would make Ctrl-C wait for the tools that are running.
            return start(loop, self, model).result()
        except OutOfTime:
            error = f"No answer within {self.setup.timeout:g} seconds. Raise --timeout."
            return Ending(Status.TIMEOUT, error=error)
        except ModelFailure as failure:
            error = clip(self._clean(str(failure)), 600)
            status = Status.STEP_LIMIT if self.limit_reached else Status.MODEL_ERROR
            return Ending(status, error=error, model_failed=True)

    def to_run(self, ending: Ending, model: str, settings: dict[str, Any]) -> Run:
        books = [self.books[isbn] for isbn in dict.fromkeys(i for s in self.steps for i in s.isbns)]
        verdict = grounding.check(
            ending.answer,
            "\n".join([*(run.question for run in self.history), self.question]),
            [*books, *(book for run in self.history for book in run.books)],
            [*self.steps, *(step for run in self.history for step in run.steps)],
        )
        return Run(
            question=self.question,
            status=ending.status,
            answer=ending.answer,
            error=ending.error,
            grounded=verdict.grounded,
            unsupported=verdict.unsupported,
            outage=ending.model_failed or self.tool_is_down,
            books=books,
            steps=self.steps,
            model=model,
            prompt_set=PromptSetId(self.setup.prompts.ref, self.setup.prompts.sha256),
            settings=settings,
            usage=replace(self.usage, seconds=round(time.monotonic() - self._started, 3)),
        )

    @property
    def tool_is_down(self) -> bool:
        last_outcomes = {step.tool_key: step.outcome for step in self.steps if step.outcome}
        return "unavailable" in last_outcomes.values()

    def _add(self, step: Step) -> None:
        self.steps.append(step)
        self._on_step(step)

    def _tool(self, key: str | None) -> ReadyTool:
        return next(tool for tool in self.setup.tools if tool.key == key)

    def _streak(self, is_bad: Callable[[Step], bool]) -> int:
        """How many of the latest model calls gave nothing but bad steps."""
        return self.calls - max((step.call for step in self.steps if not is_bad(step)), default=0)

    def _cap(self, text: str, length: int) -> str:
        if len(text) <= length:
            return text
        return text[:length] + self.setup.prompts.message("cut", detail=len(text) - length)

    def _clean(self, text: str) -> str:
        return self.setup.redact(encodable(text))


def _never_raising(tool: ReadyTool, text: str) -> Result:
    try:
        return tool.run(text)
    except (Exception, SystemExit) as error:
        return Result(f"{type(error).__name__}: {error}", "failed", "tool_failed")
