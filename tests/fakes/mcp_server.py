"""A real MCP server: over stdio, or with a port as its argument over HTTP."""

import os
import sys
import time
from pathlib import Path

from mcp import types
from mcp.server.mcpserver import MCPServer

server = MCPServer("depot", instructions="Article numbers are lower case.")


@server.tool(name="depot.stock", annotations=types.ToolAnnotations(read_only_hint=True))
def stock(sku: str, depot: int) -> str:
    """Tells how many of an article are in stock at a depot."""
    return f"{len(sku) * 100 + depot} 個"


@server.tool()
def misbehave(how: str) -> str:
    """Misbehaves."""
    if how == "die":
        os._exit(1)
    if how == "hang":
        time.sleep(1000)
    if how == "raise":
        raise ValueError("壊れた")
    return f"My token is {os.environ['DEPOT_TOKEN']}."


if __name__ == "__main__":
    with Path("started").open("a") as starts:
        print(os.getpid(), file=starts)
    print(f"depot is up with {os.environ.get('DEPOT_TOKEN')}", file=sys.stderr, flush=True)
    if sys.argv[1:]:
        server.run(os.environ.get("TRANSPORT", "streamable-http"), port=int(sys.argv[1]))
    else:
        server.run()
