"""A saved run that stands in for the model, the checks and the tools."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from react_agent.core.calls import Fault, Reading
from react_agent.core.records import Records
from react_agent.core.run import TRUNCATED, Run, Status, Step
from react_agent.core.tool import Observation, Result, ToolCall
from react_agent.engines.ending import Ending, recorded_ending
from react_agent.engines.session import OnStep, Session
from react_agent.engines.setup import EngineSetup
from react_agent.models.messages import Reply
from react_agent.models.protocol import Capabilities, Model, Request
from react_agent.support.errors import ReplayMismatch
from react_agent.support.text import difference
from react_agent.support.threads import Cancelled


class Replay(Session):
    """A session in which each step is judged as it was at the time, whatever today's rules say.

    The prompts are rendered again, and one that differs raises ReplayMismatch.
    """

    def __init__(
        self, setup: EngineSetup, saved: Run, question: str, on_step: OnStep | None
    ) -> None:
        # Turn off all that would need a live model, or would ask the host again.
        setup = replace(
            setup,
            guide=False,
            context_window=None,
            first_call=bool(saved.settings.get("first_call")),
            approve=None,
            capabilities=Capabilities(),
            output_type=None,
            asks_which_records=False,
        )
        super().__init__(setup, _RecordedModel(saved), question, saved.history, on_step)
        self._saved = saved
        self.closing = list(saved.closing)
        # With another parser, steps are judged afresh, to see how it reads the same completions.
        recorded_parser = saved.settings.get("parser", setup.parser)
        self._has_other_parser = recorded_parser != setup.parser
        kept_steps = [step for step in saved.steps if step.kept]
        self.keep(saved, len(kept_steps))
        self.recorded_writes = list(saved.earlier_writes)

    @property
    def ending(self) -> Ending | None:
        if self._has_other_parser and super().ending:
            return super().ending
        if self._is_recording_over:
            return recorded_ending(self._saved)
        return None

    @property
    def is_stopped(self) -> bool:
        return super().is_stopped or self._is_recording_over

    @property
    def _is_recording_over(self) -> bool:
        return len(self.steps) >= len(self._saved.steps)

    def judge(self, step: Step, reading: Reading) -> ToolCall | None:
        """Fill in the step from the recording. Return its call, if that ran at the time."""
        if self._has_other_parser:
            return super().judge(step, reading)
        saved = self._saved.steps[len(self.steps)]
        step.thought = saved.thought
        step.made_up = saved.made_up
        step.input_tokens = saved.input_tokens
        step.output_tokens = saved.output_tokens
        step.seconds = saved.seconds

        if saved.tool:
            tool = self.setup.tools[saved.tool_key or saved.tool]
            call = ToolCall(tool, arguments=saved.arguments or {}, input=saved.input or "")
            self.accept(step, call)
            step.write_result = saved.write_result
            return call

        step.error = saved.error
        step.observation = saved.observation
        step.write_result = saved.write_result
        step.held = saved.held
        step.refused = saved.refused
        step.answer = saved.answer
        # Word the correction with today's prompt set, so that a change to it shows as a mismatch.
        if isinstance(reading, Fault) and reading.kind == saved.error:
            correction = self.setup.correction(reading.kind, reading.detail)
            step.observation = self.mask(correction)
        return None

    def run_tool(self, step: Step, call: ToolCall) -> Observation:
        """Return the recorded result of the step's call, and run nothing."""
        saved = self._saved.steps[self.place_of(step)]
        saved_key = saved.tool_key or saved.tool
        if saved_key != step.tool_key or saved.input != step.input:
            raise ReplayMismatch(f"The recording has no result of {step.tool} for {step.input!r}.")
        step.may_write = saved.may_write
        if saved.observation is None:  # The recorded run was stopped here.
            raise Cancelled
        records = Records([*self._saved.books, *self._saved.wrong_hits])
        books = records.returned_by([saved])
        result = Result(saved.observation, outcome=saved.outcome or "ok", books=books)
        step.facts = saved.facts
        step.isbns = saved.isbns  # An older run lacks the records of its wrong hits.
        return Observation.of(result.text, result, error=saved.error, cut_at=saved.cut_at)

    def to_run(self, ending: Ending) -> Run:
        """Return the run. If the replay was stopped or timed out, use the recorded ending."""
        if ending.status in (Status.INTERRUPTED, Status.TIMEOUT):
            ending = recorded_ending(self._saved)
        return super().to_run(ending)

    def with_subject(self, run: Run) -> Run:
        """Give the run what the closing requests decided at the time."""
        saved = self._saved
        if run.answer != saved.answer:  # Another parser has read the completions.
            return super().with_subject(replace(run, closing=[]))
        return replace(
            run,
            match=saved.match,
            book=saved.book,
            books=saved.books,
            wrong_hits=saved.wrong_hits,
            output=saved.output,
            error=saved.error,
        )


class _RecordedModel(Model):
    """Gives the recorded replies in order, as long as the prompts are the same."""

    def __init__(self, run: Run) -> None:
        self.context_window = run.settings.get("context")
        self._run = run
        self._replies = _first_step_of_each_reply(run.steps)

    def complete(self, request: Request) -> Reply:
        step = self._next_reply(request)
        return Reply(step.completion, truncated=step.error == TRUNCATED)

    def call_tools(self, request: Request) -> Reply:
        step = self._next_reply(request)
        reply = Reply.from_record(step.completion)
        return replace(reply, truncated=step.error == TRUNCATED)

    def chances(self, request: Request, options: Sequence[str]) -> tuple[list[float], int]:
        """Return the recorded probability of each option, and a token count of 0."""
        self._next_reply(request)
        recorded = self._run.chances or {}
        return [recorded.get(option, 0) for option in options], 0

    def _next_reply(self, request: Request) -> Step:
        number, step = next(self._replies, (0, None))
        if not step:
            raise ReplayMismatch("The agent asks the model once more than the recording did.")
        if request.prompt != step.prompt:
            raise ReplayMismatch(
                f"The prompt of step {number} has changed since the recording. "
                f"To go on live from there, add --from-step {number}.\n"
                + difference(step.prompt, request.prompt, "recorded", "now")
            )
        return step


def _first_step_of_each_reply(steps: Sequence[Step]) -> Iterator[tuple[int, Step]]:
    """Yield each step that began a reply in the recorded run, with its number from 1."""
    previous_call = None
    for number, step in enumerate(steps, 1):
        # One reply of the graph engine can make several steps.
        continues_a_reply = step.call > 0 and step.call == previous_call
        if not step.kept and not continues_a_reply:
            yield number, step
        previous_call = step.call
