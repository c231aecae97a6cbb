"""One question in progress: its limits, and the rules by which a reply is accepted.

An engine decides how to talk to the model. Everything that makes a status true is here.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from react_agent.core.run import DECLINED, REPEATED, Run, Status, Step, Usage
from react_agent.core.tool import Observation, ToolCall
from react_agent.engines.guidance import facts_of
from react_agent.engines.replay import Tape
from react_agent.engines.setup import MAX_OBSERVATION, Setup
from react_agent.engines.transcript import Transcript
from react_agent.models.messages import Reply
from react_agent.models.protocol import Request
from react_agent.support.text import clip, map_strings
from react_agent.support.threads import Cancellation, Deadline

MAX_FAULTS = 3  # This many unusable replies in a row, or repeated actions, end a run.

OnStep = Callable[[Step], None]


@dataclass(frozen=True)
class Ending:
    status: Status
    answer: str | None = None
    error: str | None = None
    model_failed: bool = False
    chances: dict[str, float] | None = None


class Session(Transcript):
    def __init__(
        self,
        setup: Setup,
        question: str,
        history: Sequence[Run] = (),
        on_step: OnStep | None = None,
        cancellation: Cancellation | None = None,
    ) -> None:
        super().__init__(setup, question, history)
        self.usage = Usage()
        self.deadline = Deadline(setup.timeout, cancellation)
        self.tape: Tape | None = None  # In a replay, this stands in for the tools.
        self._on_step = on_step or (lambda step: None)
        self._finish_reason: str | None = None

    @property
    def recorded_step(self) -> Step | None:
        """In a replay, the step that comes next."""
        return self.tape.recorded(len(self.steps), self.setup.parser) if self.tape else None

    @property
    def limit_reached(self) -> str | None:
        """The reason why the next model call must be the last, if there is one."""
        if self._streak(lambda step: step.error == REPEATED) >= MAX_FAULTS:
            return "The model kept repeating an action."
        if self.model_calls >= self.setup.max_steps:
            return f"The limit of {self.setup.max_steps} steps was reached. Raise --max-steps."
        return None

    @property
    def early_ending(self) -> Ending | None:
        """How the run ends without another model call, if it does."""
        if not self.steps or self.steps[-1].kept:
            return None
        if self.setup.first_call and any(step.tool for step in self.steps):
            return Ending(Status.CALLED)
        if self.setup.parser == "stock" and self.steps[-1].error == "unreadable":
            error = "The stock parser could not read the completion, as in 2023."
            return Ending(Status.FORMAT_ERROR, error=error)
        allowed = 1 if self.setup.first_call else MAX_FAULTS
        if self._streak(lambda step: not step.tool and step.error != REPEATED) < allowed:
            return None
        replies = "The reply" if allowed == 1 else f"{allowed} replies in a row"
        causes = ": ".join(filter(None, (self.steps[-1].error, self._finish_reason)))
        error = f"{replies} could not be used ({clip(self.mask(causes), 300)})."
        return Ending(Status.FORMAT_ERROR, error=error)

    @property
    def tool_is_down(self) -> bool:
        last_outcomes = {step.tool_key: step.outcome for step in self.steps if step.outcome}
        return "unavailable" in last_outcomes.values()

    def call_model(
        self, method: Callable[[Request], Reply], request: Request, callbacks: Any
    ) -> Reply:
        self.usage.model_calls += 1
        request = replace(
            request, temperature=self.setup.temperature, deadline=self.deadline, callbacks=callbacks
        )
        reply = self.deadline.run(lambda: method(request))
        self._finish_reason = reply.finish_reason if reply.truncated else None
        self.usage.input_tokens += reply.input_tokens
        self.usage.output_tokens += reply.output_tokens
        return reply

    def call_tool(self, call: ToolCall) -> Observation:
        if self.tape:
            name = self.setup.names[call.tool.key]
            return self.tape.observation(call.tool.key, name, self.mask(call.input))
        return self.deadline.run(lambda: self.setup.observe(call, self.evidence))

    def answered(self, answer: str, limit: str | None = None) -> Ending:
        return Ending(Status.STEP_LIMIT if limit else Status.ANSWERED, self.mask(answer), limit)

    def rejected(self, step: Step, fault: str, detail: str = "") -> Step:
        """Return the step with a correction for the model. `fault` is the key of that message."""
        names = ", ".join(self.setup.names.values())
        correction = self.setup.prompts.message(fault, detail=detail, tool_names=names)
        return replace(step, error=fault, observation=self.mask(correction))

    def reviewed(self, step: Step, call: ToolCall, earlier: Transcript) -> Step:
        """Return the step with its call filled in, or rejected as a repeat or by the user."""
        tool, text, recorded = call.tool, self.mask(call.input), self.recorded_step
        name, repeated = self.setup.names[tool.key], earlier.settled_calls(tool).get(text)
        if recorded:  # The rules of the release that made the recording hold.
            same = (
                old for old in self.steps[::-1] if (old.tool_key, old.input) == (tool.key, text)
            )
            repeated = next(same, None) if recorded.error == REPEATED else None
        if repeated:
            result = clip(repeated.observation or "", MAX_OBSERVATION // 4)
            return self.rejected(step, REPEATED, result)
        if recorded.error == DECLINED if recorded else not self._is_allowed(name, call):
            return self.rejected(step, DECLINED, name)
        arguments = map_strings(call.arguments, self.mask)
        return replace(step, tool=name, tool_key=tool.key, input=text, arguments=arguments)

    def record(self, step: Step) -> None:
        self.steps.append(step)
        self._on_step(step)

    def record_observation(self, step: Step, observation: Observation) -> None:
        self.add_observation(step, observation)
        step.facts = [self.mask(fact) for fact in facts_of(step, self)]
        self._on_step(step)

    def _is_allowed(self, name: str, call: ToolCall) -> bool:
        if not (call.tool.needs_consent and self.setup.confirm):
            return True
        with self.deadline.paused():
            return self.setup.confirm(name, self.mask(call.input))

    def _streak(self, is_bad: Callable[[Step], bool]) -> int:
        """Count the latest model calls that gave nothing but bad steps."""
        last_good = max((step.call for step in self.steps if not is_bad(step)), default=0)
        return self.model_calls - last_good
