"""Bare schemas: tools that a model can be shown and can choose, but that cannot run."""

from typing import Any, NoReturn

from react_agent.core.tool import ReadyTool
from react_agent.files.documents import Document
from react_agent.schemas import expanding
from react_agent.support.checking import checked
from react_agent.support.errors import UsageError
from react_agent.toolsets.protocol import ToolEnvironment, Toolset


class SchemaToolset(Toolset):
    kinds = ("FILE.json", "FILE.yaml")

    def load(self, item: object, environment: ToolEnvironment) -> list[ReadyTool] | None:
        if not isinstance(item, Document):
            return None
        entries = item.content
        for key in ("result", "tools"):  # A saved tools/list reply has these around its list.
            entries = entries.get(key, entries) if isinstance(entries, dict) else entries
        if not isinstance(entries, list):
            return None
        return [
            _tool(entry, item.path.stem, f"{item.path}, tool {number}: ")
            for number, entry in enumerate(entries, 1)
        ]


def _tool(entry: object, server: str, where: str) -> ReadyTool:
    given = checked(entry, dict[str, Any], where)
    given = checked(given.get("function", given), dict[str, Any], where)  # OpenAI wraps a schema.
    name = checked(given.get("name"), str, f"{where}name: ").strip()
    if not name or not name.isprintable():
        raise UsageError(f"{where}name: it must be one line of text.")
    description = checked(given.get("description") or "", str, f"{where}description: ")
    schema = given.get("parameters") or given.get("inputSchema") or given.get("input_schema")
    try:
        parameters = expanding.parameters(schema)
    except UsageError as error:
        raise UsageError(f"{where}{error}") from None

    def refuse(*_: object) -> NoReturn:
        raise UsageError(
            f"The tool {name} is a bare schema, with nothing to run. "
            "Use it with dump-prompt or audit, or in an experiment with first_call = true."
        )

    is_from_mcp = "inputSchema" in given
    hints = checked(given.get("annotations") or {}, dict[str, Any], f"{where}annotations: ")
    return ReadyTool(
        name,
        refuse,
        parameters,
        description,
        server=server,
        prepare=refuse,
        effect="reads" if hints.get("readOnlyHint") else "writes" if is_from_mcp else None,
    )
