"""Narrowing the tools with --only, --skip and --read-only."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from react_agent.core.tool import ReadyTool
from react_agent.support.errors import UsageError, unknown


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
