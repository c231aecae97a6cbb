"""Bare schemas: tools that a model can be shown and can choose, but that cannot run."""

from typing import Any, NoReturn

from react_agent.core.approval import Effect
from react_agent.core.tool import ReadyTool
from react_agent.files.documents import Document
from react_agent.schemas import references
from react_agent.support.checking import checked
from react_agent.support.errors import UsageError, prefixed
from react_agent.toolsets.environment import ToolEnvironment


def schema_tools(document: Document, _: ToolEnvironment) -> list[ReadyTool] | None:
    path, entries = document
    for key in ("result", "tools"):  # A saved tools/list reply has these around its list.
        entries = entries.get(key, entries) if isinstance(entries, dict) else entries
    if not isinstance(entries, list):
        return None
    return [_tool(entry, path.stem, f"{path}, tool {n}: ") for n, entry in enumerate(entries, 1)]


def _tool(entry: object, server: str, where: str) -> ReadyTool:
    given = checked(entry, dict[str, Any], where)
    given = checked(given.get("function", given), dict[str, Any], where)  # OpenAI wraps a schema.
    name = checked(given.get("name"), str, f"{where}name: ").strip()
    if not name or not name.isprintable():
        raise UsageError(f"{where}name: it must be one line of text.")
    about = checked(given.get("description") or "", str, f"{where}description: ")
    schema = given.get("parameters") or given.get("inputSchema") or given.get("input_schema")
    with prefixed(where):
        parameters = references.parameters(schema)

    def refuse(*_: object) -> NoReturn:
        raise UsageError(
            f"The tool {name} is a bare schema, with nothing to run. "
            "Use it with dump-prompt or audit, or in an experiment with first_call = true."
        )

    hints = checked(given.get("annotations") or {}, dict[str, Any], f"{where}annotations: ")
    is_from_mcp = "inputSchema" in given
    effect: Effect = "reads" if hints.get("readOnlyHint") else "writes" if is_from_mcp else None
    return ReadyTool(name, refuse, parameters, about, server=server, prepare=refuse, effect=effect)
