"""A question and its steps so far: everything that the next prompt is made from."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain
from uuid import uuid4

from react_agent.core.calls import canonical, is_same_call
from react_agent.core.records import Records
from react_agent.core.run import HeldCall, Reason, Run, Step, Turn
from react_agent.core.tool import Evidence, Observation, ToolCall
from react_agent.engines.grounding.given import TrustedTexts
from react_agent.engines.setup import EngineSetup
from react_agent.language.detection import language_requested, language_requested_or_used
from react_agent.models.protocol import Request, estimate_tokens
from react_agent.support.errors import ModelFailure
from react_agent.support.text import digest, encodable

MAX_FAULTS = 3  # This many unusable replies in a row, or calls that were not run, end a run.
_REPLY_TOKENS = 256  # The room that a prompt must leave in the context window.
_LONGEST_EARLIER_RESULT = 1000
_SHORTER_OBSERVATIONS = (1000, 300, 100)  # The lengths to try, until a prompt fits.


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
        self._records = Records(chain.from_iterable(turn.books for turn in history))
        self.recorded_writes: list[Step] = []  # Each can stand in for the same call, once.

    @property
    def model_calls(self) -> int:
        """The number of the model call that wrote the latest step."""
        return self.steps[-1].call if self.steps else 0

    @property
    def steps_used(self) -> int:
        """The model calls that count against the limit. One whose calls were all held does not."""
        return len({step.call for step in self.steps if not step.held})

    @property
    def limit_reached(self) -> str | None:
        """The reason why the next model call must be the last, if there is one."""
        objections_in_a_row = self.streak(lambda step: step.error in list(Reason))
        if objections_in_a_row >= MAX_FAULTS:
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
        """The texts that can be a value's source. A user's edits to the prompt count too."""
        stated = f"{self.setup.instructions}\n{self.setup.prompts.users_words}"
        return TrustedTexts.of(self.question, self.history, self.steps, stated)

    @property
    def direct_answer(self) -> str | None:
        """The results of the last reply's calls to `return_direct` tools, if it has any."""
        tools = [listing.tool for listing in self.setup.listings]
        direct_keys = {tool.key for tool in tools if tool.return_direct}
        last_reply = [step for step in self.steps if step.call == self.model_calls]
        results = []
        for step in last_reply:
            if step.tool_key in direct_keys and step.outcome == "ok":
                results.append(step.observation or "")
        return "\n".join(results) if results else None

    @property
    def held_calls(self) -> list[HeldCall]:
        """The calls that wait for a value or for the user's yes, and have not run since."""
        still_held = []
        for step in self.steps:
            if not step.held:
                continue
            later_steps = [later for later in self.steps if later.call > step.call]
            if not any(step.held.is_completed_by(later) for later in later_steps):
                still_held.append(step.held)
        return still_held

    @property
    def shown_history(self) -> Iterator[Turn]:
        """The earlier turns as the model sees them: with every write, and the latest results."""
        prompts = self.setup.prompts
        latest = _latest_turn_with_results(self.history)
        for turn in self.history:
            with_results = prompts.renderer.show_earlier_results and turn is latest
            steps = self._shown_steps(turn, with_results=with_results)
            # A turn with steps and no answer is in the history only for the sake of its writes.
            is_only_for_writes = bool(turn.steps) and not turn.answer
            if not is_only_for_writes or prompts.renderer.show_earlier_writes:
                answer = turn.answer or prompts.message("no_reply")
                yield Turn(turn.question, answer, steps)

    def _shown_steps(self, turn: Turn, *, with_results: bool) -> list[Step]:
        """Return the steps of an earlier turn that the model sees, with shortened results."""
        with_writes = self.setup.prompts.renderer.show_earlier_writes
        shown = []
        for step in turn.steps:
            is_shown_result = with_results and _has_a_result(step)
            is_shown_write = with_writes and step.may_write
            if is_shown_result or is_shown_write:
                result = self.setup.shorten(self.result_of(step), _LONGEST_EARLIER_RESULT)
                shown.append(replace(step, observation=result))
        return shown

    @property
    def language(self) -> str | None:
        """The language to answer in.

        One that the question or the instructions request wins. Otherwise the latest question that
        requests or uses a language decides, so a message such as "42" changes nothing.
        """
        for text in (self.question, self.setup.instructions):
            if requested := language_requested(text):
                return requested
        earlier_questions = [turn.question for turn in reversed(self.history)]
        for question in (self.question, *earlier_questions):
            if language := language_requested_or_used(question):
                return language
        return None

    def call_id(self, place: int, call: ToolCall) -> str:
        """Return the id of the call at a place in `steps`. Each resume of a run gives the same."""
        arguments = self.mask(canonical(call.tool, call.arguments))
        call_hash = digest([self.run_id, place, call.tool.key, arguments])
        return f"call_{call_hash[:24]}"

    def keep(self, run: Run, count: int) -> None:
        """Begin with a recording's first steps, under today's names for its tools.

        The recording's other writes have happened too. They are remembered, so that the same call
        gets the recorded result and is not made twice.
        """
        kept_steps = []
        for step in run.steps[:count]:
            name = self.setup.names.get(step.tool_key or "", step.tool)
            kept_steps.append(replace(step, tool=name, kept=True))
        self.steps = kept_steps
        later = (*run.steps[count:], *run.earlier_writes)
        self.recorded_writes = [step for step in later if step.may_have_worked]
        self._records.add([*run.books, *run.wrong_hits])

    def recorded_write(self, call: ToolCall) -> Step | None:
        """Return the step in which the recording that this run continues has made this write."""
        if not call.tool.may_write:
            return None
        for step in self.recorded_writes:
            if is_same_call(call, step.tool_key, step.arguments):
                return step
        return None

    def add_observation(self, step: Step, observation: Observation) -> None:
        """Write a call's result into its step, and keep the records that it returned."""
        result = observation.result
        self._records.add_from(step, result.books)
        step.observation = str(observation)
        step.outcome = result.outcome
        step.error = observation.error
        step.cut_at = observation.cut_at
        if step.write_result == "unknown":  # The write has begun, so its result says how it ended.
            step.write_result = result.write_result

    def result_of(self, step: Step) -> str:
        """Return a step's observation, or the message for a write that gave none."""
        if step.may_write and step.observation is None:
            return self.setup.prompts.message("no_result")
        return step.observation or ""

    def streak(self, is_bad: Callable[[Step], bool]) -> int:
        """Count the model calls in a row, back from the latest, that gave only bad steps."""
        good_calls = [step.call for step in self.steps if not is_bad(step)]
        return self.model_calls - max(good_calls, default=0)

    def mask(self, text: str) -> str:
        return self.setup.mask(text, self.question)

    def fit(self, render: Callable[[Sequence[Step]], Request], window: int | None) -> Request:
        """Render the request, with observations shortened as far as the context window demands.

        `window` is the model's own, in tokens, and the setup's overrides it. With neither, nothing
        is shortened. Secrets are masked in either case.
        """
        request = render(self.steps)
        window = self.setup.context_window or window
        lengths = iter(_SHORTER_OBSERVATIONS)
        while window and _tokens_needed(request) > window:
            length = next(lengths, None)
            if length is None:
                raise ModelFailure(
                    f"The prompt does not fit the model's context of {window} tokens. Offer fewer "
                    "tools with --only, shorten the question, or raise REACT_AGENT_CONTEXT."
                )
            shorter_steps = [self._shortened(step, length) for step in self.steps]
            request = render(shorter_steps)
        return request.map_text(self.mask)

    def _shortened(self, step: Step, length: int) -> Step:
        """Return a copy of the step, with its observation cut to this length."""
        observation = step.observation
        if observation:
            observation = self.setup.shorten(observation, length)
        return replace(step, observation=observation)


def _tokens_needed(request: Request) -> int:
    """Estimate how much of the context window the prompt and its reply take."""
    return estimate_tokens(request.prompt, at_most=True) + _REPLY_TOKENS


def _latest_turn_with_results(history: Sequence[Turn]) -> Turn | None:
    for turn in reversed(history):
        if any(_has_a_result(step) for step in turn.steps):
            return turn
    return None


def _has_a_result(step: Step) -> bool:
    return bool(step.tool and step.observation)
