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
    """Return a tool for each schema, or None if the document is not a list of them."""
    entries = document.content
    for key in ("result", "tools"):  # A saved tools/list reply has these around its list.
        if isinstance(entries, dict):
            entries = entries.get(key, entries)
    if not isinstance(entries, list):
        return None
    tools = []
    for number, entry in enumerate(entries, start=1):
        where = f"{document.path}, tool {number}: "
        tools.append(_tool(entry, document.path.stem, where))
    return tools


def _tool(entry: object, server: str, where: str) -> ReadyTool:
    outer = checked(entry, dict[str, Any], where)
    inner = outer.get("function", outer)  # OpenAI wraps a schema.
    given = checked(inner, dict[str, Any], where)
    name = checked(given.get("name"), str, f"{where}name: ").strip()
    if not name or not name.isprintable():
        raise UsageError(f"{where}name: it must be one line of text.")
    description = checked(given.get("description") or "", str, f"{where}description: ")
    schema = given.get("parameters") or given.get("inputSchema") or given.get("input_schema")
    with prefixed(where):
        parameters = references.parameters(schema)

    def refuse(*_: object) -> NoReturn:
        raise UsageError(
            f"The tool {name} is a bare schema, with nothing to run. "
            "Use it with dump-prompt or audit, or in an experiment with first_call = true."
        )

    return ReadyTool(
        key=name,
        run=refuse,
        parameters=parameters,
        description=description,
        server=server,
        prepare=refuse,
        effect=_effect(given, where),
    )


def _effect(entry: dict[str, Any], where: str) -> Effect:
    """Return what the entry says of its effect. An MCP tool writes unless it says otherwise."""
    annotations = entry.get("annotations") or {}
    hints = checked(annotations, dict[str, Any], f"{where}annotations: ")
    if hints.get("readOnlyHint"):
        return "reads"
    is_from_mcp = "inputSchema" in entry
    return "writes" if is_from_mcp else None
