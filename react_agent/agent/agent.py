"""Agent: the options as keywords, and questions in."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from react_agent import toolsets
from react_agent.agent.options import DECLARED, Options
from react_agent.agent.runner import Runner
from react_agent.core.recording import load_run
from react_agent.core.run import Run, Step
from react_agent.support.errors import UsageError
from react_agent.support.threads import as_finished


class Agent(Options):
    """Answers questions, from any number of threads. The options are the command line's.

    The model is loaded, and keys are checked, at the first question.
    """

    def __post_init__(self) -> None:
        self._runner = Runner(Options(**{name: getattr(self, name) for name in DECLARED}))
        self._runner.check_keys()

    def ask(
        self,
        question: str,
        *,
        history: Sequence[Run] = (),
        on_step: Callable[[Step], None] | None = None,
    ) -> Run:
        """`history` is the conversation so far.

        `on_step` sees each step when the model has written it, and again when its tool has run.
        """
        return self._runner.ask(question, history, on_step)

    def ask_many(self, questions: Iterable[str], *, concurrency: int = 4) -> list[Run]:
        """A Run for each question, in order. One that fails does not stop the rest."""
        if isinstance(questions, str):
            raise UsageError("ask_many takes a list of questions. For one, use ask.")
        runs = dict(
            as_finished(
                lambda job: (job[0], self._runner.ask_one_of_many(job[1])),
                enumerate(questions),
                self._runner.concurrency(concurrency),
            )
        )
        return [runs[number] for number in sorted(runs)]

    def first_prompt(self, question: str) -> str:
        """Exactly what the model would get first. Needs no key and no network."""
        return self._runner.first_prompt(question)

    def replay(self, recording: Run | str | Path, *, from_step: int | None = None) -> Run:
        """Repeat a saved run with no model or network. Raises ReplayMismatch if a prompt differs.

        With `from_step`, counted from 1, keep the steps before it and go on live. A shipped prompt
        set is taken from the recording, unless this agent was given one.
        """
        saved = recording if isinstance(recording, Run) else load_run(Path(recording))
        runner = self._runner.under(saved.prompt_set.ref)
        if from_step is not None:
            return runner.resume(saved, from_step)
        if self.tools is None and "tools" in saved.settings:
            runner = Runner(replace(runner.options, tools=toolsets.from_recording(saved)))
        return runner.replay(saved)
