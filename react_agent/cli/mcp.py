"""The `mcp` command."""

from typing import Annotated

from typer import Option

from react_agent.agent.options import DECLARED, Options
from react_agent.cli.flags import EnvFile, Offline
from react_agent.support.errors import require_extra


def mcp(
    prompt: Annotated[
        str, Option(metavar="SET", help="The prompt set that describes the tools.")
    ] = "books",
    search: Annotated[str | None, Option(metavar="NAME", help=DECLARED["search"].help)] = None,
    offline: Offline = False,
    env_file: EnvFile = None,
) -> None:
    """Serve the book tools to an MCP client, over stdio."""
    require_extra("mcp")
    from react_agent.serve.mcp_server import serve

    options = Options(
        tools="search,book,find",
        prompt=prompt,
        search=search,
        offline=offline,
        env_file=env_file,
    )
    serve(options)
