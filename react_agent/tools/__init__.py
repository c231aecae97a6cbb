"""Tools: string in, string out. Building one needs no key, network or heavy import."""

from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from react_agent.support.errors import UsageError, unknown
from react_agent.tools.arithmetic import math_tool
from react_agent.tools.book import book_tool
from react_agent.tools.dates import dates_tool
from react_agent.tools.memory import memory_tools
from react_agent.tools.own import OwnTool, load_own, wrap_own
from react_agent.tools.search import search_tool
from react_agent.tools.services import Services
from react_agent.tools.tool import ReadyTool

DEFAULT = ("search", "book")
BUILT_IN: dict[str, Callable[[Services], ReadyTool]] = {
    "search": search_tool,
    "book": book_tool,
    "math": lambda services: math_tool(),
    "dates": lambda services: dates_tool(),
}


def names(tools: str) -> list[str]:
    return [name.strip() for name in tools.split(",") if name.strip()]


def from_recording(recorded: Iterable[dict[str, Any]]) -> list[str | ReadyTool]:
    """A recording never makes code load: a user's own tool comes back as its description alone."""

    def placeholder(
        key: str, description: str, parameters: dict[str, Any], **_: object
    ) -> ReadyTool:
        def refuse(*_: str) -> NoReturn:
            raise UsageError(f"To go on live, name the tool {key} again: --tools …,FILE.py:{key}")

        return ReadyTool(key, refuse, description, parameters, prepare=refuse, own=True)

    return [
        placeholder(**tool) if "description" in tool else tool["key"]
        for tool in recorded
        if "description" in tool or tool["key"] in BUILT_IN
    ]


def build(
    wanted: "str | Iterable[str | OwnTool | ReadyTool]", services: Services, memory: str | None
) -> list[ReadyTool]:
    tools = [
        _build(item, services) for item in (names(wanted) if isinstance(wanted, str) else wanted)
    ]
    if memory is not None:
        tools += memory_tools(memory, services.settings)
    keys = [tool.key for tool in tools]
    if not keys:
        raise UsageError(f"Give at least one tool: {', '.join(BUILT_IN)} or FILE.py:NAME.")
    if twice := [key for key in keys if keys.count(key) > 1]:
        raise UsageError(f"The tool {twice[0]!r} is given twice. Remove or rename one.")
    return tools


def _build(item: "str | OwnTool | ReadyTool", services: Services) -> ReadyTool:
    if isinstance(item, ReadyTool):
        return item
    if not isinstance(item, str):
        return wrap_own(item)
    if ".py" in item:
        return load_own(item)
    if item.lower() not in BUILT_IN:
        raise unknown("tool", item, [*BUILT_IN, "FILE.py:NAME"])
    return BUILT_IN[item.lower()](services)
