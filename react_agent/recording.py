"""Saved runs standing in for the model and the tools, and tool results frozen for the lab."""

import json
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from react_agent.books.book import Book
from react_agent.models.model import Completion, Request
from react_agent.run import Run, Status, Step
from react_agent.support.errors import ModelFailure, ReplayMismatch, UsageError
from react_agent.support.files import decode, open_database, read_bytes
from react_agent.support.text import difference, digest
from react_agent.support.threads import OutOfTime
from react_agent.tools.tool import ReadyTool, Result

FROZEN_FORMAT = 1
TRUNCATED = "truncated"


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
        self._run = run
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

    def result(self, step: Step) -> Result:
        recorded = self._results[step.tool_key, step.input] or self._results[step.tool, step.input]
        if not recorded or recorded[0].observation is None:
            raise self._ending(f"The recording has no result of {step.tool} for {step.input!r}.")
        played = recorded.popleft()
        step.error = played.error
        books = tuple(book for book in self._run.books if book.isbn in played.isbns)
        return Result(played.observation or "", played.outcome or "ok", books=books)

    def _ending(self, otherwise: str) -> Exception:
        if self._run.status == Status.TIMEOUT:
            return OutOfTime()
        if self._run.status in (Status.MODEL_ERROR, Status.STEP_LIMIT):
            return ModelFailure(self._run.error)
        return ReplayMismatch(otherwise)


class Freezer:
    """Gives the same call the same result, for as long as its file is kept."""

    def __init__(self, path: Path, redact: Callable[[str], str]) -> None:
        schema = "CREATE TABLE IF NOT EXISTS results (call TEXT PRIMARY KEY, result TEXT NOT NULL)"
        self._database = open_database(path, FROZEN_FORMAT, schema)
        self._redact = redact
        self._lock = threading.Lock()

    def wrap(self, tool: ReadyTool) -> ReadyTool:
        def run(text: str) -> Result:
            call = digest([tool.key, tool.identity, text])
            if frozen := self._get(call):
                return frozen
            result = tool.run(text)
            if result.outcome in ("failed", "unavailable"):
                return result
            books = [book.to_dict() for book in result.books]
            saved = json.dumps(vars(result) | {"text": self._redact(result.text), "books": books})
            with self._lock:
                self._database.execute("INSERT OR IGNORE INTO results VALUES (?, ?)", (call, saved))
            return self._get(call) or result  # of two that raced, both get the first

        return tool if tool.stateful else replace(tool, run=run)

    def _get(self, call: str) -> Result | None:
        with self._lock:
            row = self._database.execute(
                "SELECT result FROM results WHERE call = ?", [call]
            ).fetchone()
        if not row:
            return None
        saved = json.loads(row[0])
        return Result(**saved | {"books": tuple(map(Book.from_dict, saved["books"]))})
