"""Puts a model, tools and a prompt set together, and takes questions through an engine."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import Any, cast

from react_agent import models, toolsets
from react_agent.agent.fingerprint import fingerprint
from react_agent.agent.options import DECLARED, MAX_CONCURRENCY, Options, checked_question
from react_agent.core.model import Model, Request, without_extras
from react_agent.core.recording import Tape
from react_agent.core.run import PromptSetId, Run, Status
from react_agent.core.tool import ReadyTool
from react_agent.engines.session import Ending, OnStep, Session, Setup
from react_agent.prompting import loading
from react_agent.prompting.prompt_set import Listing, PromptSet
from react_agent.support.errors import ModelFailure, UsageError, unknown
from react_agent.support.settings import Settings
from react_agent.support.threads import start
from react_agent.toolsets.context import Context

_UNRECORDED = ("model", "prompt", "env_file")  # the first two have fields of their own in a Run


class Interrupted(KeyboardInterrupt):
    def __init__(self, run: Run) -> None:
        self.run = run


class Runner:
    def __init__(self, options: Options) -> None:
        if options.tools is not None:  # an iterator could be read only once
            options = replace(options, tools=toolsets.items(options.tools))
        self.options = options
        self.settings = Settings.load(options.env_file)
        self.model_name = models.choose(options.model, self.settings)
        self.is_embedded = models.is_embedded(self.model_name)
        default = loading.EMBEDDED_DEFAULT if self.is_embedded else loading.DEFAULT
        prompts = loading.load(options.prompt or default)
        self.context = Context(
            self.settings,
            search_option=options.search,
            offline=options.offline,
            timeout=options.timeout,
            allow_writes=bool(options.allow_writes),
            brief=self.is_embedded,
            name_lone_argument=prompts.content.get("name_lone_argument", False),
        )
        tools = toolsets.build(options.tools, self.context, options.memory)
        prompts = prompts.with_descriptions(options.descriptions or {}, [t.key for t in tools])
        self.setup = Setup(
            prompts=prompts,
            listings=_listings(prompts, tools, options.tool_order),
            redact=self.settings.redact,
            max_steps=options.max_steps,
            timeout=options.timeout,
            guide=self.is_embedded if options.guide is None else options.guide,
            parser=options.parser,
            temperature=options.temperature,
            first_call=bool(options.first_call),
            context=self.settings.count("REACT_AGENT_CONTEXT"),
        )
        self._model: Model | None = None
        self._loading = threading.Lock()
        if self.setup.guide and not self.is_embedded:
            raise UsageError(
                f"--guide needs a model that takes a grammar, and {self.model_name} does not. "
                "Drop --guide, or use --model local."
            )

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.model_name, self.setup.prompts.sha256, self.recorded(self.setup))

    @property
    def descriptions(self) -> dict[str, str]:
        return {k: text for tool in self.setup.listings for k, text in tool.descriptions.items()}

    def check_keys(self, also_known: Sequence[str] = ()) -> None:
        """That the options name only tools that there are."""
        known = [*self.descriptions, *also_known]
        for key in self.options.descriptions or ():
            if key not in known:
                raise unknown("tool in descriptions:", key, known)
        for key in () if self.options.tool_order == "reversed" else self.options.tool_order or ():
            if key not in known:
                raise unknown("tool in tool_order:", key, known)

    def under(self, prompt: str) -> "Runner":
        """For going on with stored work: its shipped prompt set, unless one was asked for."""
        if (
            self.options.prompt
            or prompt == self.setup.prompts.ref
            or not loading.built_in_ref(prompt)
        ):
            return self
        return Runner(replace(self.options, prompt=prompt))

    def with_schemas(self, schemas: object) -> Setup:
        """For a question that brings its own tools."""
        tools = toolsets.build([toolsets.schemas_in_row(schemas)], self.context, None)
        return replace(
            self.setup, listings=_listings(self.setup.prompts, tools, self.options.tool_order)
        )

    def check(self) -> None:
        """Find a missing key or extra without loading the embedded model."""
        if self.options.engine == "graph" and self.model_name.startswith("completion:"):
            raise UsageError(
                f"The model {self.model_name} cannot call tools. "
                "Use --engine react, or a model such as openai:NAME."
            )
        for listing in () if self.setup.first_call else self.setup.listings:
            listing.tool.prepare()

    def prepare(self, setup: Setup | None = None) -> Model:
        """All that can take long, before any question's clock starts."""
        with self._loading:
            if not self._model:
                self.check()
                importing = start(self._engine, "loop") if self.is_embedded else None
                model = self.load_model()  # LangChain imports while the child process loads
                importing.result() if importing else self._engine("loop")
                if hasattr(model, "read_ahead"):
                    sessions = (Session(setup or self.setup, question) for question in "ab")
                    model.read_ahead([self._next_request(session) for session in sessions])
                self._model = model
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

    def ask(
        self,
        question: str,
        history: Sequence[Run] = (),
        on_step: OnStep | None = None,
        setup: Setup | None = None,
    ) -> Run:
        question = checked_question(question)
        model = self.prepare(setup)
        return self._finish(Session(setup or self.setup, question, history, on_step), model)

    def ask_one_of_many(self, question: str, setup: Setup | None = None) -> Run:
        """A bad question gives a failed run, and does not stop the others."""
        try:
            checked_question(question)
        except UsageError as error:
            ending = Ending(Status.FORMAT_ERROR, error=str(error))
            return self._to_run(Session(self.setup, str(question)), ending)
        return self.ask(question, setup=setup)

    def replay(self, saved: Run, question: str | None = None, on_step: OnStep | None = None) -> Run:
        first_call = bool(saved.settings.get("first_call"))
        setup = replace(self.setup, guide=False, context=None, first_call=first_call)
        session = Session(setup, checked_question(question or saved.question), (), on_step)
        session.keep(saved, sum(step.kept for step in saved.steps), self.names)
        session.tape = Tape(saved)
        run = self._finish(session, session.tape)
        kept = {name: getattr(saved, name) for name in ("model", "usage", "settings", "meta")}
        return replace(run, **kept)

    def resume(self, saved: Run, step: int, on_step: OnStep | None = None) -> Run:
        self._check_step(saved, step)
        model = self.prepare()
        return self._finish(self._session_at(saved, step, on_step), model)

    def first_prompt(self, question: str, setup: Setup | None = None) -> str:
        return self._next_request(Session(setup or self.setup, checked_question(question))).prompt

    def prompt_at(self, saved: Run, step: int) -> str:
        self._check_step(saved, step)
        return self._next_request(self._session_at(saved, step, None)).prompt

    def recorded(self, setup: Setup) -> dict[str, Any]:
        given = {name: getattr(self.options, name) for name in DECLARED if name not in _UNRECORDED}
        return {name: value for name, value in given.items() if value is not None} | {
            "tools": [listing.tool.recorded() for listing in setup.listings],
            "descriptions": dict(self.options.descriptions or {}),
            "search": self.context.search_name,
            "guide": setup.guide,
            "memory": self.options.memory,
            "timeout": float(setup.timeout),
            "context": setup.context or (self._model and self._model.context),
        }

    @property
    def names(self) -> dict[str, str]:
        return {listing.tool.key: listing.name for listing in self.setup.listings}

    def _session_at(self, saved: Run, step: int, on_step: OnStep | None) -> Session:
        session = Session(self.setup, saved.question, (), on_step)
        session.keep(saved, step - 1, self.names)
        for kept in session.steps:
            if kept.call_id and saved.model != self.model_name:
                kept.completion = without_extras(kept.completion)
        return session

    def _next_request(self, session: Session) -> Request:
        try:
            return cast(Request, self._engine("prompt").next_request(session))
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
        run = Run(
            question=session.question,
            status=ending.status,
            answer=ending.answer,
            error=ending.error,
            grounded=False,
            outage=ending.model_failed or session.tool_is_down,
            books=list(session.evidence.books),
            steps=session.steps,
            model=self.model_name,
            prompt_set=PromptSetId(self.setup.prompts.ref, self.setup.prompts.sha256),
            settings=self.recorded(session.setup),
            usage=replace(session.usage, seconds=round(session.deadline.elapsed, 3)),
        )
        return toolsets.check_answer(run, session.history)

    def _check_step(self, saved: Run, step: int) -> None:
        unfinished = (at for at, kept in enumerate(saved.steps, 1) if kept.observation is None)
        if not 1 <= step <= (last := next(unfinished, len(saved.steps) + 1)):
            raise UsageError(f"--from-step must be from 1 to {last} for this recording.")
        if step > 1 and saved.settings.get("engine", self.options.engine) != self.options.engine:
            raise UsageError("A recording can be continued only on the engine that made it.")


def _listings(
    prompts: PromptSet, tools: Sequence[ReadyTool], order: Sequence[str] | None
) -> list[Listing]:
    if order == "reversed":
        tools = tools[::-1]
    elif order:
        first = {key: at for at, key in enumerate(order)}
        tools = sorted(tools, key=lambda tool: first.get(tool.key, len(first)))
    listings = [prompts.listing(tool) for tool in tools]
    names = [listing.name for listing in listings]
    for tool, name, description, *_ in listings:
        if names.count(name) > 1:
            raise UsageError(
                f"{prompts.ref}: tools.{tool.key}.name: two tools are called {name!r}."
            )
        if tool.needs_description and not description and tool.key not in prompts.content["tools"]:
            raise UsageError(f"The tool {tool.key} has no description. Give it a docstring.")
    return listings
