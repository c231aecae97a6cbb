"""One question in progress: its steps, its limits, and the faults that end it.

An engine decides how to talk to the model; everything that makes a status true is here.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from react_agent.core.model import Completion, Model, Request, estimate_tokens
from react_agent.core.recording import Tape
from react_agent.core.run import REPEATED, Run, Status, Step, Usage
from react_agent.core.tool import Evidence, ReadyTool, Result, ToolCall, wrong_arguments
from react_agent.core.trail import Trail
from react_agent.prompting.prompt_set import Listing, PromptSet
from react_agent.support.errors import ModelFailure, Unavailable
from react_agent.support.text import clip, encodable, one_line
from react_agent.support.threads import Deadline, OutOfTime, start

MAX_OBSERVATION = 4000
MAX_FAULTS = 3  # in a row; and as many repeats
_REPLY_TOKENS = 256
_SQUEEZES = (1000, 300, 100)

OnStep = Callable[[Step], None]


@dataclass(frozen=True)
class Setup:
    """What stays the same from one question to the next."""

    prompts: PromptSet
    listings: Sequence[Listing]
    redact: Callable[[str], str]
    max_steps: int
    timeout: float
    guide: bool
    parser: str
    temperature: float | None
    first_call: bool
    context: int | None
    run_tool: Callable[[ToolCall, Evidence], Result] = lambda call, _: call.tool.run(call.arguments)


@dataclass(frozen=True)
class Ending:
    status: Status
    answer: str | None = None
    error: str | None = None
    model_failed: bool = False


class Session(Trail):
    def __init__(
        self,
        setup: Setup,
        question: str,
        history: Sequence[Run] = (),
        on_step: OnStep | None = None,
    ) -> None:
        self.setup = setup
        super().__init__(self.clean(question), history)
        self.usage = Usage()
        self.tape: Tape | None = None
        self.deadline = Deadline(setup.timeout)
        self._on_step = on_step or (lambda step: None)
        self._accepted: dict[int, ToolCall] = {}  # by the step's place
        self._last_ending: str | None = None
        self._lock = threading.Lock()

    @property
    def calls(self) -> int:
        return self.steps[-1].call if self.steps else 0

    @property
    def recorded_step(self) -> Step | None:
        """In a replay, the step that comes next."""
        return self.tape.recorded(len(self.steps), self.setup.parser) if self.tape else None

    @property
    def limit_reached(self) -> str | None:
        """Why the next call must be the last, if it must."""
        if self._streak(lambda step: step.error == REPEATED) >= MAX_FAULTS:
            return "The model kept repeating an action."
        if self.calls >= self.setup.max_steps:
            return f"The limit of {self.setup.max_steps} steps was reached. Raise --max-steps."
        return None

    @property
    def early_ending(self) -> Ending | None:
        """After a reply that was no answer: why the run ends here, if it does."""
        if self.setup.first_call and self._accepted:
            return Ending(Status.CALLED)
        allowed = 1 if self.setup.first_call else MAX_FAULTS
        if self._streak(lambda step: not step.tool and step.error != REPEATED) < allowed:
            return None
        replies = "The reply" if allowed == 1 else f"{allowed} replies in a row"
        causes = ": ".join(filter(None, (self.steps[-1].error, self._last_ending)))
        error = f"{replies} could not be used ({clip(self.clean(causes), 300)})."
        return Ending(Status.FORMAT_ERROR, error=error)

    @property
    def tool_is_down(self) -> bool:
        last_outcomes = {step.tool_key: step.outcome for step in self.steps if step.outcome}
        return "unavailable" in last_outcomes.values()

    def fit(self, render: Callable[[Sequence[Step]], str], context: int | None) -> str:
        """The prompt, with observations cut down as far as the model's context demands."""
        prompt, context = render(self.steps), self.setup.context or context
        squeezes = iter(_SQUEEZES)
        while context and estimate_tokens(prompt) + _REPLY_TOKENS > context:
            if not (length := next(squeezes, None)):
                raise ModelFailure(
                    f"The prompt does not fit the model's context of {context} tokens. "
                    "Shorten the question or the descriptions, or raise REACT_AGENT_CONTEXT."
                )
            prompt = render(
                [
                    replace(s, observation=s.observation and self._cap(s.observation, length))
                    for s in self.steps
                ]
            )
        return self.clean(prompt)

    def call_model(
        self, call: Callable[[Request], Completion], request: Request
    ) -> tuple[Step, Completion]:
        """The completion, and a step for the engine to fill in and hand back."""
        self.usage.model_calls += 1
        request = replace(request, temperature=self.setup.temperature)
        completion = self.deadline.do(lambda: call(request))
        self._last_ending = completion.ending if completion.truncated else None
        self.usage.input_tokens += completion.input_tokens
        self.usage.output_tokens += completion.output_tokens
        completion = replace(completion, text=self.clean(completion.text))
        return Step(request.prompt, completion.text, call=self.calls + 1), completion

    def accept_answer(self, step: Step, answer: str, limit: str | None) -> Ending:
        self._add(step)
        return Ending(Status.STEP_LIMIT if limit else Status.ANSWERED, self.clean(answer), limit)

    def reject(self, step: Step, fault: str, detail: str = "", *, said: str | None = None) -> None:
        """`fault` is the key of the message that tells the model what was wrong."""
        names = ", ".join(listing.name for listing in self.setup.listings)
        step.error = fault
        step.observation = said or self.setup.prompts.message(
            fault, detail=detail, tool_names=names
        )
        self._add(step)

    def accept_call(self, step: Step, name: str, call: ToolCall) -> bool:
        """False if it is a repeat, which is answered from the earlier result."""
        call, recorded = call._replace(input=self.clean(call.input)), self.recorded_step
        earlier = self.steps if recorded else self.still_true(call.tool)
        same = [s for s in earlier if (s.tool_key, s.input) == (call.tool.key, call.input)]
        if same and (not recorded or recorded.error == REPEATED):
            self.reject(step, REPEATED, clip(same[-1].observation or "", MAX_OBSERVATION // 4))
            return False
        step.tool, step.tool_key = name, call.tool.key
        step.input, step.arguments = call.input, call.arguments
        self._accepted[len(self.steps)] = call
        self._add(step)
        return True

    def still_true(self, tool: ReadyTool) -> list[Step]:
        """The tool's calls that would give the same result again, as nothing has changed since."""
        changing = {t.key for t, *_ in self.setup.listings if t.stateful and not t.read_only}
        steps: list[Step] = []
        for step in self.steps:
            if tool.stateful and step.tool_key in changing:
                steps.clear()
            if step.tool_key == tool.key:
                steps.append(step)
        return steps

    def run_tool(self, at: int) -> str:
        step = self.steps[at]
        if self.tape:
            result = self.tape.result(step)
            observation = result.text
        else:
            result = self.deadline.do(lambda: self._never_raising(self._accepted[at]))
            observation = self.clean(self.setup.prompts.observation(result))
            observation = self._cap(observation, MAX_OBSERVATION)
            if result.outcome in ("failed", "unavailable"):
                step.error = clip(one_line(self.clean(result.text)), 500)
        with self._lock:
            self.observe(step, result, observation)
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
            error = clip(self.clean(str(failure)), 600)
            status = Status.STEP_LIMIT if self.limit_reached else Status.MODEL_ERROR
            return Ending(status, error=error, model_failed=True)

    def clean(self, text: str) -> str:
        return self.setup.redact(encodable(text))

    def _add(self, step: Step) -> None:
        self.steps.append(step)
        self._on_step(step)

    def _streak(self, is_bad: Callable[[Step], bool]) -> int:
        """How many of the latest model calls gave nothing but bad steps."""
        return self.calls - max((step.call for step in self.steps if not is_bad(step)), default=0)

    def _cap(self, text: str, length: int) -> str:
        if len(text) <= length:
            return text
        return text[:length] + self.setup.prompts.message("cut", detail=len(text) - length)

    def _never_raising(self, call: ToolCall) -> Result:
        if call.fault:
            return wrong_arguments([call.fault])
        try:
            return self.setup.run_tool(call, self.evidence)
        except Unavailable as error:
            return Result(str(error), "unavailable", "tool_unavailable")
        except (Exception, SystemExit) as error:
            return Result(f"{type(error).__name__}: {error}", "failed", "tool_failed")
