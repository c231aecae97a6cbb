"""langmem's two tools, over one name's notes."""

import json
from functools import cache
from typing import TYPE_CHECKING, Any

from react_agent.core.tool import Arguments, ReadyTool, Result, built_in_tool
from react_agent.schemas.walking import object_schema
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import UsageError, require_extra
from react_agent.support.text import to_json

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

    from react_agent.toolsets.memory.notes import Notes

MAX_NOTE = 2000
_RESULTS = 5
_ACTIONS = ("create", "update", "delete")


def open_notes(name: str, env_vars: EnvVars) -> "Notes":
    if not name.strip():
        raise UsageError("A memory needs a name, as in --memory alice.")
    require_extra("memory")
    from react_agent.toolsets.memory.notes import Notes

    return Notes(name, env_vars)


def memory_tools(name: str, env_vars: EnvVars) -> list[ReadyTool]:
    @cache
    def connect() -> "tuple[Notes, BaseTool, BaseTool]":
        notes = open_notes(name, env_vars)
        from langmem import create_manage_memory_tool, create_search_memory_tool

        manage = create_manage_memory_tool(notes.namespace, store=notes.store)
        return notes, manage, create_search_memory_tool(notes.namespace, store=notes.store)

    def manage(fields: Arguments) -> Result:
        notes, tool, _ = connect()
        note_id, content = str(fields.get("id") or ""), str(fields.get("content") or "").strip()
        action = str(fields.get("action") or ("update" if note_id else "create")).lower()
        if action not in _ACTIONS or not (action == "delete" or 0 < len(content) <= MAX_NOTE):
            return Result(str(MAX_NOTE), "invalid", "memory_invalid", "invalid_input")
        # langmem would report success for an id that does not exist.
        if action != "create" and not notes.has(note_id):
            return Result(note_id, "invalid", "memory_unknown_id", "not_found")
        with notes.creating:
            if action == "create" and (same := notes.id_of(content)):
                return Result(f"created memory {same}")  # as langmem words it
            known_id = None if action == "create" else note_id
            return Result(tool.invoke({"action": action, "content": content, "id": known_id}))

    def search(arguments: Arguments) -> Result:
        query = arguments.get("query", "")
        items = json.loads(connect()[2].invoke({"query": query, "limit": _RESULTS}))
        found = [{"id": item["key"], "content": item["value"]["content"]} for item in items]
        text = to_json(found, compact=True)
        return Result(text) if found else Result("", "empty", "memory_empty")

    changes = object_schema(action="string", content="string", id="string")
    changes["properties"]["action"]["enum"] = list(_ACTIONS)
    common: dict[str, Any] = {"identity": name, "prepare": connect, "freezable": False}
    writer = {"effect": "writes", "main_argument": "content"}
    return [
        built_in_tool("manage_memory", manage, changes, **writer, **common),
        built_in_tool("search_memory", search, object_schema(query="string"), **common),
    ]
