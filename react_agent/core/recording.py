"""A saved run, standing in for the model and the tools."""

import json
from collections import defaultdict, deque
from pathlib import Path

from react_agent.core.model import Completion, Request
from react_agent.core.run import TRUNCATED, Run, Status, Step
from react_agent.core.tool import Result
from react_agent.support.errors import ModelFailure, ReplayMismatch, UsageError
from react_agent.support.files import decode, read_bytes
from react_agent.support.text import difference
from react_agent.support.threads import OutOfTime


def load_run(path: Path, question: str | None = None) -> Run:
    """The one run in a file or, from a batch, the run of this question."""
    text = decode(read_bytes(path), str(path))
    try:
        try:
            saved = [json.loads(text)]
        except json.JSONDecodeError:
            saved = [json.loads(line) for line in text.split("\n") if line.strip()]
        runs = [Run.from_dict(data) for data in saved]
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a recording. {error}") from None
    if len(runs) != 1:
        runs = [run for run in runs if run.question == (question or "").strip()]
    if not runs:
        raise UsageError(f"{path} holds {len(saved)} runs. Give the question of the one to replay.")
    return runs[0]


class Tape:
    """Plays a run back as its model and its tools, and objects when asked something else."""

    def __init__(self, run: Run) -> None:
        self._run, self.answer = run, run.answer or ""
        self.context: int | None = run.settings.get("context")
        steps = [step for step in run.steps if not step.kept]
        self._calls = deque(
            step
            for at, step in enumerate(steps)
            if not step.call or not at or steps[at - 1].call != step.call
        )
        self._results: dict[tuple[str | None, str | None], deque[Step]] = defaultdict(deque)
        for step in steps:
            self._results[step.tool_key or step.tool, step.input].append(step)

    def complete(self, request: Request) -> Completion:
        if not self._calls:
            raise self._ending("The agent asks the model once more than the recording did.")
        step = self._calls.popleft()
        if request.prompt != step.prompt:
            number = next(at for at, other in enumerate(self._run.steps, 1) if other is step)
            raise ReplayMismatch(
                f"The prompt of step {number} has changed since the recording. "
                f"To go on live from there, add --from-step {number}.\n"
                + difference(step.prompt, request.prompt, "recorded", "now")
            )
        return Completion(step.completion, truncated=step.error == TRUNCATED)

    call_tools = complete

    def recorded(self, at: int, parser: str) -> Step | None:
        """How a step was read at the time. That holds, though a later release may read better."""
        same_parser = self._run.settings.get("parser", parser) == parser
        return self._run.steps[at] if same_parser and at < len(self._run.steps) else None

    def result(self, step: Step) -> Result:
        recorded = self._results[step.tool_key, step.input] or self._results[step.tool, step.input]
        if not recorded or recorded[0].observation is None:
            raise self._ending(f"The recording has no result of {step.tool} for {step.input!r}.")
        played = recorded.popleft()
        step.error = played.error
        books = tuple(b for isbn in played.isbns for b in self._run.books if b.isbn == isbn)
        return Result(played.observation or "", played.outcome or "ok", books=books)

    def _ending(self, otherwise: str) -> Exception:
        if self._run.status == Status.TIMEOUT:
            return OutOfTime()
        if self._run.status in (Status.MODEL_ERROR, Status.STEP_LIMIT):
            return ModelFailure(self._run.error)
        return ReplayMismatch(otherwise)
