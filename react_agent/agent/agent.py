"""The Python interface: options as keywords, questions in, Runs out."""

from collections.abc import AsyncGenerator, Callable, Generator, Iterable
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from react_agent.agent import asking, in_langgraph, replaying
from react_agent.agent.asking import Caller
from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.options import DECLARED, Options
from react_agent.agent.replaying import recorded_options
from react_agent.agent.streaming import stream
from react_agent.core.history import History
from react_agent.core.recording import load_run
from react_agent.core.run import Run, Step
from react_agent.engines.session import OnStep
from react_agent.support.errors import UsageError, check_known, unknown
from react_agent.support.event_loops import call_back, in_thread
from react_agent.support.threads import Cancellation, as_finished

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
        values = {name: getattr(self, name) for name in DECLARED}
        self._build(Options(**values))

    def __setattr__(self, name: str, value: object) -> None:
        """Make a change to an option take effect from the next question."""
        is_built = "_loaded" in vars(self)  # It is False while `__init__` sets the fields.
        is_known = name.startswith("_") or hasattr(Agent, name)
        is_subclass = type(self) is not Agent  # It may have attributes of its own.
        if is_built and name in DECLARED:
            changes: dict[str, Any] = {name: value}
            self._build(replace(self._loaded.options, **changes))
            self._given.add(name)
        elif not is_known and not is_subclass:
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
        context: Any = None,
        output_type: Any = None,
    ) -> Run:
        """Answer a question. `history` holds earlier Runs, pairs of texts or role/content dicts.

        `on_step` is called on this thread when the model has written a step, and again when the
        step's tool has run. `context` reaches the tools, and never the model. `config` is
        LangChain's. With `output_type`, the Run's `output` is a validated value of that type.
        """
        caller = Caller(
            context=context,
            config=config,
            timeout=timeout,
            output_type=output_type,
            on_step=_as_callback(on_step),
        )
        return self._ask(question, history, caller)

    async def aask(
        self,
        question: str,
        *,
        history: History = (),
        on_step: Callable[[Step], object] | None = None,
        config: "RunnableConfig | None" = None,
        timeout: float | None = None,
        context: Any = None,
        output_type: Any = None,
    ) -> Run:
        """Answer as `ask` does, with async tools and handlers on this loop. Cancelling stops it."""
        stop = Cancellation()
        caller = Caller(
            context=context,
            config=config,
            timeout=timeout,
            output_type=output_type,
            on_step=_as_callback(on_step),
            cancellation=stop,
        )
        return await in_thread(partial(self._ask, question, history, caller), stop)

    def resume(
        self,
        run: Run,
        verdict: bool | str,
        *,
        on_step: Callable[[Step], object] | None = None,
        config: "RunnableConfig | None" = None,
        timeout: float | None = None,
        context: Any = None,
        output_type: Any = None,
    ) -> Run:
        """Go on with a run that `needs_approval`. True runs its `pending` call.

        False refuses the call, and so does a text, which the model gets as the reason.
        """
        caller = Caller(
            context=context,
            config=config,
            timeout=timeout,
            output_type=output_type,
            on_step=_as_callback(on_step),
        )
        return asking.resume(self._loaded, run, verdict, caller)

    async def aresume(
        self,
        run: Run,
        verdict: bool | str,
        *,
        on_step: Callable[[Step], object] | None = None,
        config: "RunnableConfig | None" = None,
        timeout: float | None = None,
        context: Any = None,
        output_type: Any = None,
    ) -> Run:
        """Go on as `resume` does, with async tools and handlers on this loop."""
        stop = Cancellation()
        caller = Caller(
            context=context,
            config=config,
            timeout=timeout,
            output_type=output_type,
            on_step=_as_callback(on_step),
            cancellation=stop,
        )
        go_on = partial(asking.resume, self._loaded, run, verdict, caller)
        return await in_thread(go_on, stop)

    def stream(
        self,
        question: str,
        *,
        history: History = (),
        config: "RunnableConfig | None" = None,
        timeout: float | None = None,
        context: Any = None,
        output_type: Any = None,
    ) -> Generator[Step | Run, None, None]:
        """Yield each step when it is finished, and then the Run. Leaving the loop stops the run."""
        caller = Caller(context=context, config=config, timeout=timeout, output_type=output_type)
        return stream(partial(self._ask, question, history), caller, Cancellation())

    async def astream(
        self,
        question: str,
        *,
        history: History = (),
        config: "RunnableConfig | None" = None,
        timeout: float | None = None,
        context: Any = None,
        output_type: Any = None,
    ) -> AsyncGenerator[Step | Run, None]:
        """Yield what `stream` does, with async tools and handlers on this loop."""
        stop = Cancellation()
        caller = Caller(context=context, config=config, timeout=timeout, output_type=output_type)
        items = stream(partial(self._ask, question, history), caller, stop)
        try:
            while item := await in_thread(lambda: next(items, None), stop):
                yield item
        finally:
            stop.cancel()

    def ask_many(
        self,
        questions: Iterable[str],
        *,
        concurrency: int = 4,
        context: Any = None,
        output_type: Any = None,
    ) -> list[Run]:
        """Return a Run for each question, in order. One that fails does not stop the rest.

        After Ctrl-C, the KeyboardInterrupt has the finished ones as its `runs`.
        """
        if isinstance(questions, str):
            raise UsageError("ask_many takes a list of questions. For one, use ask.")
        agent = self._loaded
        stop = Cancellation()
        caller = Caller(context=context, output_type=output_type, cancellation=stop)
        runs: dict[int, Run] = {}

        def ask(job: tuple[int, str]) -> None:
            number, question = job
            refused = asking.refusal(agent, question)
            runs[number] = refused or asking.ask(agent, question, (), caller)

        def finished_runs() -> list[Run]:
            return [runs[number] for number in sorted(runs)]

        workers = agent.concurrency(concurrency)
        try:
            list(as_finished(ask, enumerate(questions), workers))
        except KeyboardInterrupt as interrupt:
            vars(interrupt)["runs"] = finished_runs()
            raise
        finally:
            stop.cancel()
        return finished_runs()

    def as_runnable(self) -> "Runnable[Any, Any]":
        """Return a Runnable from a question or messages to a Run. It is a graph's node too."""
        from react_agent.agent.runnable import as_runnable

        return as_runnable(self.ask, self.aask, self._loaded.setup.prompts)

    def first_prompt(self, question: str, *, history: History = ()) -> str:
        """Return exactly what the model would get first. This needs no key and no network."""
        return asking.first_prompt(self._loaded, question, history=history)

    def replay(
        self, recording: Run | str | Path, *, from_step: int | None = None, context: Any = None
    ) -> Run:
        """Repeat a saved run with no model or network. Raises ReplayMismatch if a prompt differs.

        With `from_step`, counted from 1, keep the steps before it and go on live. An option that
        was not given to this agent is taken from the recording.
        """
        saved = recording if isinstance(recording, Run) else load_run(Path(recording))
        values = {name: getattr(self._loaded.options, name) for name in self._given}
        given = {name: value for name, value in values.items() if value is not None}
        agent = LoadedAgent(recorded_options(given, saved), like=self._loaded)
        if from_step is None:
            return replaying.replay(agent, saved, Caller())
        return replaying.continue_from(agent, saved, from_step, Caller(context=context))

    def _ask(self, question: str, history: History, caller: Caller) -> Run:
        if callable(self.approve) and in_langgraph.is_in_a_node():
            return in_langgraph.ask(self._loaded, question, history, caller)
        return asking.ask(self._loaded, question, history, caller)

    def _build(self, options: Options) -> None:
        """Load these options, and keep the tools of the earlier ones if they are the same."""
        agent = LoadedAgent(options, like=vars(self).get("_loaded"))
        agent.check_option_keys()
        self._loaded = agent


def _as_callback(on_step: Callable[[Step], object] | None) -> OnStep | None:
    """Wrap the user's handler, which may be async, so that the synchronous loop can call it."""
    return partial(call_back, on_step) if on_step else None
