"""The book tools as an MCP server, for an agent that is someone else's."""

from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from react_agent.agent.options import Options
from react_agent.agent.toolbox import Toolbox
from react_agent.core import calls
from react_agent.engines.graph.prompt import by_function_name
from react_agent.support.settings import Settings


def serve(options: Options) -> None:
    settings = Settings.load(options.env_file)
    toolbox = Toolbox(options, settings)
    toolbox.prepare()
    prompts, described = toolbox.describe(options)
    listings = by_function_name(described)

    async def list_tools(*_: Any) -> types.ListToolsResult:
        hints = types.ToolAnnotations(read_only_hint=True)
        tools = [
            types.Tool(
                name=name,
                description=tool.description,
                input_schema=dict(tool.parameters),
                annotations=hints,
            )
            for name, tool in listings.items()
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_: Any, asked: types.CallToolRequestParams) -> types.CallToolResult:
        if listing := listings.get(asked.name):
            call = calls.from_object(listing.tool, asked.arguments or {})
            result = await anyio.to_thread.run_sync(
                call.tool.run, call.arguments, abandon_on_cancel=True
            )
            text, failed = prompts.observation(result), result.outcome not in ("ok", "empty")
        else:
            text, failed = (
                prompts.message("unknown_function", detail=asked.name, tool_names=""),
                True,
            )
        content: Any = [types.TextContent(text=settings.mask(text))]
        return types.CallToolResult(content=content, is_error=failed)

    async def run() -> None:
        server = Server(
            "react-agent",
            version=version("react-agent"),
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(run)
