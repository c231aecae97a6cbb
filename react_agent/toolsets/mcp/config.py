"""Reading MCP config files, as Claude Desktop, Claude Code, Cursor and VS Code write them."""

import os
import re
from dataclasses import dataclass, field, replace
from itertools import pairwise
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
_EDITOR_FOLDERS = (".vscode", ".cursor")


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
    start_in: str | None = None  # `cwd`, as the config's host would read it.


def server_entries(document: Document) -> dict[str, Any] | None:
    """Return each server's entry by its name, or None if this is not an MCP config."""
    if not isinstance(document.content, dict):
        return None
    tables = _server_tables(document.content)
    if not tables:
        return None
    where = f"{document.path}: mcpServers."
    enabled = {}
    for table in tables:
        entries = checked(table, dict[str, dict[str, Any]], where)
        for name, entry in entries.items():
            if not entry.get("disabled"):
                enabled[name] = entry
    return enabled


def _server_tables(content: dict[str, Any]) -> list[Any]:
    """Return the tables of servers, from each place where some host keeps one."""
    tables = [content.get("mcpServers"), content.get("servers")]
    if isinstance(content.get("mcp"), dict):  # VS Code's settings.json
        tables.append(content["mcp"].get("servers"))
    if isinstance(content.get("projects"), dict):  # Claude Code's ~/.claude.json
        projects = {}
        for folder, project in content["projects"].items():
            # On Windows it spells a project's folder with either kind of slash.
            projects[folder.replace("\\", "/")] = project
        this_project = projects.get(Path.cwd().as_posix(), {})
        tables.append(this_project.get("mcpServers", {}))
    return [table for table in tables if table is not None]


def read_server(name: str, entry: dict[str, Any], file: Path, env_vars: EnvVars) -> ServerConfig:
    """Fill in an entry's variables, and add the secrets in it to those that are masked."""
    where = f"{file}: mcpServers.{name}"
    folder = file.resolve().parent
    is_editors_file = folder.name in _EDITOR_FOLDERS
    workspace = folder.parent if is_editors_file else folder
    variables = _Variables(name, entry, workspace, env_vars)

    url = variables.fill(entry.get("url") or entry.get("serverUrl"))
    used_in_url = list(variables.used)
    filled = variables.fill(entry) | {"url": url}
    config = checked(filled, ServerConfig, f"{where}.")
    for variable in used_in_url:
        env_vars.check_destination(variable, variables.used)
    if not (config.command or config.url):
        raise UsageError(f"{where}: it needs a command or a url.")

    env = config.env
    if "envFile" in entry:
        env_file = workspace / variables.fill(entry["envFile"])
        env = dotenv_values(env_file) | env
    env = {key: as_text(value) for key, value in env.items() if value is not None}

    start_in = config.cwd
    is_project_file = is_editors_file or file.name == ".mcp.json"
    if is_project_file and config.command:
        # VS Code starts a server in the workspace, where a relative script is.
        start_in = str(workspace / (config.cwd or ""))
    config = replace(config, env=env, start_in=start_in)
    _add_secrets(config, env_vars.secrets)
    return config


class _Variables:
    """Fills in the ${NAME}s of one server's entry, and notes which ones it used."""

    def __init__(
        self, server: str, entry: dict[str, Any], workspace: Path, env_vars: EnvVars
    ) -> None:
        self.used: list[str] = []
        self._server = server
        self._env_vars = env_vars
        own_env = entry.get("env")
        self._own_env = own_env if isinstance(own_env, dict) else {}
        self._built_in = {
            "workspaceFolder": str(workspace),
            "workspaceFolderBasename": workspace.name,
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }

    def fill(self, part: Any) -> Any:
        """Return a part of the entry, with the variables in all its strings filled in."""
        return map_strings(part, self._fill_text)

    def _fill_text(self, text: str) -> str:
        return _with_home(_VARIABLE.sub(self._value_of, text))

    def _value_of(self, variable: re.Match[str]) -> str:
        key, default = variable.groups()
        if variable[0].startswith("${input:"):  # VS Code would ask for it. We take a setting.
            key = re.sub(r"\W", "_", key).upper()
        self.used.append(key)
        # mcp-remote fills in ${NAME} from the entry's own `env`, which may itself hold ${NAME}.
        own = self._own_env.get(key)
        is_circular = self.used.count(key) >= _MOST_USES
        if not self._env_vars.has(key) and isinstance(own, str) and not is_circular:
            return _VARIABLE.sub(self._value_of, own)
        value = self._built_in.get(key) or self._env_vars.get(key) or default
        if value is None:
            return self._env_vars.require(key, f"The MCP server {self._server}")
        return value


def _with_home(text: str) -> str:
    """Expand a leading `~/`, as the shell in which the user tried the command did."""
    if text.startswith(("~/", "~\\")):
        return str(Path.home()) + text[1:]
    return text


def _add_secrets(config: ServerConfig, secrets: Secrets) -> None:
    """Look at every value that has a name: variables, headers, flags and query parameters."""
    texts = [str(argument) for argument in config.args]
    texts.append(config.url or "")
    named = [*config.env.items(), *config.headers.items()]
    for flag, value in pairwise(texts):
        if flag.startswith("-"):
            named.append((flag, value))
    named += [("", text) for text in texts]
    for text in (*texts, *config.env.values()):
        named += re.findall(r"""([\w-]+)["']?\s*[=:]\s*["']?([^"'&;]+)""", text)
        if text.startswith("http"):
            named += parse_qsl(urlsplit(text).query)
    for name, value in named:
        secrets.add_if_secret(name, value)
