"""Building and running LangChain's AgentExecutor, with our planner and our tools."""

from collections.abc import Callable
from functools import partial
from typing import Any

from langchain_classic.agents import AgentExecutor
from langchain_core.exceptions import OutputParserException
from langchain_core.runnables import RunnableConfig

from react_agent.core.history import read_history
from react_agent.core.run import Turn
from react_agent.engines.langchain_tool import text_tool, text_tools
from react_agent.engines.react.planner import Planner, SentBack, session_after
from react_agent.engines.session import Ending, Session
from react_agent.engines.setup import EngineSetup
from react_agent.models.protocol import Model
from react_agent.support.errors import UsageError


def build_executor(
    setup: EngineSetup, model: Model, variables: list[str], **keywords: Any
) -> AgentExecutor:
    """Build an executor for any number of questions, with AgentExecutor's own limits."""
    history = _history_from(keywords.get("memory"), variables)
    planner = Planner(
        session_for=lambda question, steps: session_after(setup, model, question, history(), steps),
        variables=variables,
    )
    handler = keywords.pop("handle_parsing_errors", True)
    return AgentExecutor(
        agent=planner,
        tools=text_tools(setup),
        handle_parsing_errors=handler is True or partial(_handle_format_error, handler),
        **keywords,
    )


def run(session: Session, config: RunnableConfig | None) -> Ending:
    """Answer one question within the session's limits, and record its steps there."""
    executor = AgentExecutor(
        agent=Planner(session_for=lambda *_: session),
        tools=[text_tool(listing, session.setup) for listing in session.setup.listings],
        handle_parsing_errors=True,
        max_iterations=None,
    )
    executor.invoke({"input": session.question}, config)
    assert session.ending
    return session.ending


def _history_from(memory: Any, variables: list[str]) -> Callable[[], list[Turn]]:
    """Return a reader of the memory's turns, unless the prompt has its own place for them."""
    if not memory or set(memory.memory_variables) & set(variables):
        return list
    if not hasattr(memory, "buffer_as_messages"):
        raise UsageError(
            f"The prompt has no place for this memory. Give a PromptTemplate with the variable "
            f"{{{memory.memory_variables[0]}}}."
        )
    return lambda: read_history(memory.buffer_as_messages, str).turns


def _handle_format_error(handler: Any, error: OutputParserException) -> str:
    """Apply the caller's `handle_parsing_errors`. A check's objection is no parsing error."""
    if isinstance(error, SentBack) and not error.step.is_format_error:
        return str(error.observation)
    if handler is False:
        raise ValueError(f"An output parsing error occurred. This is the error: {error}") from error
    return str(handler(error) if callable(handler) else handler)
