"""The agent and its tools as LangChain objects, for programs that use LangChain themselves."""

from dataclasses import replace
from string import Formatter
from typing import Any

from langchain_classic.agents import AgentExecutor
from langchain_core.tools import BaseTool

from react_agent.agent.asking import ready_model
from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.options import DECLARED, Options, Trait, options_that
from react_agent.agent.toolbox import tools_alone
from react_agent.core.approval import LATER
from react_agent.engines.adapters import text_tools
from react_agent.engines.react.loop import build_executor
from react_agent.models.protocol import ModelOption
from react_agent.prompting.langchain_template import extra_variables
from react_agent.prompting.listing import Listing
from react_agent.support.errors import UsageError, check_known
from react_agent.toolsets.registry import ToolsOption

_ZERO_SHOT = "zero-shot-react-description"
_NO_STEP_LIMIT = 1_000_000


def create_executor(
    model: ModelOption = None, tools: ToolsOption = None, prompt: Any = None, **keywords: Any
) -> AgentExecutor:
    """Return LangChain's AgentExecutor, with our prompt, parser and provider adjustments.

    `prompt` is a prompt set or a PromptTemplate. Keywords of AgentExecutor, such as
    `max_iterations`, go to it. Any other is an option of `Agent`, such as `offline`.
    """
    agent_type = keywords.pop("agent", None)  # As in LangChain's `initialize_agent`.
    if agent_type not in (None, _ZERO_SHOT):
        raise UsageError(f'The only `agent` is "{_ZERO_SHOT}", and not {agent_type!r}.')
    if not prompt:
        prompt = "legacy@1" if agent_type else None
    ours = _pop_our_options(keywords)
    agent = LoadedAgent(Options(model, tools=tools, prompt=prompt, **ours))
    agent.check_option_keys()
    if agent.options.approve == LATER:
        raise UsageError('approve="later" needs a Run to resume. Use Agent, or give a function.')
    # The executor's own limits apply. With no deadline, the model and the tools also run on the
    # caller's thread.
    setup = replace(agent.setup, timeout=None, max_steps=_NO_STEP_LIMIT, raises_tool_errors=True)
    is_langchain_template = bool(agent.setup.prompts.format_template)
    if not is_langchain_template:
        listings = [_with_single_braces(listing) for listing in setup.listings]
        setup = replace(setup, listings=listings)
    loaded_model = ready_model(agent, setup)
    return build_executor(setup, loaded_model, extra_variables(prompt), **keywords)


def _pop_our_options(keywords: dict[str, Any]) -> dict[str, Any]:
    """Take out the keywords that are not AgentExecutor's, and refuse those that are nobody's."""
    names = sorted(keywords.keys() - AgentExecutor.model_fields)
    unusable = options_that(Trait.NEEDS_SESSION)
    usable = [name for name in DECLARED if name not in unusable]
    check_known("keyword", names, [*AgentExecutor.model_fields, *usable])
    return {name: keywords.pop(name) for name in names}


def _with_single_braces(listing: Listing) -> Listing:
    """Read a description as `initialize_agent` did: as part of a template, with `{{` for `{`."""
    try:
        parts = list(Formatter().parse(listing.description))
    except ValueError:
        return listing
    has_a_variable = any(variable is not None for _, variable, _, _ in parts)
    if listing.tool.built_in or has_a_variable:
        return listing  # LangChain would have refused it, so it was not written for a template.
    description = "".join(text for text, *_ in parts)
    return listing._replace(description=description)


def langchain_tools(tools: ToolsOption = None, **options: Any) -> list[BaseTool]:
    """Return tools that take a string and return one. The options are those of `Agent`."""
    check_known("option", options, DECLARED)
    if unused := options.keys() & {"approve", "instructions"}:
        raise UsageError(f"A bare tool has no use for {min(unused)}. Give it to create_executor.")
    setup = tools_alone(Options(tools=tools, **options))
    return text_tools(setup)
