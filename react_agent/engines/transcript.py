"""A question and its steps so far: everything that the next prompt is made from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from react_agent.core.calls import canonical
from react_agent.core.run import OBJECTIONS, HeldCall, Run, Step, Turn
from react_agent.core.tool import Evidence, Observation, ReadyTool
from react_agent.engines.setup import Setup
from react_agent.models.protocol import Request, estimate_tokens
from react_agent.support.errors import ModelFailure
from react_agent.support.language import language_asked
from react_agent.support.text import encodable

MAX_FAULTS = 3  # This many unusable replies in a row, or calls that were not run, end a run.
_REPLY_TOKENS = 256
_EARLIER_OBSERVATION = 1000
_SHORTER_OBSERVATIONS = (1000, 300, 100)


class Transcript:
    def __init__(self, setup: Setup, question: str, history: Sequence[Turn] = ()) -> None:
        self.setup = setup
        self.question = encodable(question)
        self.history = list(history)
        self.steps: list[Step] = []
        self.current_call = 0  # The number of the model call whose reply is being read.
        self.variables: Mapping[str, object] = {}  # A PromptTemplate may have more variables.
        self._books = {book.isbn: book for turn in history for book in turn.books}

    @property
    def model_calls(self) -> int:
        return self.steps[-1].call if self.steps else 0

    @property
    def limit_reached(self) -> str | None:
        """The reason why the next model call must be the last, if there is one."""
        if self.streak(lambda step: step.error in OBJECTIONS) >= MAX_FAULTS:
            return "The model kept sending calls that were repeated, refused or incomplete."
        if self.model_calls >= self.setup.max_steps:
            return f"The limit of {self.setup.max_steps} steps was reached. Raise --max-steps."
        return None

    @property
    def evidence(self) -> Evidence:
        isbns = dict.fromkeys(isbn for step in self.steps for isbn in step.isbns)
        earlier = next((turn.books for turn in reversed(self.history) if turn.books), [])
        books = tuple(self._books[isbn] for isbn in isbns if isbn in self._books)
        return Evidence(self.question, tuple(self.steps), books, earlier)

    @property
    def direct_answer(self) -> str | None:
        """The result of the last reply's call to a `return_direct` tool, if it has one."""
        direct = {tool.key for tool, *_ in self.setup.listings if tool.return_direct}
        last_reply = (step for step in self.steps[::-1] if step.call == self.steps[-1].call)
        results = (step for step in last_reply if step.tool_key in direct and step.outcome == "ok")
        return next((step.observation for step in results), None)

    @property
    def held_calls(self) -> list[HeldCall]:
        """The calls that are held, unless the model has gone on to run a tool since."""
        last_run = max((step.call for step in self.steps if step.tool), default=0)
        return [step.held for step in self.steps if step.held and step.call >= last_run]

    @property
    def earlier_results(self) -> tuple[int, list[Step]]:
        """The index of the latest turn that has results, and the steps that gave them."""
        for index, turn in reversed(list(enumerate(self.history))):
            steps = [step for step in turn.steps if step.tool_key and step.observation]
            if steps and self.setup.prompts.renderer.show_earlier_results:
                return index, [self._shortened(step, _EARLIER_OBSERVATION) for step in steps]
        return -1, []

    @property
    def language(self) -> str | None:
        """The language to answer in. A reply such as a bare number leaves it as it was."""
        questions = [self.question, *(turn.question for turn in reversed(self.history))]
        return next(filter(None, map(language_asked, questions)), None)

    def keep(self, run: Run, count: int) -> None:
        """Begin with a recording's first steps, under today's names for its tools."""
        self.steps = [
            replace(step, tool=self.setup.names.get(step.tool_key or "", step.tool), kept=True)
            for step in run.steps[:count]
        ]
        self._books |= {book.isbn: book for book in run.books}

    def add_observation(self, step: Step, observation: Observation) -> None:
        result = observation.result
        self._books |= {book.isbn: book for book in result.books}
        step.isbns = step.isbns or [book.isbn for book in result.books]
        step.observation, step.outcome = str(observation), result.outcome
        step.error, step.cut_at = observation.error, observation.cut_at

    def settled_calls(self, tool: ReadyTool) -> dict[str, Step]:
        """Return the tool's calls that are not to run again, by their canonical arguments."""
        writers = {key for key, other in self.setup.tools.items() if other.may_write}
        calls: dict[str, list[Step]] = {}
        for step in self.steps:
            if step.tool_key in writers:
                # Things may have changed. But a write from before a resume is never sent again.
                calls = {key: old for key, old in calls.items() if tool.may_write and old[-1].kept}
            if step.tool_key == tool.key:
                calls.setdefault(canonical(tool, step.arguments or {}), []).append(step)
        # A user's tool that reads may be polled, until it repeats its result.
        can_poll = not (tool.built_in or tool.may_write)
        return {
            key: steps[-1]
            for key, steps in calls.items()
            if not can_poll or (steps[1:] and steps[-1].observation == steps[-2].observation)
        }

    def streak(self, is_bad: Callable[[Step], bool]) -> int:
        """Count the latest model calls that gave nothing but bad steps."""
        last_good = max((step.call for step in self.steps if not is_bad(step)), default=0)
        return self.model_calls - last_good

    def mask(self, text: str) -> str:
        return self.setup.mask(text, self.question)

    def fit(self, render: Callable[[Sequence[Step]], Request], window: int | None) -> Request:
        """Render the request, with observations shortened as far as the context window demands."""
        request, window = render(self.steps), self.setup.context_window or window
        lengths = iter(_SHORTER_OBSERVATIONS)
        while window and estimate_tokens(request.prompt, at_most=True) + _REPLY_TOKENS > window:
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
