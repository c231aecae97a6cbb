"""Bare schemas: tools that can be shown to a model and chosen by it, but not run."""

from typing import Any, NoReturn

from react_agent.core.tool import ReadyTool
from react_agent.support.checking import checked
from react_agent.support.errors import UsageError
from react_agent.toolsets import json_schema
from react_agent.toolsets.context import Context, Document

KINDS = ("FILE.json", "FILE.yaml")


def tools(item: object, context: Context) -> list[ReadyTool] | None:
    if not (isinstance(item, Document) and isinstance(item.content, list)):
        return None
    return [_tool(entry, f"{item.path}, tool {at}: ") for at, entry in enumerate(item.content, 1)]


def _tool(entry: object, where: str) -> ReadyTool:
    given = checked(entry, dict[str, Any], where)
    given = checked(given.get("function", given), dict[str, Any], where)  # OpenAI's wrapping
    name = checked(given.get("name"), str, f"{where}name: ").strip()
    if not name or not name.isprintable():
        raise UsageError(f"{where}name: it must be one line of text.")
    description = checked(given.get("description") or "", str, f"{where}description: ")
    schema = given.get("parameters") or given.get("inputSchema") or given.get("input_schema")
    try:
        parameters = json_schema.parameters(schema)
    except UsageError as error:
        raise UsageError(f"{where}{error}") from None

    def refuse(*_: object) -> NoReturn:
        raise UsageError(
            f"The tool {name} is a bare schema, with nothing to run. "
            "Use it with dump-prompt, or in an experiment with first_call = true."
        )

    return ReadyTool(name, refuse, parameters, description, prepare=refuse, own=True)
