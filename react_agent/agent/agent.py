"""The Python interface: options as keywords, questions in, Runs out."""

from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Self

from react_agent.agent import asking, replaying
from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.options import DECLARED, Options
from react_agent.agent.replaying import recorded_options
from react_agent.core.history import History
from react_agent.core.recording import load_run
from react_agent.core.run import Run, Step
from react_agent.engines.session import OnStep
from react_agent.support.errors import UsageError, check_known, unknown
from react_agent.support.event_loops import call_back, in_thread
from react_agent.support.threads import Cancellation, as_finished, start

if TYPE_CHECKING:
    from langchain_core.runnables import Runnable, RunnableConfig


class Agent(Options):
    """Answers questions, from any number of threads. The options are the command line's.

    The model is loaded, and keys are checked, at the first question or by `load`.
    """

    _given: set[str]  # The options that the user has set, if only to their defaults.

    if not TYPE_CHECKING:  # A type checker goes by the keywords of Options.

        @wraps(Options.__init__)
        def __init__(self, *model, **options):
            check_known("option", options, DECLARED)
            super().__init__(*model, **options)
            self._given = {"model", *options}

    def __post_init__(self) -> None:
        super().__post_init__()
        self._build(Options(**{name: getattr(self, name) for name in DECLARED}))

    def __setattr__(self, name: str, value: object) -> None:
        """Make a change to an option take effect from the next question."""
        if "_loaded" in vars(self) and name in DECLARED:
            changes: dict[str, Any] = {name: value}
            self._build(replace(self._loaded.options, **changes))
            self._given.add(name)
        elif type(self) is Agent and name[0] != "_" and not hasattr(Agent, name):
            raise unknown("option", name, DECLARED)
        super().__setattr__(name, value)

    def load(self) -> Self:
        """Load the model and the tools now, which the first question would otherwise wait for."""
        asking.ready_model(self._loaded, self._loaded.setup)
        return self

    def ask(
        self,
        question: str,
        *,
        history: History = (),
        on_step: Callable[[Step], object] | None = None,
        config: "RunnableConfig | None" = None,
        timeout: float | None = None,
        output_type: Any = None,
    ) -> Run:
        """Answer a question. `history` holds earlier Runs, pairs of texts or role/content dicts.

        `on_step` is called on this thread when the model has written a step, and again when the
        step's tool has run. `config` is LangChain's, with callbacks and tags. With `output_type`,
        which may be any type that pydantic validates, the Run's `output` is a value of that type.
        """
        arguments = question, history, _calling(on_step), config, timeout
        return asking.ask(self._loaded, *arguments, output_type=output_type)

    async def aask(
        self,
        question: str,
        *,
        history: History = (),
        on_step: Callable[[Step], object] | None = None,
        config: "RunnableConfig | None" = None,
        timeout: float | None = None,
        output_type: Any = None,
    ) -> Run:
        """Answer as `ask` does, with async tools and handlers on this loop. Cancelling stops it."""
        stop = Cancellation()
        arguments = question, history, _calling(on_step), config, timeout, stop
        ask = partial(asking.ask, self._loaded, *arguments, output_type=output_type)
        return await in_thread(ask, stop)

    def stream(
        self,
        question: str,
        *,
        history: History = (),
        config: "RunnableConfig | None" = None,
        timeout: float | None = None,
        output_type: Any = None,
    ) -> Generator[Step | Run, None, None]:
        """Yield each step when it is finished, and then the Run. Leaving the loop stops the run."""
        keywords = {"config": config, "timeout": timeout, "output_type": output_type}
        ask = partial(asking.ask, self._loaded, question, history, **keywords)
        return stream(ask, Cancellation())

    async def astream(
        self,
        question: str,
        *,
        history: History = (),
        config: "RunnableConfig | None" = None,
        timeout: float | None = None,
        output_type: Any = None,
    ) -> AsyncGenerator[Step | Run, None]:
        """Yield what `stream` does, with async tools and handlers on this loop."""
        stop = Cancellation()
        keywords = {"config": config, "timeout": timeout, "output_type": output_type}
        ask = partial(asking.ask, self._loaded, question, history, **keywords)
        items = stream(ask, stop)
        try:
            while item := await in_thread(lambda: next(items, None), stop):
                yield item
        finally:
            stop.cancel()

    def ask_many(
        self, questions: Iterable[str], *, concurrency: int = 4, output_type: Any = None
    ) -> list[Run]:
        """Return a Run for each question, in order. One that fails does not stop the rest.

        After Ctrl-C, the KeyboardInterrupt has the finished ones as its `runs`.
        """
        if isinstance(questions, str):
            raise UsageError("ask_many takes a list of questions. For one, use ask.")
        agent, stop, runs = self._loaded, Cancellation(), dict[int, Run]()

        def ask(job: tuple[int, str]) -> None:
            number, question = job
            refused = asking.refusal(agent, question)
            runs[number] = refused or asking.ask(
                agent, question, cancellation=stop, output_type=output_type
            )

        try:
            list(as_finished(ask, enumerate(questions), agent.concurrency(concurrency)))
        except KeyboardInterrupt as interrupt:
            vars(interrupt)["runs"] = [run for _, run in sorted(runs.copy().items())]
            raise
        finally:
            stop.cancel()
        return [run for _, run in sorted(runs.items())]

    def as_runnable(self) -> "Runnable[str | Mapping[str, Any], Run]":
        """Return a Runnable from a question, or from {"input": question}, to its Run."""
        from langchain_core.runnables import RunnableLambda

        def arguments(given: str | Mapping[str, Any]) -> dict[str, Any]:
            fields = given if isinstance(given, Mapping) else {"input": given}
            return {"question": fields.get("input", ""), "history": fields.get("history", ())}

        def ask(given: str | Mapping[str, Any], config: "RunnableConfig") -> Run:
            return self.ask(**arguments(given), config=config)

        async def aask(given: str | Mapping[str, Any], config: "RunnableConfig") -> Run:
            return await self.aask(**arguments(given), config=config)

        return RunnableLambda(ask, aask, name="Agent")

    def first_prompt(self, question: str, *, history: History = ()) -> str:
        """Return exactly what the model would get first. This needs no key and no network."""
        return asking.first_prompt(self._loaded, question, history=history)

    def replay(self, recording: Run | str | Path, *, from_step: int | None = None) -> Run:
        """Repeat a saved run with no model or network. Raises ReplayMismatch if a prompt differs.

        With `from_step`, counted from 1, keep the steps before it and go on live. An option that
        was not given to this agent is taken from the recording.
        """
        saved = recording if isinstance(recording, Run) else load_run(Path(recording))
        options = ((name, getattr(self._loaded.options, name)) for name in self._given)
        given = {name: value for name, value in options if value is not None}
        agent = LoadedAgent(recorded_options(given, saved), like=self._loaded)
        if from_step is None:
            return replaying.replay(agent, saved)
        return replaying.continue_from(agent, saved, from_step)

    def _build(self, options: Options) -> None:
        agent = LoadedAgent(options, like=vars(self).get("_loaded"))
        agent.check_option_keys()
        self._loaded = agent


def _calling(on_step: Callable[[Step], object] | None) -> OnStep | None:
    return partial(call_back, on_step) if on_step else None


def stream(ask: Callable[..., Run], stop: Cancellation) -> Generator[Step | Run, None, None]:
    """Yield each step, and then the Run. The run waits for its reader, and stops if that leaves."""
    queue: SimpleQueue[tuple[Step, Future[None]] | None] = SimpleQueue()
    written: list[Step] = []
    sent = 0

    def on_step(step: Step) -> None:
        nonlocal sent
        if not any(step is other for other in written):
            written.append(step)
        while sent < len(written) and (written[sent].outcome or not written[sent].tool):
            read: Future[None] = Future()
            queue.put((written[sent].frozen(), read))
            sent += 1
            stop.wait_for(read)

    running = start(lambda: ask(on_step=on_step, cancellation=stop))
    running.add_done_callback(lambda _: queue.put(None))
    try:
        for step, read in iter(queue.get, None):
            yield step
            read.set_result(None)
        run = running.result()
        yield from (step.frozen() for step in run.steps[sent:])  # Their tools gave no result.
        yield run
    finally:
        stop.cancel()
