"""A question and its steps so far: everything that the next prompt is made from."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import takewhile
from uuid import uuid4

from react_agent.core.calls import canonical, is_same_call
from react_agent.core.history import unfinished
from react_agent.core.records import Records
from react_agent.core.run import HeldCall, Reason, Run, Step, Turn
from react_agent.core.tool import Evidence, Observation, ReadyTool, ToolCall
from react_agent.engines.grounding.given import TrustedTexts
from react_agent.engines.setup import EngineSetup
from react_agent.language.detection import language_asked, language_requested
from react_agent.models.protocol import Request, estimate_tokens
from react_agent.support.errors import ModelFailure
from react_agent.support.text import digest, encodable

MAX_FAULTS = 3  # This many unusable replies in a row, or calls that were not run, end a run.
_REPLY_TOKENS = 256
_EARLIER_RESULT = 1000
_SHORTER_OBSERVATIONS = (1000, 300, 100)


class Transcript:
    """The state of one question, with no model behind it. A dumped prompt needs no more."""

    def __init__(self, setup: EngineSetup, question: str, history: Sequence[Turn] = ()) -> None:
        self.setup = setup
        self.run_id = uuid4().hex
        self.started_at = datetime.now(UTC).isoformat(timespec="milliseconds")
        self.question = encodable(question)
        self.history = list(history)
        self.steps: list[Step] = []
        self.current_call = 0  # The number of the model call whose reply is being read.
        self.variables: Mapping[str, object] = {}  # A PromptTemplate may have more variables.
        self._records = Records(book for turn in history for book in turn.books)
        self.recorded_writes: list[Step] = []  # Each can stand in for the same call, once.

    @property
    def model_calls(self) -> int:
        return self.steps[-1].call if self.steps else 0

    @property
    def steps_used(self) -> int:
        """The model calls that count against the limit. One that was only held does not."""
        return len({step.call for step in self.steps if not step.held})

    @property
    def limit_reached(self) -> str | None:
        """The reason why the next model call must be the last, if there is one."""
        if self.streak(lambda step: step.error in list(Reason)) >= MAX_FAULTS:
            return "The model kept sending calls that were repeated, refused or incomplete."
        if self.steps_used >= self.setup.max_steps:
            return f"The limit of {self.setup.max_steps} steps was reached. Raise --max-steps."
        return None

    @property
    def evidence(self) -> Evidence:
        books = self._records.returned_by(self.steps)
        return Evidence(self.question, tuple(self.steps), books)

    @property
    def sources(self) -> TrustedTexts:
        stated = f"{self.setup.instructions}\n{self.setup.prompts.users_words}"
        return TrustedTexts.of(self.question, self.history, self.steps, stated)

    @property
    def direct_answer(self) -> str | None:
        """The results of the last reply's calls to `return_direct` tools, if it has any."""
        direct = {tool.key for tool, *_ in self.setup.listings if tool.return_direct}
        results = [
            step.observation or ""
            for step in self.steps
            if step.call == self.model_calls and step.tool_key in direct and step.outcome == "ok"
        ]
        return "\n".join(results) if results else None

    @property
    def held_calls(self) -> list[HeldCall]:
        """The calls that were held, and have not run since with their missing values."""
        return [
            held
            for step in self.steps
            if (held := step.held)
            if not any(held.is_completed_by(run) for run in self.steps if run.call > step.call)
        ]

    @property
    def shown_history(self) -> Iterator[Turn]:
        """The earlier turns as the model sees them: with every write, and the latest results."""
        prompts = self.setup.prompts
        renderer = prompts.renderer
        with_results = [t for t in self.history if any(s.tool and s.observation for s in t.steps)]
        for turn in self.history:
            is_latest = renderer.show_earlier_results and with_results and turn is with_results[-1]
            steps = [
                replace(step, observation=self.setup.shorten(self.result_of(step), _EARLIER_RESULT))
                for step in turn.steps
                if (is_latest and step.tool and step.observation)
                or (renderer.show_earlier_writes and step.may_write)
            ]
            only_asks = not turn.steps
            if turn.answer or only_asks or renderer.show_earlier_writes:
                yield Turn(turn.question, turn.answer or prompts.message("no_reply"), steps)

    @property
    def language(self) -> str | None:
        """The language to answer in. A reply such as a bare number leaves it as it was."""
        questions = [self.question, *(turn.question for turn in reversed(self.history))]
        requested = map(language_requested, (self.question, self.setup.instructions))
        return next(filter(None, (*requested, *map(language_asked, questions))), None)

    def call_id(self, place: int, call: ToolCall) -> str:
        """Return the id of the call at a place in `steps`. Each resume of a run gives the same."""
        arguments = self.mask(canonical(call.tool, call.arguments))
        return f"call_{digest([self.run_id, place, call.tool.key, arguments])[:24]}"

    def keep(self, run: Run, count: int) -> None:
        """Begin with a recording's first steps, under today's names for its tools."""
        self.steps = [
            replace(step, tool=self.setup.names.get(step.tool_key or "", step.tool), kept=True)
            for step in run.steps[:count]
        ]
        later = (*run.steps[count:], *run.earlier_writes)
        self.recorded_writes = [step for step in later if step.may_have_worked]
        self._records.add([*run.books, *run.wrong_hits])

    def recorded_write(self, call: ToolCall) -> Step | None:
        """Return the step in which the recording that this run continues has made this write."""
        same = (s for s in self.recorded_writes if is_same_call(call, s.tool_key, s.arguments))
        return next(same, None) if call.tool.may_write else None

    def add_observation(self, step: Step, observation: Observation) -> None:
        result = observation.result
        self._records.add_from(step, result.books)
        step.observation, step.outcome = str(observation), result.outcome
        step.error, step.cut_at = observation.error, observation.cut_at
        if step.write_result == "unknown":  # It has begun, and this is how it ends.
            step.write_result = result.write_result

    def result_of(self, step: Step) -> str:
        is_unknown = step.may_write and step.observation is None
        return self.setup.prompts.message("no_result") if is_unknown else step.observation or ""

    def settled_calls(self, tool: ReadyTool) -> dict[str, Step]:
        """Return the tool's calls that are not to run again, by their canonical arguments."""
        steps = self._standing_writes() if tool.may_write else self._reads_since_the_last_write()
        calls: dict[str, list[Step]] = {}
        for step in (step for step in steps if step.tool_key == tool.key):
            calls.setdefault(canonical(tool, step.arguments or {}), []).append(step)
        # A user's tool that reads may be polled, until it repeats its result.
        can_poll = not (tool.built_in or tool.may_write)
        return {
            key: same[-1]
            for key, same in calls.items()
            if not can_poll or (same[1:] and same[-1].observation == same[-2].observation)
        }

    def standing_write(self, step: Step, call: ToolCall) -> Step | None:
        """Return the same write, if it stands when this step's turn comes.

        A call that was to undo it, earlier in the same reply, may have failed.
        """
        standing = (s for s in self._standing_writes(before=step) if s.may_have_worked)
        return next((s for s in standing if is_same_call(call, s.tool_key, s.arguments)), None)

    def _standing_writes(self, before: Step | None = None) -> list[Step]:
        """Return the last write that worked, and each later one that is unknown or invalid."""
        earlier = [step for turn in unfinished(self.history) for step in turn.steps]
        own = takewhile(lambda step: step is not before, self.steps)
        # The graph engine judges all the calls of one reply before it runs any.
        due = {
            id(s) for s in self.steps if s.tool and s.call == self.current_call and not s.outcome
        }
        standing: list[Step] = []
        for step in (step for step in (*earlier, *own) if step.write_result):
            if step.write_result in ("done", "reused") or id(step) in due:
                standing = [step]
            elif step.write_result == "unknown" or step.outcome == "invalid":
                standing.append(step)
        return standing

    def _reads_since_the_last_write(self) -> list[Step]:
        writers = {key for key, tool in self.setup.tools.items() if tool.may_write}
        writes = (number for number, step in enumerate(self.steps) if step.tool_key in writers)
        return self.steps[max(writes, default=0) :]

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
