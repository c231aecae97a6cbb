"""Starting the servers of an MCP config, and offering their tools."""

from functools import partial
from pathlib import Path
from typing import Any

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

_CODE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts")


def mcp_tools(document: Document, environment: ToolEnvironment) -> list[ReadyTool] | None:
    if (entries := server_entries(document)) is None:
        return None
    require_extra("mcp")
    configs, tools = {}, []
    for name, entry in entries.items():
        with environment.skipping_failure(""):
            configs[name] = read_server(name, entry, document.path, environment.env_vars)
    for loading in [start(_tools_of, *server, environment) for server in configs.items()]:
        with environment.skipping_failure(""):
            tools += result_of(loading)
    return tools


def _tools_of(name: str, config: ServerConfig, environment: ToolEnvironment) -> list[ReadyTool]:
    from react_agent.toolsets.mcp.connection import connect

    mask, code = environment.env_vars.mask, _code_revision(config)
    server = connect(name, config, code, mask, environment.call_timeout())
    version, listed = server.list_tools()
    for refused, cause in server.refused.items():
        with environment.skipping_failure(f"The tool {refused} of the MCP server {name}: "):
            raise UsageError(cause)
    if not listed:
        raise UsageError(f"The MCP server {name} has no tools.")
    surroundings = [config.env, config.headers, config.cwd]
    shared: dict[str, Any] = {
        "server": name,
        "instructions": mask(server.instructions).strip(),
        "identity": digest(mask(repr((config.command, config.args, config.url)))),
        "revision": digest([map_strings(surroundings, mask), code]),
        "is_current": lambda: server.version == version,
        "credentials": digest([surroundings, config.args, config.url]),
    }
    tools = []
    for tool in listed:
        needs_tasks = tool.execution and tool.execution.task_support == "required"
        if needs_tasks or tool.name in config.disabledTools:
            continue
        with environment.skipping_failure(f"The tool {tool.name} of the MCP server {name}: "):
            parameters = map_strings(references.parameters(tool.input_schema), mask)
            read_only = bool(tool.annotations and tool.annotations.read_only_hint)
            run = validated(parameters, partial(server.call, tool.name, environment.call_timeout))
            about = mask(tool.description or "").strip()
            effect: Effect = "reads" if read_only else "writes"
            tools.append(ReadyTool(tool.name, run, parameters, about, effect=effect, **shared))
    return tools


def _code_revision(config: ServerConfig) -> list[str]:
    """Hash the scripts that the command names, so that an edit to a server is noticed."""
    texts = (text for text in map(str, (config.command, *config.args)) if len(text) < 1000)
    files = (Path(config.start_in or "", text) for text in texts if text.endswith(_CODE_SUFFIXES))
    return [file_revision(file) for file in files if file.is_file()]
