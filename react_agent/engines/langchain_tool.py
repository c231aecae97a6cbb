"""Our tools as the LangChain tools that AgentExecutor and ToolNode call."""

from collections.abc import Callable
from typing import Any

from langchain_core.tools import BaseTool

from react_agent.core import calls
from react_agent.core.schema import object_schema
from react_agent.core.tool import Observation, ReadyTool, ToolCall
from react_agent.prompting.listing import Listing


class LangChainTool(BaseTool):
    """A tool that takes the model's input as text or as an object, and returns text."""

    read_and_run: Callable[[Any], Observation]

    def _to_args_and_kwargs(
        self, tool_input: Any, tool_call_id: str | None
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        # Our own checker reads the input, and tells the model what was wrong with it.
        return (tool_input,), {}

    def _run(self, tool_input: Any) -> Any:
        observation = self.read_and_run(tool_input)
        return observation if self.response_format == "content" else (observation, observation)


def text_tool(listing: Listing, run: Callable[[ToolCall], Observation], **fields: Any) -> BaseTool:
    """Make a string-in, string-out tool, which is the only kind that a 2023 agent accepts."""
    tool = listing.tool

    def read_and_run(given: Any) -> Observation:
        if isinstance(given, dict) and list(given) == ["input"]:
            given = given["input"]
        return run(_read(tool, given))

    return LangChainTool(
        name=listing.name,
        description=listing.description,
        args_schema=object_schema(**{tool.text_argument or "input": "string"}),
        read_and_run=read_and_run,
        **fields,
    )


def tool_calling_tool(
    name: str, listing: Listing, run: Callable[[ToolCall], Observation]
) -> BaseTool:
    """Make a tool for native tool calling. Its message has the Observation as its artifact."""
    return LangChainTool(
        name=name,
        description=listing.description,
        args_schema=dict(listing.parameters),
        response_format="content_and_artifact",
        read_and_run=lambda given: run(_read(listing.tool, given)),
    )


def _read(tool: ReadyTool, given: Any) -> ToolCall:
    if isinstance(given, dict):
        return calls.from_object(tool, given)
    return calls.from_text(tool, str(given))
