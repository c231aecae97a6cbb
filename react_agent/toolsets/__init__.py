"""Where tools come from. A toolset is a module whose `tools` knows which items are its own."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from react_agent.core.run import Run
from react_agent.core.tool import ReadyTool
from react_agent.support.errors import UsageError, unknown
from react_agent.toolsets import books, dates, math, mcp, memory, openapi, python, schemas
from react_agent.toolsets.books import canonical, check_answer, measures
from react_agent.toolsets.context import Context, Document, is_file, read_document

if TYPE_CHECKING:
    Wanted: TypeAlias = str | Path | python.OwnTool | ReadyTool | Document

__all__ = ["canonical", "check_answer", "measures"]

TOOLSETS = (books, math, dates, memory, mcp, openapi, schemas, python)
DEFAULT = ("search", "book")
_KINDS = [kind for toolset in TOOLSETS for kind in toolset.KINDS]


def items(wanted: "str | Iterable[Wanted]") -> "list[Wanted]":
    if isinstance(wanted, str):
        return [name.strip() for name in wanted.split(",") if name.strip()]
    return [str(item) if isinstance(item, Path) else item for item in wanted]


def beside(folder: Path, wanted: "str | Iterable[Wanted]") -> "list[Wanted]":
    """With each file's path taken as relative to `folder`."""
    return [
        str(folder / Path(item).expanduser()) if isinstance(item, str) and is_file(item) else item
        for item in items(wanted)
    ]


def build(
    wanted: "str | Iterable[Wanted] | None", context: Context, notes: str | None
) -> list[ReadyTool]:
    listed: list[object] = [*items(DEFAULT if wanted is None else wanted)]
    if notes is not None:
        listed.append(memory.Memory(notes))
    tools = [tool for item in listed for tool in _tools_of(item, context)]
    keys = [tool.key for tool in tools]
    if not keys:
        raise UsageError(f"Give at least one tool: {', '.join(_KINDS)}.")
    if twice := [key for key in keys if keys.count(key) > 1]:
        raise UsageError(f"The tool {twice[0]!r} is given twice. Remove or rename one.")
    return tools


def schemas_in_row(given: object) -> Document:
    if not isinstance(given, list):
        raise UsageError("tools: it must be a list of schemas.")
    return Document(Path("tools"), given)


def from_recording(run: Run) -> "list[Wanted]":
    """A recording never makes code load: a user's own tool comes back as its description alone."""

    def placeholder(key: str, name: str | None = None, **recorded: Any) -> ReadyTool:
        def refuse(*_: object) -> NoReturn:
            raise UsageError(f"To go on live, give the file of the tool {key} again, with --tools.")

        # With no name it is from the first release, which listed every tool as it did its own.
        described = recorded["parameters"], recorded["description"], name or ""
        return ReadyTool(key, refuse, *described, prepare=refuse, own=name is not None)

    return [
        placeholder(**tool) if "description" in tool else tool["key"]
        for tool in run.settings["tools"]
        if "description" in tool or tool["key"] in _KINDS
    ]


def _tools_of(item: object, context: Context) -> list[ReadyTool]:
    if isinstance(item, ReadyTool):
        return [item]
    if isinstance(item, str):
        item = read_document(item) or (item if is_file(item) else item.lower())
    for toolset in TOOLSETS:
        tools: list[ReadyTool] | None = toolset.tools(item, context)
        if tools is not None:
            return tools
    if isinstance(item, Document):
        raise UsageError(
            f"{item.path} is of no known kind. It must hold mcpServers, openapi (version 3), "
            "or a list of schemas."
        )
    raise unknown("tool", item, _KINDS)
