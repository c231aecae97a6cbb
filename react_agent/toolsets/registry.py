"""Loading the tools that a user names, and asking the toolsets about a run."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from react_agent.core.run import Grounding, Run
from react_agent.core.tool import ReadyTool
from react_agent.engines.checks.answer import check_values
from react_agent.engines.checks.given import Sources
from react_agent.files.documents import Document, is_file, read_document
from react_agent.support.errors import UsageError, unknown, warn
from react_agent.toolsets.bare_schemas import SchemaToolset
from react_agent.toolsets.books.toolset import BookToolset
from react_agent.toolsets.dates import DateToolset
from react_agent.toolsets.math import MathToolset
from react_agent.toolsets.mcp.toolset import McpToolset
from react_agent.toolsets.memory.toolset import MemoryToolset
from react_agent.toolsets.openapi.toolset import OpenApiToolset
from react_agent.toolsets.protocol import ToolEnvironment, Toolset
from react_agent.toolsets.python.toolset import PythonToolset, UserTool

if TYPE_CHECKING:
    ToolItem: TypeAlias = str | Path | UserTool | ReadyTool | Document

TOOLSETS: Sequence[Toolset] = (
    BookToolset(),
    MathToolset(),
    DateToolset(),
    MemoryToolset(),
    OpenApiToolset(),
    McpToolset(),
    SchemaToolset(),
    PythonToolset(),
)
DEFAULT_TOOLS = ("search", "book")
_KINDS = [kind for toolset in TOOLSETS for kind in toolset.kinds]


def load_tools(items: Iterable[object], environment: ToolEnvironment) -> list[ReadyTool]:
    """Load each item. A server or a tool that fails is reported, and the others are kept."""
    environment.failures.clear()
    tools = [tool for item in items for tool in _load_item(item, environment)]
    if not tools:
        none = UsageError(f"Give at least one tool: {', '.join(_KINDS)}.")
        raise next(iter(environment.failures), none)
    for failure in environment.failures:
        warn(f"{failure} Going on without it.")
    counts = Counter(tool.key for tool in tools)
    tools = [
        replace(tool, key=f"{tool.server}_{tool.key}")
        if counts[tool.key] > 1 and tool.server
        else tool
        for tool in tools
    ]
    for key, count in Counter(tool.key for tool in tools).items():
        if count > 1:
            raise UsageError(f"The tool {key!r} is given twice. Remove or rename one.")
    return tools


def has_book_tools(tools: Iterable[ReadyTool]) -> bool:
    return any(tool.key in BookToolset.kinds and tool.built_in for tool in tools)


def from_recording(run: Run) -> "list[ToolItem]":
    """Return a run's tools. A recording never makes code load, so a user's tools cannot run."""

    def placeholder(key: str, name: str | None = None, **recorded: Any) -> ReadyTool:
        def refuse(*_: object) -> NoReturn:
            raise UsageError(f"To go on live, give the file of the tool {key} again, with --tools.")

        kept = ("parameters", "description", "server", "instructions", "return_direct")
        return ReadyTool(
            key,
            refuse,
            name=name or "",
            prepare=refuse,
            built_in=name is None,  # The first release listed every tool as a built-in.
            schema_is_final=True,
            **{field: recorded[field] for field in kept if field in recorded},
        )

    return [
        placeholder(**tool) if "description" in tool else tool["key"]
        for tool in run.settings["tools"]
        if "description" in tool or tool["key"] in _KINDS
    ]


def add_subject(run: Run) -> Run:
    return reduce(lambda run, toolset: toolset.add_subject(run), TOOLSETS, run)


def check_grounding(run: Run, sources: Sources) -> Grounding:
    """Check an answer against the results, by the toolset that knows them best."""
    checks = (toolset.check(run, sources) for toolset in TOOLSETS)
    return next(filter(None, checks), None) or check_values(run, sources)


def measures(run: Run) -> dict[str, bool | None]:
    return {name: value for toolset in TOOLSETS for name, value in toolset.measures(run).items()}


def canonical(text: str) -> str:
    return reduce(lambda text, toolset: toolset.canonical(text), TOOLSETS, text)


def _load_item(item: object, environment: ToolEnvironment) -> list[ReadyTool]:
    if isinstance(item, ReadyTool):
        return [item]
    if isinstance(item, str):
        item = read_document(item) or (item if is_file(item) else item.lower())
    for toolset in TOOLSETS:
        if (tools := toolset.load(item, environment)) is not None:
            return tools
    if isinstance(item, Document):
        raise UsageError(
            f"{item.path} is of no known kind. It must hold mcpServers or servers, "
            "openapi (version 3), or a list of schemas."
        )
    raise unknown("tool", item, _KINDS)


def select_tools(
    tools: Sequence[ReadyTool], only: Sequence[str], skip: Sequence[str], *, read_only: bool
) -> list[ReadyTool]:
    kept = _matching(tools, only, "--only") if only else {tool.key for tool in tools}
    kept -= _matching(tools, skip, "--skip")
    if read_only:
        kept -= {tool.key for tool in tools if tool.may_write}
    if not kept:
        flags = {"--only": only, "--skip": skip, "--read-only": read_only}
        given = " and ".join(flag for flag, value in flags.items() if value)
        raise UsageError(f"No tool is left after {given}.")
    return [tool for tool in tools if tool.key in kept]


def _matching(tools: Sequence[ReadyTool], patterns: Sequence[str], flag: str) -> set[str]:
    found: set[str] = set()
    for pattern in patterns:
        keys = {
            tool.key
            for tool in tools
            for name in (tool.key, tool.name or tool.key)
            if name == pattern or fnmatchcase(name, pattern)
        }
        if not keys:
            raise unknown(f"tool in {flag}:", pattern, (tool.key for tool in tools))
        found |= keys
    return found
