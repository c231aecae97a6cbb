"""langmem's two tools, over one name's notes."""

import json
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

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


class _Memory(NamedTuple):
    """One name's notes, and langmem's tools over them."""

    notes: "Notes"
    manage: "BaseTool"
    search: "BaseTool"


def open_notes(name: str, env_vars: EnvVars) -> "Notes":
    if not name.strip():
        raise UsageError("A memory needs a name, as in --memory alice.")
    require_extra("memory")
    from react_agent.toolsets.memory.notes import Notes

    return Notes(name, env_vars)


def memory_tools(name: str, env_vars: EnvVars) -> list[ReadyTool]:
    """Return the tools that change and search the notes. They open the store on first use."""

    @cache
    def connect() -> _Memory:
        notes = open_notes(name, env_vars)
        from langmem import create_manage_memory_tool, create_search_memory_tool

        manage = create_manage_memory_tool(notes.namespace, store=notes.store)
        search = create_search_memory_tool(notes.namespace, store=notes.store)
        return _Memory(notes, manage, search)

    changes = object_schema(action="string", content="string", id="string")
    changes["properties"]["action"]["enum"] = list(_ACTIONS)
    common: dict[str, Any] = {"identity": name, "prepare": connect, "freezable": False}
    manage_tool = built_in_tool(
        "manage_memory",
        partial(_run_manage, connect),
        changes,
        effect="writes",
        main_argument="content",
        **common,
    )
    search_tool = built_in_tool(
        "search_memory", partial(_run_search, connect), object_schema(query="string"), **common
    )
    return [manage_tool, search_tool]


def _run_manage(connect: Callable[[], _Memory], arguments: Arguments) -> Result:
    """Create, update or delete a note."""
    memory = connect()
    note_id = str(arguments.get("id") or "")
    content = str(arguments.get("content") or "").strip()
    default_action = "update" if note_id else "create"
    action = str(arguments.get("action") or default_action).lower()
    is_content_valid = action == "delete" or 0 < len(content) <= MAX_NOTE
    if action not in _ACTIONS or not is_content_valid:
        limit = str(MAX_NOTE)
        return Result(limit, outcome="invalid", message="memory_invalid", code="invalid_input")
    # langmem would report success for an id that does not exist.
    if action != "create" and not memory.notes.has(note_id):
        return Result(note_id, outcome="invalid", message="memory_unknown_id", code="not_found")
    with memory.notes.creating:
        if action == "create":
            existing_id = memory.notes.id_of(content)
            if existing_id:
                return Result(f"created memory {existing_id}")  # as langmem words it
        known_id = None if action == "create" else note_id
        change = {"action": action, "content": content, "id": known_id}
        return Result(memory.manage.invoke(change))


def _run_search(connect: Callable[[], _Memory], arguments: Arguments) -> Result:
    """Return the notes that best fit the query."""
    query = arguments.get("query", "")
    reply = connect().search.invoke({"query": query, "limit": _RESULTS})
    found = []
    for item in json.loads(reply):
        found.append({"id": item["key"], "content": item["value"]["content"]})
    if not found:
        return Result(outcome="empty", message="memory_empty")
    return Result(to_json(found, compact=True))
