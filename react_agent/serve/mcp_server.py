"""The book tools as an MCP server, for an agent that is someone else's."""

from importlib.metadata import version
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from react_agent.agent.options import Options
from react_agent.agent.toolbox import Toolbox
from react_agent.core import calls
from react_agent.core.tool import Evidence
from react_agent.engines.graph.prompt import by_function_name
from react_agent.engines.setup import EngineSetup
from react_agent.prompting.checking import check_tool_keys
from react_agent.support.env_vars import EnvVars


def serve(options: Options) -> None:
    env_vars = EnvVars.load(options.env_file)
    toolbox = Toolbox(options, env_vars)
    toolbox.prepare()
    setup = EngineSetup(*toolbox.describe(options), env_vars.secrets)
    check_tool_keys(setup.prompts, setup.listings, toolbox.left_out)
    listings = by_function_name(setup.listings)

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
        if not (listing := listings.get(asked.name)):
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {asked.name}")
        call = calls.from_object(listing.tool, asked.arguments or {})
        observation = await anyio.to_thread.run_sync(
            setup.observe, call, Evidence("", ()), abandon_on_cancel=True
        )
        result, text = observation.result, str(observation)
        # Each record names its source, since NDL's data must be credited.
        books = [book.to_dict() | {"credit": book.credit} for book in result.books]
        records = {"books": books, "missing": result.value or []} if books else None
        credits = ", ".join(dict.fromkeys(book.credit for book in result.books))
        texts = [text, f"Data from {credits}."] if books else [text]
        content: Any = [types.TextContent(text=each) for each in texts]
        failed = result.outcome not in ("ok", "empty")
        return types.CallToolResult(content=content, structured_content=records, is_error=failed)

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
