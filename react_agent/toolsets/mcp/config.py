"""Reading MCP config files, as Claude Desktop, Claude Code, Cursor and VS Code write them."""

import os
import re
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from dotenv import dotenv_values

from react_agent.files.documents import Document
from react_agent.support.checking import checked
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import UsageError
from react_agent.support.secrets import Secrets
from react_agent.support.text import as_text, map_strings

_VARIABLE = re.compile(r"\$\{(?:env:|input:)?([\w./-]+)(?::-([^}]*))?\}")
_MOST_USES = 20  # More than this means that a variable is defined by itself.


@dataclass(frozen=True)
class ServerConfig:
    command: str | None = None
    args: list[str | int] = field(default_factory=list)
    env: dict[str, Any] = field(default_factory=dict)
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    type: str | None = None
    disabledTools: list[str] = field(default_factory=list)
    start_in: str | None = None  # This is `cwd`, as the config's host would read it.


def server_entries(document: Document) -> dict[str, Any] | None:
    """Return each server's entry by its name, or None if this is not an MCP config."""
    if not isinstance(content := document.content, dict):
        return None
    tables = [content.get("mcpServers"), content.get("servers")]
    if isinstance(content.get("mcp"), dict):  # This is VS Code's settings.json.
        tables.append(content["mcp"].get("servers"))
    if isinstance(content.get("projects"), dict):  # This is Claude Code's ~/.claude.json.
        # On Windows it spells a project's folder with either kind of slash.
        projects = {key.replace("\\", "/"): each for key, each in content["projects"].items()}
        tables.append(projects.get(Path.cwd().as_posix(), {}).get("mcpServers", {}))
    if not (tables := [table for table in tables if table is not None]):
        return None
    where = f"{document.path}: mcpServers."
    entries = (checked(table, dict[str, dict[str, Any]], where).items() for table in tables)
    return {name: entry for name, entry in chain(*entries) if not entry.get("disabled")}


def read_server(name: str, entry: dict[str, Any], file: Path, env_vars: EnvVars) -> ServerConfig:
    """Fill in an entry's variables, and add the secrets in it to those that are masked."""
    where, folder = f"{file}: mcpServers.{name}", file.resolve().parent
    workspace = folder.parent if folder.name in (".vscode", ".cursor") else folder
    built_in = {
        "workspaceFolder": str(workspace),
        "workspaceFolderBasename": workspace.name,
        "userHome": str(Path.home()),
        "pathSeparator": os.sep,
        "/": os.sep,
    }
    used: list[str] = []

    def value_of(variable: re.Match[str]) -> str:
        key, default = variable.groups()
        if variable[0].startswith("${input:"):  # VS Code would ask for it. We take a setting.
            key = re.sub(r"\W", "_", key).upper()
        used.append(key)
        # mcp-remote fills in ${NAME} from the entry's own `env`, which may itself hold ${NAME}.
        own = entry.get("env", {}).get(key) if isinstance(entry.get("env"), dict) else None
        if not env_vars.has(key) and isinstance(own, str) and used.count(key) < _MOST_USES:
            return _VARIABLE.sub(value_of, own)
        value = built_in.get(key) or env_vars.get(key) or default
        return env_vars.require(key, f"The MCP server {name}") if value is None else value

    def filled(part: Any) -> Any:
        return map_strings(part, lambda text: _with_home(_VARIABLE.sub(value_of, text)))

    url = filled(entry.get("url") or entry.get("serverUrl"))
    address_settings = list(used)
    config = checked(filled(entry) | {"url": url}, ServerConfig, f"{where}.")
    for address in address_settings:
        env_vars.check_destination(address, used)
    if not (config.command or config.url):
        raise UsageError(f"{where}: it needs a command or a url.")
    from_file = dotenv_values(workspace / filled(entry["envFile"])) if "envFile" in entry else {}
    env = {key: as_text(v) for key, v in (from_file | config.env).items() if v is not None}
    # VS Code starts a server in the workspace, where a relative script is.
    is_project_file = folder.name in (".vscode", ".cursor") or file.name == ".mcp.json"
    cwd = str(workspace / (config.cwd or "")) if is_project_file and config.command else config.cwd
    config = replace(config, env=env, start_in=cwd)
    _add_secrets(config, env_vars.secrets)
    return config


def _with_home(text: str) -> str:
    """Expand a leading `~/`, as the shell in which the user tried the command did."""
    return str(Path.home()) + text[1:] if text.startswith(("~/", "~\\")) else text


def _add_secrets(config: ServerConfig, secrets: Secrets) -> None:
    """Look at every value that has a name: variables, headers, flags and query parameters."""
    texts = [*map(str, config.args), config.url or ""]
    named = [
        *config.env.items(),
        *config.headers.items(),
        *((flag, value) for flag, value in pairwise(texts) if flag.startswith("-")),
        *(("", text) for text in texts),
    ]
    for text in (*texts, *config.env.values()):
        named += re.findall(r"""([\w-]+)["']?\s*[=:]\s*["']?([^"'&;]+)""", text)
        named += parse_qsl(urlsplit(text).query) if text.startswith("http") else []
    for name, value in named:
        secrets.add_if_secret(name, value)
