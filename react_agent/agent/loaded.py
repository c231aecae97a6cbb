"""Turning options into what a question needs: the tools, the prompt set and the model."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from react_agent.agent.options import DECLARED, Options, Trait, options_that
from react_agent.agent.toolbox import Toolbox
from react_agent.core.output import OutputType, from_json_schema, from_python_type
from react_agent.core.run import NO_TOOL
from react_agent.core.tool import ReadyTool
from react_agent.engines.choosing import load_engine
from react_agent.engines.setup import EngineSetup
from react_agent.models.embedded.adapter import adapter_hash
from react_agent.models.loading import capabilities_of, load_model, model_address, model_name
from react_agent.models.protocol import Model
from react_agent.prompting.checking import check_tool_keys
from react_agent.prompting.loading import means_this_set
from react_agent.prompting.prompt_set import tool_of
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import UsageError, check_known
from react_agent.support.text import digest
from react_agent.support.threads import start
from react_agent.toolsets.registry import answer_checks_for

MAX_INSTRUCTIONS = 20_000
MAX_CONCURRENCY = 256
# The part of a prompt set that shows the instructions, for each engine.
_PLACE_OF_INSTRUCTIONS = {"probability": "choice", "graph": "system", "react": "template"}


class LoadedAgent:
    """Options, with all that they name loaded. The model waits for its first use.

    `like` is another agent, whose tools are shared if its options load the same ones.
    """

    def __init__(self, options: Options, *, like: "LoadedAgent | None" = None) -> None:
        self.options = options
        if like and not _loads_the_same_tools(options, like.options):
            like = None
        self.env_vars: EnvVars = like.env_vars if like else EnvVars.load(options.env_file)
        self.model_name = model_name(options.model, self.env_vars)
        self.capabilities = capabilities_of(self.model_name)
        self.toolbox: Toolbox = like.toolbox if like else self._load_tools()
        prompts, listings = self.toolbox.describe(options)
        self.setup = EngineSetup(
            prompts,
            listings,
            secrets=self.env_vars.secrets,
            engine=options.measure or options.engine,
            max_steps=options.max_steps,
            timeout=options.timeout,
            guide=self.capabilities.grammar if options.guide is None else options.guide,
            parser=options.parser,
            temperature=options.temperature,
            first_call=bool(options.first_call or options.measure),
            context_window=self.env_vars.count("REACT_AGENT_CONTEXT"),
            approve=options.approve,
            capabilities=self.capabilities,
            output_type=_output_type(options),
            answer_checks=answer_checks_for(self.toolbox.tools),
        )
        self.setup = self.with_instructions([options.instructions or ""])
        self._model: Model | None = None
        self._loading = threading.Lock()
        if self.setup.guide and not self.capabilities.grammar:
            raise UsageError(
                f"--guide needs a model that takes a grammar, and {self.model_name} does not. "
                "Drop --guide, or use --model local."
            )

    def changed(self, **options: Any) -> "LoadedAgent":
        return LoadedAgent(replace(self.options, **options), like=self)

    def keeping_prompt(self, stored_ref: str) -> "LoadedAgent":
        """Return an agent with the prompt set that stored work, such as a batch, began with.

        The default may have moved on to a newer set. A version that the user named still wins.
        """
        if stored_ref != self.setup.prompts.ref and means_this_set(self.options.prompt, stored_ref):
            return self.changed(prompt=stored_ref)
        return self

    def with_descriptions(self, descriptions: Mapping[str, str]) -> "LoadedAgent":
        earlier = self.options.descriptions or {}
        return self.changed(descriptions={**earlier, **descriptions})

    def with_instructions(self, more: Sequence[str]) -> EngineSetup:
        """Return the setup with these instructions added, or refuse if no model would see them."""
        setup = self.setup
        parts = [part.strip() for part in (setup.instructions, *more)]
        text = "\n\n".join(part for part in parts if part)
        place = _PLACE_OF_INSTRUCTIONS[setup.engine]
        if text and not setup.prompts.uses(place, "instructions"):
            raise UsageError(
                f"{setup.prompts.ref} has no place for instructions or a system turn. Use a "
                f"default set, or put {{{{ instructions }}}} into the `{place}` of your own."
            )
        if len(text) > MAX_INSTRUCTIONS:
            raise UsageError(
                f"The instructions are too long. Shorten them to {MAX_INSTRUCTIONS:,} characters."
            )
        self.env_vars.check_no_key_in(text, "The instructions hold")
        return replace(setup, instructions=setup.mask(text))

    def setup_for(self, schemas: object = None, *, reverse: bool = False) -> EngineSetup:
        """Return the setup for one question of an experiment.

        `schemas` are its own tools, or None for the agent's. `reverse` lists them backwards.
        """
        setup = self.setup
        if schemas is not None:
            setup = self._setup_with_tools(schemas)
        if reverse:
            setup = replace(setup, listings=setup.listings[::-1])
        return setup

    @property
    def descriptions(self) -> dict[str, str]:
        """The description of each tool and argument, keyed as in the option `descriptions`."""
        descriptions: dict[str, str] = {}
        for listing in self.setup.listings:
            descriptions |= listing.descriptions
        return descriptions

    @cached_property
    def fingerprint(self) -> str:
        """A hash that is equal for agents whose stored runs can stand in for each other's."""
        recorded = self.recorded_settings(self.setup)
        # "context" is the model's window, which may be unknown until the model is loaded.
        left_out = {*options_that(Trait.NOT_HASHED), "context"}
        alike = {name: value for name, value in recorded.items() if name not in left_out}
        revisions = [listing.tool.revision for listing in self.setup.listings]
        return digest([self.model_name, self.setup.prompts.sha256, alike, revisions])

    @cached_property
    def address(self) -> str:
        """A hash of where the model is, since two servers may serve models of one name."""
        address = model_address(self.options.model, self.model_name, self.env_vars)
        return digest(address)[:16]

    @property
    def adapter(self) -> str | None:
        """The SHA-256 of the embedded model's fine-tuned adapter. Only the text loop uses it."""
        is_used = self.capabilities.has_adapter and self.setup.engine == "react"
        return adapter_hash() if is_used else None

    def refresh_tools(self) -> None:
        """Load the tools again, if a server has said that its list has changed."""
        with self._loading:
            if all(tool.is_current() for tool in self.toolbox.tools):
                return
            self.toolbox = self._load_tools()
            self.setup = self._setup_with_tools()
            vars(self).pop("fingerprint", None)
            self._model = None  # The new tools are checked as the first were.

    def recorded_settings(self, setup: EngineSetup) -> dict[str, Any]:
        """Return the settings that a Run keeps."""
        settings = _recorded_options(self.options)
        settings["tools"] = [_recorded_tool(listing.tool, setup) for listing in setup.listings]
        settings["descriptions"] = dict(self.options.descriptions or {})
        settings["search"] = self.toolbox.environment.search_name
        settings["guide"] = setup.guide
        settings["memory"] = self.options.memory
        settings["timeout"] = float(setup.timeout or self.options.timeout)
        models_window = self._model.context_window if self._model else None
        settings["context"] = setup.context_window or models_window
        if setup.instructions:
            settings["instructions"] = setup.instructions
        if setup.output_type:
            settings["output_schema"] = setup.output_type.schema
        if self.options.measure:
            settings["first_call"] = True
            # `Run.chances` goes by the names that the model saw. This leads back to the keys.
            settings["listed_as"] = {key: name for key, name in setup.names.items() if key != name}
        return settings

    def check_option_keys(self, also_known: Sequence[str] = ()) -> None:
        """Raise UsageError if the options name a tool or an argument that the model cannot see."""
        known = [*self.descriptions, *also_known]
        check_known("tool in descriptions:", self.options.descriptions or (), known)
        setup = self.setup
        shows_fields = setup.engine == "graph" or setup.prompts.renderer.show_every_description
        for key in self.options.descriptions or ():
            path = key.removeprefix(tool_of(key, setup.names))
            is_nested = path.count("/") > 1  # /ARGUMENT/FIELD
            if is_nested and not shows_fields:
                raise UsageError(
                    f"{self.setup.prompts.ref} does not show the model a nested field such as "
                    f"{key}. Use a newer prompt set, such as tools@4."
                )
        if self.options.tool_order != "reversed":
            check_known("tool in tool_order:", self.options.tool_order or (), known)

    def check_prompt_keys(self, also_known: Sequence[str] = ()) -> None:
        """Raise UsageError if a user's set describes a tool or an argument that is not there."""
        known = [*self.toolbox.left_out, *also_known]
        check_tool_keys(self.setup.prompts, self.setup.listings, known)

    def check_model(self) -> None:
        """Raise UsageError if the model cannot do what the engine or the measure needs."""
        if self.options.measure and not self.capabilities.probabilities:
            raise UsageError(
                f'measure = "probability" needs token probabilities, which {self.model_name} '
                'does not give. Use the model "local", or first_call = true.'
            )
        if self.options.measure and NO_TOOL in self.setup.names.values():
            raise UsageError(f"A tool called {NO_TOOL} cannot be told from no tool. Rename it.")
        if self.options.engine == "graph" and not self.capabilities.tool_calls:
            raise UsageError(
                f"The model {self.model_name} cannot call tools. "
                "Use --engine react, or a model such as openai:NAME."
            )

    def check(self) -> None:
        """Find a missing key, extra or permission, without loading the model."""
        self.check_model()
        if not self.setup.first_call:  # With it, no tool runs, and a question may bring its own.
            self.check_prompt_keys()
            may_write = bool(self.options.allow_writes or self.options.approve)
            self.toolbox.prepare(may_write=may_write)

    def prepare(self) -> Model:
        """Do all that can take long, before any question's clock starts."""
        with self._loading:
            if not self._model:
                self.check()
                importing = None
                is_embedded = self.capabilities.prefix_cache
                if is_embedded:
                    # LangChain is imported while a child process loads the weights.
                    importing = start(load_engine, self.setup)
                model = self.load_model()
                if importing:
                    importing.result()
                load_engine(self.setup)
                self._model = model
            return self._model

    def load_model(self) -> Model:
        given = self.options.model
        source = self.model_name if given is None or isinstance(given, str) else given
        return load_model(source, self.env_vars, self.options.timeout)

    def concurrency(self, wanted: int) -> int:
        """Return how many questions to run at once: `wanted`, or 1 if the model takes only one."""
        if not 1 <= wanted <= MAX_CONCURRENCY:
            raise UsageError(f"concurrency must be from 1 to {MAX_CONCURRENCY}.")
        # With a model that takes one question at a time, the others' clocks would run meanwhile.
        return wanted if self.capabilities.concurrent else 1

    def _setup_with_tools(self, schemas: object = None) -> EngineSetup:
        """Return the setup with the toolbox's tools as they are now, or with these bare schemas."""
        prompts, listings = self.toolbox.describe(self.options, schemas)
        checks = answer_checks_for(listing.tool for listing in listings)
        return replace(self.setup, prompts=prompts, listings=listings, answer_checks=checks)

    def _load_tools(self) -> Toolbox:
        return Toolbox(self.options, self.env_vars, self.capabilities)


def _output_type(options: Options) -> OutputType | None:
    if options.output_type is not None:
        return from_python_type(options.output_type)
    if options.output_schema is not None:
        return from_json_schema(options.output_schema)
    return None


def _recorded_options(options: Options) -> dict[str, Any]:
    left_out = options_that(Trait.NOT_RECORDED)
    recorded = {}
    for name in DECLARED:
        value = getattr(options, name)
        if value is not None and name not in left_out:
            recorded[name] = value
    return recorded


def _recorded_tool(tool: ReadyTool, setup: EngineSetup) -> dict[str, Any]:
    """Describe a tool for a Run, with its parameters as the prompt set shows them."""
    shown = setup.prompts.renderer.parameters(tool)
    return replace(tool, parameters=shown).to_record()


def _loads_the_same_tools(first: Options, second: Options) -> bool:
    for name in options_that(Trait.LOADS_TOOLS):
        one = getattr(first, name)
        other = getattr(second, name)
        if one is not other and one != other:
            return False
    return first.offers_every_operation == second.offers_every_operation
