"""One question in progress. An engine hands over what it reads, and is told what to run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from react_agent.core.run import (
    FAILED_ANSWER,
    MISSING_VALUE,
    UNASKED,
    HeldCall,
    PromptSetId,
    Run,
    Status,
    Step,
    Turn,
    Usage,
)
from react_agent.core.tool import Observation, ToolCall, call_hook
from react_agent.engines.checks import policy
from react_agent.engines.checks.policy import Advisers, Objection
from react_agent.engines.reading import Fault, FinalAnswer, Reading
from react_agent.engines.setup import ConsentRequest, Setup
from react_agent.engines.transcript import MAX_FAULTS, Transcript
from react_agent.models.messages import Reply
from react_agent.models.protocol import Model, Request
from react_agent.support.text import clip, map_strings
from react_agent.support.threads import Cancellation, Deadline

OnStep = Callable[[Step], None]


@dataclass(frozen=True)
class Ending:
    status: Status
    answer: str | None = None
    error: str | None = None
    model_failed: bool = False
    missing: list[str] = field(default_factory=list)
    chances: dict[str, float] | None = None


class Session(Transcript):
    def __init__(
        self,
        setup: Setup,
        model: Model,
        question: str,
        history: Sequence[Turn] = (),
        on_step: OnStep | None = None,
        cancellation: Cancellation | None = None,
    ) -> None:
        super().__init__(setup, question, history)
        self.model, self.usage = model, Usage()
        self.deadline = Deadline(setup.timeout, cancellation)
        self.advisers = Advisers(
            self._chances_aside if setup.has_probabilities else None,
            self._confirm if setup.confirm else None,
        )
        self.reply_readings: Sequence[Reading] = ()  # An engine sets this if a reply has several.
        self._on_step = on_step or (lambda step: None)
        self._ending: Ending | None = None
        self._last_because: str | None = None
        self._finish_reason: str | None = None

    @property
    def ending(self) -> Ending | None:
        """How the run has ended, or None if the model is to be called again."""
        if self._ending:
            return self._ending
        if (answer := self.direct_answer) is not None:
            return Ending(Status.ANSWERED, answer)
        if not self.steps or self.steps[-1].kept:
            return None
        if self.setup.first_call and any(step.tool for step in self.steps):
            return Ending(Status.CALLED)
        if self.setup.parser == "stock" and self.steps[-1].error == "unreadable":
            error = "The stock parser could not read the completion, as in 2023."
            return Ending(Status.FORMAT_ERROR, error=error)
        allowed = 1 if self.setup.first_call else MAX_FAULTS
        if self.streak(lambda step: step.is_format_error) < allowed:
            return None
        replies = "The reply" if allowed == 1 else f"{allowed} replies in a row"
        causes = ": ".join(filter(None, (self.steps[-1].error, self._finish_reason)))
        error = f"{replies} could not be used ({clip(self.mask(causes), 300)})."
        return Ending(Status.FORMAT_ERROR, error=error)

    @property
    def is_stopped(self) -> bool:
        """Whether a step has ended the run, so that the rest of its reply is not looked at."""
        return self._ending is not None

    def ask_model(
        self, method: Callable[[Request], Reply], request: Request, callbacks: Any
    ) -> Reply:
        self.begin_call()
        self.usage.model_calls += 1
        request = replace(
            request, temperature=self.setup.temperature, deadline=self.deadline, callbacks=callbacks
        )
        reply = self.deadline.run(lambda: method(request))
        self._finish_reason = reply.finish_reason if reply.truncated else None
        self.usage.input_tokens += reply.input_tokens
        self.usage.output_tokens += reply.output_tokens
        return reply

    def begin_call(self) -> None:
        self.current_call, self._last_because = self.model_calls + 1, self.limit_reached

    def review(self, step: Step, reading: Reading) -> ToolCall | None:
        """Record a step with what the checks make of it. Return its call, if that is to run."""
        step.call = self.current_call
        step.completion, step.thought = self.mask(step.completion), self.mask(step.thought)
        call = self.judge(step, reading)
        self.record(step)
        return None if self.setup.first_call else call

    def judge(self, step: Step, reading: Reading) -> ToolCall | None:
        """Fill in the step, and end the run if the step ends it."""
        if isinstance(reading, FinalAnswer):
            self._judge_answer(step, self.mask(reading.text))
        elif self._last_because:
            self._send_back(step, Objection("no_answer", self.setup.correction("no_answer")))
            self._ending = Ending(Status.STEP_LIMIT, error=self._last_because)
        elif isinstance(reading, Fault):
            correction = self.setup.correction(reading.kind, reading.detail)
            self._send_back(step, Objection(reading.kind, correction))
        elif objection := policy.check_call(reading, self, self.advisers):
            self._hold(step, self._masked(reading), objection)
        else:
            self.accept(step, reading)
            return reading
        return None

    def accept(self, step: Step, call: ToolCall) -> None:
        tool, step.arguments, step.input, _ = self._masked(call)
        step.tool, step.tool_key = self.setup.names[tool.key], tool.key

    def run_tool(self, step: Step, call: ToolCall) -> Observation:
        return self.deadline.run(lambda: self.setup.observe(call, self.evidence))

    def record(self, step: Step) -> None:
        self.steps.append(step)
        self._on_step(step)

    def record_observation(self, step: Step, observation: Observation) -> None:
        self.add_observation(step, observation)
        facts = call_hook(self.setup.tools[str(step.tool_key)], "values", self.evidence) or {}
        step.facts = step.facts or [self.mask(str(fact)) for fact in facts.values() if fact]
        self._on_step(step)

    def to_run(self, ending: Ending) -> Run:
        """Return the run so far, with this ending and with its answer not yet checked."""
        is_failure = ending.status not in (Status.ANSWERED, Status.NEEDS_INPUT, Status.INTERRUPTED)
        if self._first_answer and is_failure:
            ending = Ending(Status.ANSWERED, self._first_answer)
        last_outcomes = {step.tool_key: step.outcome for step in self.steps if step.outcome}
        return Run(
            question=self.question,
            status=ending.status,
            answer=ending.answer,
            error=ending.error,
            missing=ending.missing,
            chances=ending.chances,
            grounded=False,
            outage=ending.model_failed or "unavailable" in last_outcomes.values(),
            books=list(self.evidence.books),
            steps=list(self.steps),
            history=self.history,
            model="",
            prompt_set=PromptSetId(self.setup.prompts.ref, self.setup.prompts.sha256),
            settings={"tools": [tool.to_record() for tool in self.setup.tools.values()]},
            usage=replace(self.usage, seconds=round(self.deadline.elapsed, 3)),
        )

    @property
    def _first_answer(self) -> str | None:
        """The answer that was sent back. It stands unless a second one passes."""
        return next((step.answer for step in self.steps if step.answer), None)

    def _judge_answer(self, step: Step, answer: str) -> None:
        if held := self.held_calls:
            missing = list(dict.fromkeys(name for call in held for name in call.missing))
            self._ending = Ending(Status.NEEDS_INPUT, answer, missing=missing)
            return
        first = self._first_answer
        if self._last_because and not first:
            self._ending = Ending(Status.STEP_LIMIT, answer, self._last_because)
            return
        draft = self.to_run(Ending(Status.ANSWERED, answer))
        if not (objection := policy.check_answer(draft, self)):
            self._ending = Ending(Status.ANSWERED, answer)
        elif first:
            step.error, step.answer = FAILED_ANSWER, answer
            self._ending = Ending(Status.ANSWERED, first)
        else:
            step.answer = answer
            self._send_back(step, objection)

    def _hold(self, step: Step, call: ToolCall, objection: Objection) -> None:
        self._send_back(step, objection)
        if objection.kind in (MISSING_VALUE, UNASKED):
            step.held = HeldCall(call.tool.key, call.input, call.arguments, list(objection.missing))
        if objection.kind == UNASKED:
            self._ending = Ending(Status.NEEDS_INPUT, step.observation)

    def _send_back(self, step: Step, objection: Objection) -> None:
        step.error, step.observation = objection.kind, self.mask(objection.message)

    def _masked(self, call: ToolCall) -> ToolCall:
        arguments = map_strings(call.arguments, self.mask)
        return call._replace(arguments=arguments, input=self.mask(call.input))

    def _confirm(self, call: ToolCall) -> bool:
        assert self.setup.confirm
        calls = (each for each in self.reply_readings if isinstance(each, ToolCall))
        writes = [each for each in calls if each.tool.may_write and not each.fault] or [call]
        number = next(n for n, each in enumerate(writes, 1) if each is call)
        name = self.setup.names[call.tool.key]
        with self.deadline.paused():
            return self.setup.confirm(ConsentRequest(name, self._masked(call), number, len(writes)))

    def _chances_aside(self, request: Request, options: Sequence[str]) -> list[float]:
        request = replace(request, deadline=self.deadline)
        return self.deadline.run(lambda: self.model.chances_aside(request, options))
