"""A tool, called as the text engine would call it."""

from react_agent import toolsets
from react_agent.core import calls
from react_agent.support.settings import Settings
from react_agent.toolsets.context import Context


def with_text(tool):
    return lambda text: tool.run(calls.from_text(tool, text).arguments)


def built_in(name, **context):
    (tool,) = toolsets.build([name], Context(Settings.load(), **context), None)
    return with_text(tool)
