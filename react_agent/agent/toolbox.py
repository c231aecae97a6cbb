"""The tools that the options name, and the prompt set that describes them."""

from collections.abc import Sequence
from pathlib import Path

from react_agent.agent.options import Options
from react_agent.core.tool import ReadyTool
from react_agent.engines.setup import EngineSetup
from react_agent.files.documents import Document
from react_agent.models.protocol import Capabilities
from react_agent.prompting import loading
from react_agent.prompting.langchain_template import from_template
from react_agent.prompting.listing import Listing
from react_agent.prompting.prompt_set import PromptSet
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import UsageError
from react_agent.toolsets import registry
from react_agent.toolsets.environment import ToolEnvironment
from react_agent.toolsets.registry import select_tools


class Toolbox:
    """The loaded tools, and the prompt set that words them for the model."""

    def __init__(self, options: Options, env_vars: EnvVars, capabilities: Capabilities) -> None:
        self._capabilities = capabilities
        self._chosen_prompts = _load_prompts(options.prompt)
        prompts = self._chosen_prompts or self._default_prompts(tools=None)
        self.environment = ToolEnvironment(
            env_vars,
            prompts,
            search_option=options.search,
            offline=options.offline,
            timeout=options.timeout,
            every_operation=options.offers_every_operation,
            short_records=prompts.is_on("short_records"),
        )
        items = registry.DEFAULT_TOOLS if options.tools is None else options.tools
        loaded = registry.load_tools(items, self.environment, options.memory)
        only = options.only or ()
        skip = options.skip or ()
        self.tools = select_tools(loaded, only, skip, read_only=options.read_only)
        offered_keys = {tool.key for tool in self.tools}
        self.left_out = {tool.key for tool in loaded} - offered_keys

    def describe(self, options: Options, schemas: object = None) -> tuple[PromptSet, list[Listing]]:
        """Return the prompt set, and each tool as the model is shown it, in the prompt's order.

        A question of an experiment may bring tool `schemas`, which then replace the loaded tools.
        """
        tools = self.tools
        if schemas is not None:
            document = Document(Path("tools"), schemas)
            tools = registry.load_tools([document], self.environment)
        prompts = self._chosen_prompts or self._default_prompts(tools)
        keys = [tool.key for tool in tools]
        prompts = prompts.with_descriptions(options.descriptions or {}, keys)
        listings = [prompts.listing(tool) for tool in _in_order(tools, options.tool_order)]
        _check_listings(listings, prompts)
        return prompts, listings

    def prepare(self, *, may_write: bool = False) -> None:
        """Raise UsageError if a tool cannot run, or if one writes and `may_write` is off."""
        for tool in self.tools:
            tool.prepare()
        # Asking for a built-in tool that writes, as --memory does, is consent enough.
        writers = [tool.key for tool in self.tools if tool.effect == "writes" and not tool.built_in]
        if writers and not may_write:
            raise UsageError(
                f"These tools may write: {', '.join(writers)}. "
                "Leave them out with --read-only, or let them run with --allow-writes "
                "(read_only and allow_writes in a spec; in Python, also approve)."
            )

    def _default_prompts(self, tools: Sequence[ReadyTool] | None) -> PromptSet:
        """Return the default prompt set for this model and these tools.

        `tools` is None before they are loaded, which itself needs a set. Any of the model's
        default sets will do for that, since they all load tools in the same way.
        """
        ref = loading.default_ref(
            has_book_tools=tools is None or registry.has_book_tools(tools),
            has_users_tools=not all(tool.built_in for tool in tools or ()),
            needs_examples=self._capabilities.needs_examples,
            has_adapter=self._capabilities.has_adapter,
        )
        return loading.load(ref)


def tools_alone(options: Options) -> EngineSetup:
    """Return the setup of tools that someone else's agent is to call."""
    env_vars = EnvVars.load(options.env_file)
    toolbox = Toolbox(options, env_vars, Capabilities())
    toolbox.prepare(may_write=bool(options.allow_writes))
    prompts, listings = toolbox.describe(options)
    return EngineSetup(prompts, listings, env_vars.secrets)


def _load_prompts(prompt: object) -> PromptSet | None:
    if not prompt:
        return None
    if isinstance(prompt, str | Path):
        return loading.load(str(prompt))
    return from_template(prompt)


def _in_order(tools: Sequence[ReadyTool], order: Sequence[str] | None) -> Sequence[ReadyTool]:
    """Apply `tool_order`: the tools that it names come first, and the rest keep their order."""
    if order == "reversed":
        return tools[::-1]
    places = {key: place for place, key in enumerate(order or ())}
    last_place = len(places)
    return sorted(tools, key=lambda tool: places.get(tool.key, last_place))


def _check_listings(listings: Sequence[Listing], prompts: PromptSet) -> None:
    """Refuse two tools of one name, and a function that has no description."""
    names = set()
    for listing in listings:
        tool = listing.tool
        name = listing.name
        if name in names:
            where = f"{prompts.ref}: tools.{tool.key}.name"
            raise UsageError(f"{where}: two tools are called {name!r}.")
        names.add(name)
        is_described = listing.description or tool.key in prompts.content["tools"]
        if tool.needs_description and not is_described:
            raise UsageError(f"The tool {tool.key} has no description. Give it a docstring.")
