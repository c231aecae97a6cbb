"""Where a reply should be cut, and whether the service cut it too early."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage

from react_agent.models.hosted.openai_protocol import Exchange
from react_agent.models.hosted.refusals import Adjustment
from react_agent.models.messages import Reply, without_thinking


class CutWhileThinking(Exception):
    """Our stop sequence or our limit came inside the model's thinking."""

    def __init__(self, cure: Adjustment, reply: Reply) -> None:
        self.cure = cure
        self.reply = reply


def before_stop(text: str, stops: Sequence[str]) -> str | None:
    """Cut the text at the first stop sequence after the thinking. Return None if there is none."""
    visible = without_thinking(text)
    if visible is None:
        return None
    start = len(text) - len(visible)
    positions = [text.find(stop, start) for stop in stops]
    found = [position for position in positions if position >= 0]
    if not found:
        return None
    return text[: min(found)]


def reasons_apart(message: AIMessage, exchange: Exchange) -> bool:
    """Tell whether a message shows signs of reasoning that is kept outside its text."""
    if not exchange.has_content:
        return True
    field_names = [*exchange.extra, *message.additional_kwargs]
    return any("reasoning" in name for name in field_names)


def stopped_in_thinking(reply: Reply, *, has_reasoning: bool) -> bool:
    """Tell whether a reply came to a regular stop with nothing but thinking in it."""
    if reply.truncated:
        return False
    if without_thinking(reply.text) is None:
        return True
    return has_reasoning and not reply.text.strip()


def cure_for_truncation(reply: Reply, *, has_reasoning: bool) -> Adjustment:
    """Return the adjustment to try after a reply has run into our token limit."""
    if has_reasoning or without_thinking(reply.text) != reply.text:
        return Adjustment.NO_LIMIT
    # A server may count thinking that it does not show. A model may also never stop.
    return Adjustment.HIGHER_LIMIT
