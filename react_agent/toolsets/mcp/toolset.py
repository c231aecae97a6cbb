"""Starting the servers of an MCP config, and offering their tools."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from react_agent.core.approval import Effect
from react_agent.core.tool import ReadyTool, validated
from react_agent.files.code import file_revision
from react_agent.files.documents import Document
from react_agent.schemas import references
from react_agent.support.errors import UsageError, require_extra
from react_agent.support.text import digest, map_strings
from react_agent.support.threads import result_of, start
from react_agent.toolsets.environment import ToolEnvironment
from react_agent.toolsets.mcp.config import ServerConfig, read_server, server_entries

if TYPE_CHECKING:
    from mcp import types

    from react_agent.toolsets.mcp.connection import Server

_CODE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts")
_PATH_LIMIT = 1000  # An argument of this length is not taken for a file's name.


def mcp_tools(document: Document, environment: ToolEnvironment) -> list[ReadyTool] | None:
    """Return the tools of every server, or None if the document is not an MCP config."""
    entries = server_entries(document)
    if entries is None:
        return None
    require_extra("mcp")
    configs = {}
    for name, entry in entries.items():
        with environment.skipping_failure(""):
            configs[name] = read_server(name, entry, document.path, environment.env_vars)
    # All are started before any is waited for, so that they load side by side.
    loadings = [start(_tools_of, name, config, environment) for name, config in configs.items()]
    tools = []
    for loading in loadings:
        with environment.skipping_failure(""):
            tools += result_of(loading)
    return tools


def _tools_of(name: str, config: ServerConfig, environment: ToolEnvironment) -> list[ReadyTool]:
    """Start one server, and return the tools of it that can be offered."""
    from react_agent.toolsets.mcp.connection import connect

    mask = environment.env_vars.mask
    code_revision = _code_revision(config)
    server = connect(name, config, code_revision, mask, environment.call_timeout())
    version, listed = server.list_tools()
    for refused, cause in server.refused.items():
        with environment.skipping_failure(f"The tool {refused} of the MCP server {name}: "):
            raise UsageError(cause)
    if not listed:
        raise UsageError(f"The MCP server {name} has no tools.")

    address = repr((config.command, config.args, config.url))
    surroundings = [config.env, config.headers, config.cwd]
    shared: dict[str, Any] = {
        "server": name,
        "instructions": mask(server.instructions).strip(),
        "identity": digest(mask(address)),
        "revision": digest([map_strings(surroundings, mask), code_revision]),
        "is_current": lambda: server.version == version,
        "credentials": digest([surroundings, config.args, config.url]),
    }
    tools = []
    for tool in listed:
        needs_tasks = tool.execution and tool.execution.task_support == "required"
        if needs_tasks or tool.name in config.disabledTools:
            continue
        with environment.skipping_failure(f"The tool {tool.name} of the MCP server {name}: "):
            tools.append(_ready_tool(tool, server, environment, shared))
    return tools


def _ready_tool(
    tool: "types.Tool", server: "Server", environment: ToolEnvironment, shared: dict[str, Any]
) -> ReadyTool:
    """Make one of a server's tools ours. `shared` has the fields that are alike in all of them."""
    mask = environment.env_vars.mask
    parameters = map_strings(references.parameters(tool.input_schema), mask)
    is_read_only = tool.annotations and tool.annotations.read_only_hint
    effect: Effect = "reads" if is_read_only else "writes"
    call = partial(server.call, tool.name, environment.call_timeout)
    return ReadyTool(
        key=tool.name,
        run=validated(parameters, call),
        parameters=parameters,
        description=mask(tool.description or "").strip(),
        effect=effect,
        **shared,
    )


def _code_revision(config: ServerConfig) -> list[str]:
    """Hash the scripts that the command names, so that an edit to a server is noticed."""
    revisions = []
    for word in (config.command, *config.args):
        text = str(word)
        if len(text) >= _PATH_LIMIT or not text.endswith(_CODE_SUFFIXES):
            continue
        file = Path(config.start_in or "", text)
        if file.is_file():
            revisions.append(file_revision(file))
    return revisions
