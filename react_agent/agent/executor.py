"""The agent and its tools as LangChain objects, for programs that use LangChain themselves."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from langchain_core.tools import BaseTool

from react_agent.agent.asking import ready_model
from react_agent.agent.loaded import LoadedAgent
from react_agent.agent.options import (
    DECLARED,
    NEEDS_SESSION,
    Options,
    check_option_names,
    options_that,
)
from react_agent.agent.toolbox import Toolbox
from react_agent.engines.langchain_tool import text_tool
from react_agent.engines.react.executor import AgentExecutor, build_executor
from react_agent.engines.setup import EngineSetup
from react_agent.prompting.langchain_template import extra_variables
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import UsageError, unknown

if TYPE_CHECKING:
    from react_agent.models.protocol import LangChainModel
    from react_agent.toolsets.registry import ToolItem

_ZERO_SHOT = "zero-shot-react-description"
_NO_STEP_LIMIT = 1_000_000


def create_executor(
    model: "str | LangChainModel | None" = None,
    tools: "str | Iterable[ToolItem] | None" = None,
    prompt: Any = None,
    **keywords: Any,
) -> AgentExecutor:
    """Return LangChain's AgentExecutor, with our prompt, parser and provider adjustments.

    `prompt` is a prompt set or a PromptTemplate. Keywords of AgentExecutor, such as
    `max_iterations`, go to it. Any other is an option of `Agent`, such as `offline`.
    """
    if (kind := keywords.pop("agent", None)) not in (None, _ZERO_SHOT):
        raise UsageError(f'The only `agent` is "{_ZERO_SHOT}", and not {kind!r}.')
    prompt = prompt or ("legacy@1" if kind else None)
    ours = {
        name: keywords.pop(name) for name in [*keywords] if name not in AgentExecutor.model_fields
    }
    known = [name for name in DECLARED if name not in options_that(NEEDS_SESSION)]
    if strange := ours.keys() - known:
        raise unknown("keyword", min(strange), [*AgentExecutor.model_fields, *known])
    agent = LoadedAgent(Options(model, tools=tools, prompt=prompt, **ours))
    agent.check_option_keys()
    # With no deadline, the model and the tools run on the caller's thread.
    setup = replace(agent.setup, timeout=None, max_steps=_NO_STEP_LIMIT, raises_tool_errors=True)
    return build_executor(setup, ready_model(agent, setup), extra_variables(prompt), **keywords)


def langchain_tools(
    tools: "str | Iterable[ToolItem] | None" = None, **options: Any
) -> list[BaseTool]:
    """Return tools that take a string and return one. The options are those of `Agent`."""
    check_option_names(options)
    if unused := options.keys() & {"approve", "instructions"}:
        raise UsageError(f"A bare tool has no use for {min(unused)}. Give it to create_executor.")
    chosen = Options(tools=tools, **options)
    env_vars = EnvVars.load(chosen.env_file)
    toolbox = Toolbox(chosen, env_vars)
    toolbox.prepare(may_write=bool(chosen.allow_writes))
    setup = EngineSetup(*toolbox.describe(chosen), env_vars.secrets)
    return [
        text_tool(listing, setup, return_direct=listing.tool.return_direct)
        for listing in setup.listings
    ]
