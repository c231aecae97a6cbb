"""Puts a model, tools and a prompt set together, and takes questions through an engine."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import Any

from react_agent import models, tools
from react_agent.agent.options import MAX_CONCURRENCY, Options, checked_question
from react_agent.engines.session import Ending, OnStep, Session, Setup
from react_agent.models.model import Model
from react_agent.prompting import loading
from react_agent.recording import Tape
from react_agent.run import Run, Status
from react_agent.support.errors import ModelFailure, UsageError, unknown
from react_agent.support.settings import Settings
from react_agent.support.text import digest
from react_agent.support.threads import start
from react_agent.tools.services import Services
from react_agent.tools.tool import ReadyTool

# A time limit only cuts a run short, and descriptions are part of the prompt set's hash.
_NOT_IN_FINGERPRINT = ("timeout", "context", "descriptions")


class Interrupted(KeyboardInterrupt):
    def __init__(self, run: Run) -> None:
        self.run = run


class Runner:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.settings = Settings.load(options.env_file)
        self.model_name = models.choose(options.model, self.settings)
        self.services = Services(self.settings, options.search, options.offline)
        self.setup = Setup(
            prompts=loading.load(options.prompt).with_descriptions(options.descriptions or {}),
            tools=tools.build(options.tools, self.services, options.memory),
            redact=self.settings.redact,
            max_steps=options.max_steps,
            timeout=options.timeout,
            guide=self.is_embedded if options.guide is None else options.guide,
            parser=options.parser,
            context=self.settings.count("REACT_AGENT_CONTEXT"),
        )
        self._model: Model | None = None
        self._loading = threading.Lock()
        self._check_fit()

    @property
    def is_embedded(self) -> bool:
        return models.is_embedded(self.model_name)

    @property
    def fingerprint(self) -> str:
        return _fingerprint(self.model_name, self.setup.prompts.sha256, self._recorded_options())

    def wrap_tools(self, wrap: Callable[[ReadyTool], ReadyTool]) -> None:
        self.setup = replace(self.setup, tools=[wrap(tool) for tool in self.setup.tools])

    def check(self) -> None:
        """Find a missing key or extra without loading the embedded model."""
        if self.options.engine == "graph" and (
            self.is_embedded or self.model_name.startswith("completion:")
        ):
            raise UsageError(
                f"The model {self.model_name} cannot call tools. "
                "Use --engine react, or a model such as openai:NAME."
            )
        for tool in self.setup.tools:
            tool.prepare()

    def prepare(self) -> Model:
        """All that can take long, before any question's clock starts."""
        with self._loading:
            if not self._model:
                self.check()
                if self.is_embedded:
                    start(self._engine, "loop")  # LangChain imports while the child process loads
                self._model = self.load_model()
                self._engine("loop")
            return self._model

    def load_model(self) -> Model:
        given = self.options.model
        source = self.model_name if given is None or isinstance(given, str) else given
        return models.load(source, self.settings, self.setup.timeout)

    def concurrency(self, wanted: int) -> int:
        if not 1 <= wanted <= MAX_CONCURRENCY:
            raise UsageError(f"concurrency must be from 1 to {MAX_CONCURRENCY}.")
        # The embedded model takes one question at a time; the others' clocks would run meanwhile.
        return 1 if self.is_embedded else wanted

    def ask(self, question: str, history: Sequence[Run] = (), on_step: OnStep | None = None) -> Run:
        question = checked_question(question)
        model = self.prepare()
        return self._finish(Session(self.setup, question, history, on_step), model)

    def ask_one_of_many(self, question: str) -> Run:
        """A bad question gives a failed run, and does not stop the others."""
        try:
            checked_question(question)
        except UsageError as error:
            return self._to_run(
                Session(self.setup, str(question)), Ending(Status.FORMAT_ERROR, error=str(error))
            )
        return self.ask(question)

    def replay(self, saved: Run, question: str | None = None, on_step: OnStep | None = None) -> Run:
        setup = replace(self.setup, guide=False, context=None)
        session = Session(setup, checked_question(question or saved.question), (), on_step)
        session.keep(saved, sum(step.kept for step in saved.steps))
        session.tape = Tape(saved)
        run = self._finish(session, session.tape)
        kept = {name: getattr(saved, name) for name in ("model", "usage", "settings", "meta")}
        return replace(run, **kept)

    def resume(self, saved: Run, step: int, on_step: OnStep | None = None) -> Run:
        self._check_step(saved, step)
        model = self.prepare()
        return self._finish(self._session_at(saved, step, on_step), model)

    def first_prompt(self, question: str) -> str:
        return self._next_prompt(Session(self.setup, checked_question(question)))

    def prompt_at(self, saved: Run, step: int) -> str:
        self._check_step(saved, step)
        return self._next_prompt(self._session_at(saved, step, None))

    def _session_at(self, saved: Run, step: int, on_step: OnStep | None) -> Session:
        session = Session(self.setup, saved.question, (), on_step)
        session.keep(saved, step - 1)
        return session

    def _next_prompt(self, session: Session) -> str:
        try:
            return str(self._engine("prompt").next_prompt(session))
        except ModelFailure as error:
            raise UsageError(str(error)) from None

    def _engine(self, part: str) -> ModuleType:
        """Apart, because an engine's loop imports LangChain and its prompt must not."""
        return import_module(f"react_agent.engines.{self.options.engine}.{part}")

    def _finish(self, session: Session, model: Model) -> Run:
        try:
            return self._to_run(session, session.conclude(self._engine("loop").run, model))
        except KeyboardInterrupt:
            session.deadline.cancel()
            ending = Ending(Status.INTERRUPTED, error="Interrupted.")
            raise Interrupted(self._to_run(session, ending)) from None

    def _to_run(self, session: Session, ending: Ending) -> Run:
        return session.to_run(ending, self.model_name, self._recorded_options())

    def _recorded_options(self) -> dict[str, Any]:
        options, setup = self.options, self.setup
        return {
            "engine": options.engine,
            "tools": [tool.recorded() for tool in setup.tools],
            "descriptions": dict(options.descriptions or {}),
            "search": self.services.search_name,
            "guide": setup.guide,
            "parser": options.parser,
            "memory": options.memory,
            "max_steps": options.max_steps,
            "timeout": float(options.timeout),
            "offline": options.offline,
            "context": setup.context or (self._model and self._model.context),
        }

    def _check_step(self, saved: Run, step: int) -> None:
        unfinished = (at for at, kept in enumerate(saved.steps, 1) if kept.observation is None)
        if not 1 <= step <= (last := next(unfinished, len(saved.steps) + 1)):
            raise UsageError(f"--from-step must be from 1 to {last} for this recording.")
        if step > 1 and saved.settings.get("engine", self.options.engine) != self.options.engine:
            raise UsageError("A recording can be continued only on the engine that made it.")

    def _check_fit(self) -> None:
        """That the parts suit each other."""
        setup = self.setup
        if setup.guide and not self.is_embedded:
            raise UsageError(
                f"--guide needs a model that takes a grammar, and {self.model_name} does not. "
                "Drop --guide, or use --model local."
            )
        keys, names, _ = zip(*setup.listings, strict=True)
        for key in self.options.descriptions or ():
            if key not in keys:
                raise unknown("tool in descriptions:", key, keys)
        for key, name, description in setup.listings:
            if names.count(name) > 1:
                raise UsageError(
                    f"{setup.prompts.ref}: tools.{key}.name: two tools are called {name!r}."
                )
            if not description and key not in setup.prompts.content["tools"]:
                raise UsageError(f"The tool {key} has no description. Give it a docstring.")


def fingerprint_of(run: Run) -> str:
    """Equal to the fingerprint of the runner that made it."""
    return _fingerprint(run.model, run.prompt_set.sha256, run.settings)


def _fingerprint(model: str, prompt_hash: str, options: Mapping[str, Any]) -> str:
    alike = {name: value for name, value in options.items() if name not in _NOT_IN_FINGERPRINT}
    return digest([model, prompt_hash, alike])
