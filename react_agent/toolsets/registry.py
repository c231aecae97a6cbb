"""Loading the tools that a user names."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from react_agent.core.run import Run
from react_agent.core.tool import ReadyTool
from react_agent.engines.grounding.answer_checks import AnswerChecks
from react_agent.files.documents import Document, is_file, read_document
from react_agent.support.errors import UsageError, unknown, warn
from react_agent.toolsets.bare_schemas import schema_tools
from react_agent.toolsets.books.toolset import BOOK_TOOLS, BookChecks
from react_agent.toolsets.dates import dates_tool
from react_agent.toolsets.environment import ToolEnvironment
from react_agent.toolsets.math import math_tool
from react_agent.toolsets.mcp.toolset import mcp_tools
from react_agent.toolsets.memory.toolset import memory_tools
from react_agent.toolsets.openapi.toolset import openapi_tools
from react_agent.toolsets.python import Tool, python_tools

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

ToolItem: TypeAlias = "str | Path | Callable[..., object] | BaseTool | Tool | ReadyTool | Document"
ToolsOption: TypeAlias = "str | Iterable[ToolItem] | None"

DEFAULT_TOOLS = ("search", "book")
_BUILT_IN = {**BOOK_TOOLS, "math": math_tool, "dates": dates_tool}
# Each returns a document's tools, or None if the document is not of its kind.
_READERS = (openapi_tools, mcp_tools, schema_tools)
_KINDS = [*_BUILT_IN, "FILE.json", "FILE.yaml", "FILE.py", "FILE.py:NAME"]
# A placeholder copies these from the recording of a tool.
_RECORDED_FIELDS = (
    "parameters",
    "description",
    "server",
    "instructions",
    "return_direct",
    "gives_books",
    "takes_bare_text",
)


def load_tools(
    items: Iterable[object], environment: ToolEnvironment, memory: str | None = None
) -> list[ReadyTool]:
    """Load each item. A server or a tool that fails is reported, and the others are kept."""
    environment.failures.clear()
    tools = []
    for item in items:
        tools += _load_item(item, environment)
    if memory is not None:
        tools += memory_tools(memory, environment.env_vars)
    if not tools:
        if environment.failures:
            raise environment.failures[0]
        raise UsageError(f"Give at least one tool: {', '.join(_KINDS)}.")
    for failure in environment.failures:
        warn(f"{failure} Going on without it.")
    return _with_unique_keys(tools)


def _with_unique_keys(tools: Sequence[ReadyTool]) -> list[ReadyTool]:
    """Put the server's name before each key that clashes. Refuse a clash that remains."""
    counts = Counter(tool.key for tool in tools)
    renamed = []
    for tool in tools:
        if counts[tool.key] > 1 and tool.server:
            tool = replace(tool, key=f"{tool.server}_{tool.key}")
        renamed.append(tool)
    counts = Counter(tool.key for tool in renamed)
    for key, count in counts.items():
        if count > 1:
            raise UsageError(f"The tool {key!r} is given twice. Remove or rename one.")
    return renamed


def has_book_tools(tools: Iterable[ReadyTool]) -> bool:
    return any(tool.key in BOOK_TOOLS and tool.built_in for tool in tools)


def answer_checks_for(tools: Iterable[ReadyTool]) -> AnswerChecks:
    if any(tool.gives_books for tool in tools):
        return BookChecks()
    return AnswerChecks()


def from_recording(run: Run) -> list[ToolItem]:
    """Return a run's tools. A recording never makes code load, so a user's tools cannot run."""
    items: list[ToolItem] = []
    for tool in run.settings["tools"]:
        if "description" in tool:
            items.append(_placeholder(**tool))
        elif tool["key"] in _KINDS:
            items.append(tool["key"])
    return items


def _placeholder(key: str, name: str | None = None, **recorded: Any) -> ReadyTool:
    """Make a tool that looks as the recorded one did, and that refuses to run."""

    def refuse(*_: object) -> NoReturn:
        raise UsageError(f"To go on live, give the file of the tool {key} again, with --tools.")

    copied = {field: recorded[field] for field in _RECORDED_FIELDS if field in recorded}
    return ReadyTool(
        key,
        refuse,
        name=name or "",
        prepare=refuse,
        built_in=name is None,  # The first release listed every tool as a built-in.
        schema_is_final=True,
        **copied,
    )


def _load_item(item: object, environment: ToolEnvironment) -> list[ReadyTool]:
    if isinstance(item, ReadyTool):
        return [item]
    if isinstance(item, str):
        if not is_file(item):
            return [_load_built_in(item.lower(), environment)]
        item = read_document(item) or item  # A Python file is no document.
    if not isinstance(item, Document):
        return python_tools(item, environment.prompts.renderer)
    for read in _READERS:
        tools = read(item, environment)
        if tools is not None:
            return tools
    raise UsageError(
        f"{item.path} is of no known kind. It must hold mcpServers or servers, "
        "openapi (version 3), or a list of schemas."
    )


def _load_built_in(key: str, environment: ToolEnvironment) -> ReadyTool:
    if key not in _BUILT_IN:
        raise unknown("tool", key, _KINDS)
    return _BUILT_IN[key](environment)


def select_tools(
    tools: Sequence[ReadyTool], only: Sequence[str], skip: Sequence[str], *, read_only: bool | None
) -> list[ReadyTool]:
    """Return the tools that --only, --skip and --read-only leave."""
    if only:
        kept = _matching(tools, only, "--only")
    else:
        kept = {tool.key for tool in tools}
    kept -= _matching(tools, skip, "--skip")
    if read_only:
        kept -= {tool.key for tool in tools if tool.may_write}
    if not kept:
        flags = {"--only": only, "--skip": skip, "--read-only": read_only}
        given = " and ".join(flag for flag, value in flags.items() if value)
        raise UsageError(f"No tool is left after {given}.")
    return [tool for tool in tools if tool.key in kept]


def _matching(tools: Sequence[ReadyTool], patterns: Sequence[str], flag: str) -> set[str]:
    """Return the keys of the tools that fit a pattern. Refuse a pattern that fits none."""
    found: set[str] = set()
    for pattern in patterns:
        keys = {tool.key for tool in tools if _fits(tool, pattern)}
        if not keys:
            choices = [tool.key for tool in tools]
            raise unknown(f"tool in {flag}:", pattern, choices)
        found |= keys
    return found


def _fits(tool: ReadyTool, pattern: str) -> bool:
    names = (tool.key, tool.name or tool.key)
    return any(name == pattern or fnmatchcase(name, pattern) for name in names)
