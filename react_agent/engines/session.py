"""One question in progress. An engine hands over what it reads, and is told what to run."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from react_agent.core.approval import LATER
from react_agent.core.calls import Fault, FinalAnswer, Reading
from react_agent.core.host import Host, hosted_by
from react_agent.core.run import (
    NO_ANSWER,
    ClosingRequest,
    HeldCall,
    Reason,
    Run,
    Step,
    Turn,
)
from react_agent.core.tool import Observation, Result, ToolCall, call_hook
from react_agent.core.usage import Usage
from react_agent.engines.approving import proposal, verdict_of
from react_agent.engines.checks import arguments, policy
from react_agent.engines.checks.policy import NeedsApproval, Objection
from react_agent.engines.ending import Ending, LastReply, ending_by_last_step, ending_of
from react_agent.engines.run_making import checked_run, unchecked_run
from react_agent.engines.settled_calls import standing_write
from react_agent.engines.setup import EngineSetup
from react_agent.engines.transcript import Transcript
from react_agent.models.messages import Reply
from react_agent.models.protocol import Model, Request
from react_agent.support.errors import ModelFailure
from react_agent.support.logs import log_exception
from react_agent.support.text import map_strings
from react_agent.support.threads import Cancellation, Deadline

OnStep = Callable[[Step], None]


class Session(Transcript):
    """A transcript with a model and a deadline. It judges each reply, and runs the calls."""

    def __init__(
        self,
        setup: EngineSetup,
        model: Model,
        question: str,
        history: Sequence[Turn] = (),
        on_step: OnStep | None = None,
        cancellation: Cancellation | None = None,
    ) -> None:
        super().__init__(setup, question, history)
        self.model = model
        self.context: Any = None  # It is for the tools alone, and no Run holds it.
        self.usage = Usage()
        self.reply_usage = Usage()  # The last reply's, until one of its steps has taken it.
        self.adjustments: set[str] = set()
        self.deadline = Deadline(setup.timeout, cancellation)
        self.closing: list[ClosingRequest] = []
        # Called before and after each write, so that the caller can save the run so far.
        self.note_writes: Callable[[], None] = lambda: None
        self.reply_readings: Sequence[Reading] = ()  # An engine sets this if a reply has several.
        self._on_step = on_step or (lambda step: None)
        self.last_reply = LastReply()

    @property
    def ending(self) -> Ending | None:
        """How the run has ended, or None if the model is to be called again."""
        return ending_of(self, self.last_reply)

    @property
    def is_stopped(self) -> bool:
        """Whether a step has ended the run, so that the rest of its reply is not looked at."""
        return ending_by_last_step(self, self.last_reply) is not None

    def ask_model(
        self, method: Callable[[Request], Reply], request: Request, callbacks: Any
    ) -> Reply:
        """Call one of the model's methods within the deadline, and count what that used."""
        self.begin_call()
        self.usage += Usage(model_calls=1)
        request = replace(
            request,
            deadline=self.deadline,
            callbacks=callbacks,
            temperature=self.setup.temperature,
        )
        began = time.monotonic()
        try:
            reply = self.deadline.run(lambda: method(request))
        except ModelFailure:
            log_exception("The model failed.", self.setup.mask)
            raise
        if reply.truncated:
            self.last_reply.finish_reason = reply.finish_reason
        self.usage += reply.usage
        self.reply_usage = replace(reply.usage, seconds=time.monotonic() - began)
        self.adjustments |= reply.adjustments
        return reply

    def begin_call(self) -> None:
        """Number the next model call, and note whether it must be the last."""
        self.current_call = self.model_calls + 1
        self.last_reply = LastReply(reason_for_final_call=self.limit_reached)

    def review(self, step: Step, reading: Reading) -> ToolCall | None:
        """Record a step with what the checks make of it. Return its call, if that is to run."""
        step.call = self.current_call
        step.completion = self.mask(step.completion)
        step.thought = self.mask(step.thought)
        step.input_tokens = self.reply_usage.input_tokens
        step.output_tokens = self.reply_usage.output_tokens
        step.seconds = round(self.reply_usage.seconds, 3)
        self.reply_usage = Usage()
        call = self.judge(step, reading)
        self.record(step)
        if self.setup.first_call:  # The choice of tool is recorded, and nothing runs.
            return None
        return call

    def judge(self, step: Step, reading: Reading) -> ToolCall | None:
        """Fill in the step from what the model wrote. Return its call, if that is to run."""
        if isinstance(reading, FinalAnswer):
            self.last_reply.answer = self.mask(reading.text)
        elif self.last_reply.reason_for_final_call:  # At a limit, only an answer will do.
            correction = self.setup.correction(NO_ANSWER)
            self._send_back(step, Objection(NO_ANSWER, correction))
        elif isinstance(reading, Fault):
            correction = self.setup.correction(reading.kind, reading.detail)
            self._send_back(step, Objection(reading.kind, correction))
        else:
            return self._judge_call(step, reading)
        return None

    def accept(self, step: Step, call: ToolCall) -> None:
        """Write the call into its step, with secrets masked."""
        masked = self._masked(call)
        step.arguments = masked.arguments
        step.input = masked.input
        step.tool = self.setup.names[call.tool.key]
        step.tool_key = call.tool.key
        if call.tool.may_write and not self.setup.first_call:
            step.write_result = "not_started"

    def run_and_record(self, step: Step, call: ToolCall) -> Observation:
        observation = self.run_tool(step, call)
        self.record_observation(step, observation)
        return observation

    def run_tool(self, step: Step, call: ToolCall) -> Observation:
        """Run a call within the deadline. A write that was made already is not made again."""
        self.deadline.check()
        # With --from-step, the recording that this run continues may have made the write.
        if recorded := self.recorded_write(call):
            self.recorded_writes.remove(recorded)
            step.may_write = True
            return self._reuse_write(step, recorded)
        if call.tool.may_write:
            if same_write := standing_write(step, call, self):
                return self._reuse_write(step, same_write)
            self._begin_write(step)

        call_id = self.call_id(self.place_of(step), call)
        host = Host(self.context, self.setup.timeout, call_id)
        began = time.monotonic()
        try:
            with hosted_by(host):
                return self.deadline.run(lambda: self.setup.observe(call, self.evidence))
        finally:
            step.seconds = round(step.seconds + time.monotonic() - began, 3)

    def place_of(self, step: Step) -> int:
        """Return the index of this very step. `list.index` could find an equal one."""
        return next(place for place, own in enumerate(self.steps) if own is step)

    def _reuse_write(self, step: Step, earlier: Step) -> Observation:
        """Give a step the result of an earlier step that made the same write."""
        step.write_result = "unknown" if earlier.write_result == "unknown" else "reused"
        result = Result(self.result_of(earlier), outcome=earlier.outcome or "unavailable")
        return Observation.of(result.text, result, error=earlier.error, cut_at=earlier.cut_at)

    def _begin_write(self, step: Step) -> None:
        """Save that a write is starting, so that it is known even if the process is killed.

        If saving fails, the tool is not called, and the step says so.
        """
        step.may_write = True
        step.write_result = "unknown"
        try:
            self.note_writes()
        except BaseException:
            step.may_write = False
            step.write_result = "not_started"
            raise

    def record(self, step: Step) -> None:
        self.steps.append(step)
        if not self.last_reply.pending:  # That step is reported when it is resumed.
            self._report(step)

    def record_observation(self, step: Step, observation: Observation) -> None:
        """Complete a step with its result and its tool's facts, and report it."""
        self.add_observation(step, observation)
        tool = self.setup.tools[str(step.tool_key)]
        facts = call_hook(tool, "values", self.evidence) or {}
        if not step.facts:  # A replay has filled them in from the recording.
            step.facts = [self.mask(str(fact)) for fact in facts.values() if fact]
        if step.may_write:
            self.note_writes()
        self._report(step)

    def to_run(self, ending: Ending) -> Run:
        """Return the run so far, with this ending and with its answer checked."""
        seconds = round(self.usage.seconds + self.deadline.elapsed, 3)
        usage = replace(self.usage, seconds=seconds)
        run = unchecked_run(self, ending, usage, self.closing)
        return checked_run(self.with_subject(run), self)

    def with_subject(self, run: Run) -> Run:
        """Return the run with the books that its question is about, if the tools give any."""
        return self.setup.answer_checks.with_subject(run)

    def _judge_call(self, step: Step, call: ToolCall) -> ToolCall | None:
        """Put a call through the checks, and then to `approve` if it needs that."""
        score_replies = self._score_replies if self.setup.capabilities.probabilities else None
        verdict = policy.check_call(call, self, score_replies)
        if not isinstance(verdict, NeedsApproval):
            return self.settle(step, call, verdict)

        assert self.setup.approve
        proposed = proposal(call, self, self.reply_readings)
        if self.setup.approve == LATER:  # The run stops here, and `resume` brings the verdict.
            self.accept(step, call)
            self.last_reply.pending = proposed
            return None
        self.deadline.check()
        with self.deadline.paused():
            answer = verdict_of(self.setup.approve, proposed, self.mask)
        verdict = policy.after_approval(call, self, answer)
        return self.settle(step, call, verdict)

    def settle(self, step: Step, call: ToolCall, verdict: ToolCall | Objection) -> ToolCall | None:
        """Fill in a call's step from the verdict on it. Return the call if it is to run.

        The verdict is the call to run, or an objection. A call that waits for the user's value or
        confirmation is stored as `step.held`, and one that was denied as `step.refused`.
        """
        if isinstance(verdict, ToolCall):
            will_run = not self.setup.first_call
            step.made_up = will_run and arguments.rests_on_a_guess(call, self)
            self.accept(step, verdict)
            return verdict

        self._send_back(step, verdict)
        masked = self._masked(call)
        not_run = HeldCall(
            tool_key=call.tool.key,
            input=masked.input,
            arguments=masked.arguments,
            missing=list(verdict.missing),
            suppliers=list(verdict.suppliers),
        )
        if verdict.kind in (Reason.MISSING_VALUE, Reason.UNASKED):
            step.held = not_run
        elif verdict.kind == Reason.DECLINED:
            step.refused = not_run
            step.write_result = "refused"
        return None

    def _send_back(self, step: Step, objection: Objection) -> None:
        """Make the objection the step's error, and its message the observation."""
        message = objection.message
        step.error = objection.kind
        step.observation = None if message is None else self.mask(message)

    def _masked(self, call: ToolCall) -> ToolCall:
        masked_arguments = map_strings(call.arguments, self.mask)
        return call._replace(arguments=masked_arguments, input=self.mask(call.input))

    def _report(self, step: Step) -> None:
        with self.deadline.paused():  # A stream waits here for its reader.
            self._on_step(step)

    def _score_replies(self, request: Request, options: Sequence[str]) -> list[float]:
        """Return the probability of each option as the model's reply to a check's question."""
        request = replace(request, deadline=self.deadline)
        return self.deadline.run(lambda: self.model.chances_aside(request, options))
