"""What an engine reads in a reply: an answer, a call or a fault."""

from typing import NamedTuple

from react_agent.core.tool import ToolCall


class FinalAnswer(NamedTuple):
    """A reply that answers the question."""

    thought: str
    text: str


class Fault(NamedTuple):
    """A reply that cannot be used, so the model is asked again."""

    thought: str
    kind: str  # This is the key of the message that tells the model.
    detail: str = ""


Reading = FinalAnswer | ToolCall | Fault
