"""LangChain's own parser, faults and all, for reproducing 2023."""

from collections.abc import Sequence

from langchain_classic.agents.mrkl.output_parser import MRKLOutputParser
from langchain_core.agents import AgentFinish
from langchain_core.exceptions import OutputParserException

from react_agent.engines.react.parser import Action, Parsed
from react_agent.engines.reading import Fault, FinalAnswer
from react_agent.support.text import clip

# Its time grows with the square of the length, and it cannot be interrupted.
MAX_LENGTH = 10_000


def parse_as_stock(completion: str, tools: Sequence[str]) -> Parsed:
    try:
        step = MRKLOutputParser().parse(completion[:MAX_LENGTH])
    except OutputParserException:
        return Fault("", "unreadable")
    if isinstance(step, AgentFinish):
        return FinalAnswer(
            completion.partition("Final Answer:")[0].strip(), step.return_values["output"]
        )
    thought = completion.partition("Action")[0].strip()
    if step.tool not in tools:
        return Fault(thought, "unknown_tool", clip(step.tool, 80))
    return Action(thought, step.tool, str(step.tool_input))
