"""Reading a completion with our parser, or with LangChain's own, faults and all, as in 2023."""

from collections.abc import Mapping, Sequence

from langchain_classic.agents.mrkl.output_parser import MRKLOutputParser
from langchain_core.agents import AgentFinish
from langchain_core.exceptions import OutputParserException

from react_agent.core import calls
from react_agent.core.calls import Fault, FinalAnswer, Reading
from react_agent.core.run import TRUNCATED
from react_agent.core.tool import ReadyTool
from react_agent.engines.react.parser import Action, Parsed, parse
from react_agent.engines.setup import EngineSetup
from react_agent.models.messages import Reply
from react_agent.support.text import clip

# The stock parser's time grows with the square of the length, and it cannot be interrupted.
_LONGEST_FOR_STOCK = 10_000


def read_reply(reply: Reply, setup: EngineSetup) -> tuple[str, Reading]:
    """Return the reply's thought, and what follows it."""
    tools = {listing.name: listing.tool for listing in setup.listings}
    if setup.parser == "stock":
        parsed = parse_as_stock(reply.text, list(tools))
        if reply.truncated:
            parsed = Fault(parsed.thought, TRUNCATED)
    else:
        parsed = _parse_tolerantly(reply, tools)
    if isinstance(parsed, Action):
        call = calls.from_text(tools[parsed.tool], parsed.input)
        return parsed.thought, call
    return parsed.thought, parsed


def _parse_tolerantly(reply: Reply, tools: Mapping[str, ReadyTool]) -> Parsed:
    """Use our parser, and let a tool that requires no argument be called with no input."""
    # A `loose_input` tool finds what it needs in one line. Any other may take several paragraphs.
    exact_tools = [name for name, tool in tools.items() if not tool.loose_input]
    parsed = parse(reply.text, list(tools), truncated=reply.truncated, take_long_text=exact_tools)
    if not isinstance(parsed, Fault) or parsed.kind != "missing_input":
        return parsed
    name = parsed.detail
    if name in exact_tools and not tools[name].parameters.get("required"):
        return Action(parsed.thought, tool=name, input="")
    return parsed


def parse_as_stock(completion: str, tools: Sequence[str]) -> Parsed:
    """Read a completion with LangChain's MRKLOutputParser."""
    try:
        step = MRKLOutputParser().parse(completion[:_LONGEST_FOR_STOCK])
    except OutputParserException:
        return Fault(thought="", kind="unreadable")
    if isinstance(step, AgentFinish):
        thought = completion.partition("Final Answer:")[0].strip()
        return FinalAnswer(thought, step.return_values["output"])
    thought = completion.partition("Action")[0].strip()
    if step.tool not in tools:
        return Fault(thought, "unknown_tool", detail=clip(step.tool, 80))
    return Action(thought, step.tool, str(step.tool_input))
