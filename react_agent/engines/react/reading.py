"""Reading a completion with the chosen parser."""

from collections.abc import Mapping

from react_agent.core import calls
from react_agent.core.run import TRUNCATED
from react_agent.core.tool import ReadyTool
from react_agent.engines.react.parser import Action, Parsed, parse
from react_agent.engines.react.stock_parser import parse_as_stock
from react_agent.engines.reading import Fault, Reading
from react_agent.engines.setup import Setup
from react_agent.models.messages import Reply


def read_reply(reply: Reply, setup: Setup) -> tuple[str, Reading]:
    """Return the reply's thought, and what follows it."""
    tools = {listing.name: listing.tool for listing in setup.listings}
    if setup.parser == "stock":
        stock = parse_as_stock(reply.text, list(tools))
        parsed = Fault(stock.thought, TRUNCATED) if reply.truncated else stock
    else:
        parsed = _parse_tolerantly(reply, tools)
    if isinstance(parsed, Action):
        return parsed.thought, calls.from_text(tools[parsed.tool], parsed.input)
    return parsed.thought, parsed


def _parse_tolerantly(reply: Reply, tools: Mapping[str, ReadyTool]) -> Parsed:
    exact = [name for name, tool in tools.items() if not tool.loose_input]
    parsed = parse(reply.text, list(tools), truncated=reply.truncated, take_long_text=exact)
    if isinstance(parsed, Fault) and parsed.kind == "missing_input" and parsed.detail in exact:
        needs_input = tools[parsed.detail].parameters.get("required")
        return parsed if needs_input else Action(parsed.thought, parsed.detail, "")
    return parsed
