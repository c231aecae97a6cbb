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
from react_agent.core.tool import Evidence, Observation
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
        listing = listings.get(asked.name)
        if not listing:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {asked.name}")
        call = calls.from_object(listing.tool, asked.arguments or {})
        observation = await in_thread(lambda: setup.observe(call, Evidence("", ())))
        return _as_result(observation)

    async def run() -> None:
        handlers: dict[str, Any] = {"on_list_tools": list_tools, "on_call_tool": call_tool}
        server = Server("react-agent", version=version("react-agent"), **handlers)
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(run)


def _as_result(observation: Observation) -> types.CallToolResult:
    result = observation.result
    content: list[Any] = [types.TextContent(text=str(observation))]
    records = None
    if result.books:
        # Each record names its source, since NDL's data must be credited.
        books = [book.to_dict() | {"credit": book.credit} for book in result.books]
        records = {"books": books, "missing": result.value or []}
        credits = ", ".join(dict.fromkeys(book.credit for book in result.books))
        content.append(types.TextContent(text=f"Data from {credits}."))
    failed = result.outcome not in ("ok", "empty")
    return types.CallToolResult(content=content, structured_content=records, is_error=failed)


def _declared(name: str, listing: Listing) -> types.Tool:
    return types.Tool(
        name=name,
        description=listing.description,
        input_schema=dict(listing.parameters),
        annotations=types.ToolAnnotations(read_only_hint=True),
    )
