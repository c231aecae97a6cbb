"""A saved run that stands in for the model and the tools."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace

from react_agent.core.run import TRUNCATED, Run, Status, Step
from react_agent.core.tool import Observation, Result
from react_agent.models.messages import Reply
from react_agent.models.protocol import Model, Request
from react_agent.support.errors import ModelFailure, ReplayMismatch
from react_agent.support.text import difference
from react_agent.support.threads import OutOfTime


class Tape(Model):
    """Plays a run back, and raises ReplayMismatch when it is asked something else."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.context_window = run.settings.get("context")
        steps = [step for step in run.steps if not step.kept]
        self._replies = deque(
            step
            for index, step in enumerate(steps)
            if not step.call or not index or steps[index - 1].call != step.call
        )
        self._results: dict[tuple[str | None, str | None], deque[Step]] = defaultdict(deque)
        for step in steps:
            self._results[step.tool_key or step.tool, step.input].append(step)

    def complete(self, request: Request) -> Reply:
        step = self._next_reply(request)
        return Reply(step.completion, truncated=step.error == TRUNCATED)

    def call_tools(self, request: Request) -> Reply:
        step = self._next_reply(request)
        return replace(Reply.from_record(step.completion), truncated=step.error == TRUNCATED)

    def chances(self, request: Request, options: Sequence[str]) -> tuple[list[float], int]:
        self._next_reply(request)
        return [(self.run.chances or {}).get(option, 0) for option in options], 0

    def recorded(self, index: int, parser: str) -> Step | None:
        """Return how a step was read at the time, which holds even if we now read it better."""
        same_parser = self.run.settings.get("parser", parser) == parser
        return self.run.steps[index] if same_parser and index < len(self.run.steps) else None

    def observation(self, key: str, name: str, text: str) -> Observation:
        steps = self._results[key, text] or self._results[name, text]
        if not steps or steps[0].observation is None:
            raise self._failure(f"The recording has no result of {name} for {text!r}.")
        step = steps.popleft()
        books = tuple(book for isbn in step.isbns for book in self.run.books if book.isbn == isbn)
        result = Result(step.observation or "", step.outcome or "ok", books=books)
        return Observation.of(result.text, result, step.error)

    def _next_reply(self, request: Request) -> Step:
        if not self._replies:
            raise self._failure("The agent asks the model once more than the recording did.")
        step = self._replies.popleft()
        if request.prompt != step.prompt:
            number = next(n for n, other in enumerate(self.run.steps, 1) if other is step)
            raise ReplayMismatch(
                f"The prompt of step {number} has changed since the recording. "
                f"To go on live from there, add --from-step {number}.\n"
                + difference(step.prompt, request.prompt, "recorded", "now")
            )
        return step

    def _failure(self, mismatch: str) -> Exception:
        """Return what ended the recorded run at this point, if anything did."""
        if self.run.status == Status.TIMEOUT:
            return OutOfTime()
        if self.run.status in (Status.MODEL_ERROR, Status.STEP_LIMIT):
            return ModelFailure(self.run.error)
        return ReplayMismatch(mismatch)
