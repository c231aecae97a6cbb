"""The tools of MCP servers, from a file in the form that Claude Desktop and Cursor use."""

import re
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from react_agent.core.tool import ReadyTool
from react_agent.support.checking import checked
from react_agent.support.errors import UsageError, require_extra
from react_agent.support.settings import Settings
from react_agent.support.text import digest
from react_agent.toolsets import json_schema
from react_agent.toolsets.context import Context, Document

KINDS = ()
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)\}")
_SECRET_NAME = re.compile(r"(?i)key|token|secret|pass|auth|credential|cookie")


@dataclass(frozen=True)
class ServerConfig:
    command: str | None = None
    args: list[str | int] = field(default_factory=list)
    env: dict[str, str | int] = field(default_factory=dict)
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    type: str | None = None
    disabled: bool = False


def tools(item: object, context: Context) -> list[ReadyTool] | None:
    if not (
        isinstance(item, Document)
        and isinstance(item.content, dict)
        and "mcpServers" in item.content
    ):
        return None
    require_extra("mcp")
    from react_agent.toolsets.mcp.connection import connect

    found = []
    where = f"{item.path}: mcpServers."
    for name, entry in checked(
        item.content["mcpServers"], dict[str, dict[str, Any]], where
    ).items():
        if entry.get("disabled"):
            continue
        config = checked(_expanded(entry, context.settings), ServerConfig, f"{where}{name}.")
        if not (config.command or config.url):
            raise UsageError(f"{where}{name}: it needs a command or a url.")
        _keep_secrets(config, context.settings)
        server = connect(name, config, context.settings.redact, context.call_timeout)
        identity = digest(context.settings.redact(repr((config.command, config.args, config.url))))
        for tool in server.tools:
            parameters = json_schema.parameters(tool.input_schema)
            call = partial(server.call, tool.name, context.call_timeout)
            found.append(
                ReadyTool(
                    tool.name,
                    json_schema.checking(parameters, call),
                    parameters,
                    context.settings.redact(tool.description or "").strip(),
                    identity=identity,
                    own=True,
                    stateful=True,
                    read_only=bool(tool.annotations and tool.annotations.read_only_hint),
                )
            )
    return found


def _expanded(value: Any, settings: Settings) -> Any:
    if isinstance(value, dict):
        return {key: _expanded(item, settings) for key, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item, settings) for item in value]
    if isinstance(value, str):
        return _VARIABLE.sub(lambda name: settings.require(name[1], "An MCP server"), value)
    return value


def _keep_secrets(config: ServerConfig, settings: Settings) -> None:
    """A secret is known by its name or, in the environment, by being no plain word and no path."""
    arguments = list(map(str, config.args))
    named = [
        *config.env.items(),
        *parse_qsl(urlsplit(config.url or "").query),
        *((flag, value) for flag, value in pairwise(arguments) if flag.startswith("-")),
        *(argument.partition("=")[::2] for argument in arguments),
    ]
    secrets = [str(value) for name, value in named if _SECRET_NAME.search(name)]
    secrets += [
        value
        for value in map(str, config.env.values())
        if not value.isalpha() and not (Path(value).is_absolute() and Path(value).parent.exists())
    ]
    for secret in (*secrets, *config.headers.values()):
        settings.keep_secret(secret)
