"""Calling a tool as the text engine would."""

from react_agent.agent.options import Options
from react_agent.agent.toolbox import Toolbox
from react_agent.core import calls
from react_agent.models.protocol import Capabilities
from react_agent.support.env_vars import EnvVars


def with_text(tool):
    return lambda text: tool.run(calls.from_text(tool, text).arguments)


def load(tools, **options):
    """Return the tools by their keys."""
    toolbox = Toolbox(Options(tools=tools, **options), EnvVars.load(), Capabilities())
    return {tool.key: tool for tool in toolbox.tools}


def built_in(name, **options):
    return with_text(load([name], **options)[name])
