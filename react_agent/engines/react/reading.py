"""Reading a reply with the chosen parser or, in a replay, as it was read at the time."""

from collections.abc import Mapping

from react_agent.core.run import DECLINED, REPEATED, TRUNCATED
from react_agent.core.tool import ReadyTool
from react_agent.engines.react.parser import Action, Fault, FinalAnswer, Reading, parse
from react_agent.engines.react.stock_parser import parse_as_stock
from react_agent.engines.session import Session
from react_agent.models.messages import Reply


def read_reply(reply: Reply, tools: Mapping[str, ReadyTool], session: Session) -> Reading:
    if session.setup.parser == "stock":
        stock = parse_as_stock(reply.text, list(tools))
        reading = Fault(stock.thought, TRUNCATED) if reply.truncated else stock
    else:
        reading = _read_tolerantly(reply, tools)
    return _as_recorded(reading, tools, session)


def _read_tolerantly(reply: Reply, tools: Mapping[str, ReadyTool]) -> Reading:
    users_tools = [name for name, tool in tools.items() if tool.user_defined]
    reading = parse(reply.text, list(tools), truncated=reply.truncated, take_long_text=users_tools)
    if isinstance(reading, Fault) and reading.kind == "missing_input":
        tool = tools[reading.detail]
        if tool.user_defined and not tool.parameters.get("required"):
            return Action(reading.thought, reading.detail, "")
    return reading


def _as_recorded(reading: Reading, tools: Mapping[str, ReadyTool], session: Session) -> Reading:
    if not (step := session.recorded_step) or not session.tape:
        return reading
    if step.tool:
        return Action(step.thought, step.tool, step.input or "") if step.tool in tools else reading
    if not step.error and not isinstance(reading, FinalAnswer):
        return FinalAnswer(step.thought, session.tape.run.answer or "")
    if step.error not in (None, REPEATED, DECLINED, getattr(reading, "kind", None)):
        return Fault(step.thought, str(step.error), correction=step.observation)
    return reading
