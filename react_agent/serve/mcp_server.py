"""The book tools as an MCP server, for an agent that is someone else's."""

from importlib.metadata import version
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from react_agent.agent.options import Options
from react_agent.agent.toolbox import tools_alone
from react_agent.core import calls
from react_agent.core.tool import Evidence
from react_agent.engines.graph.prompt import by_function_name
from react_agent.prompting.checking import check_tool_keys
from react_agent.prompting.listing import Listing
from react_agent.support.event_loops import in_thread


def serve(options: Options) -> None:
    setup = tools_alone(options)
    check_tool_keys(setup.prompts, setup.listings, ())
    listings = by_function_name(setup.listings)

    async def list_tools(*_: Any) -> types.ListToolsResult:
        tools = [_declared(name, listing) for name, listing in listings.items()]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_: Any, asked: types.CallToolRequestParams) -> types.CallToolResult:
        if not (listing := listings.get(asked.name)):
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {asked.name}")
        call = calls.from_object(listing.tool, asked.arguments or {})
        observation = await in_thread(lambda: setup.observe(call, Evidence("", ())))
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
        handlers: dict[str, Any] = {"on_list_tools": list_tools, "on_call_tool": call_tool}
        server = Server("react-agent", version=version("react-agent"), **handlers)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(run)


def _declared(name: str, listing: Listing) -> types.Tool:
    about, schema = listing.description, dict(listing.parameters)
    hints = types.ToolAnnotations(read_only_hint=True)
    return types.Tool(name=name, description=about, input_schema=schema, annotations=hints)
