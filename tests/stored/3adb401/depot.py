from mcp.server.mcpserver import MCPServer

server = MCPServer("depot", instructions="Counts are per depot.")


@server.tool()
def stock(sku: str, depot: int | None = None) -> str:
    """Tells how many of an article are in stock."""
    return "12"


server.run()
