"""Building and running LangChain's AgentExecutor, with our planner and our tools."""

from functools import partial
from typing import Any

from langchain_classic.agents import AgentExecutor
from langchain_core.exceptions import OutputParserException
from langchain_core.runnables import RunnableConfig

from react_agent.engines.langchain_tool import text_tool
from react_agent.engines.react.planner import Planner, SentBack, session_after
from react_agent.engines.session import Ending, Session
from react_agent.engines.setup import Setup
from react_agent.models.protocol import Model

__all__ = ["AgentExecutor", "build_executor", "run"]


def build_executor(
    setup: Setup, model: Model, variables: list[str], **keywords: Any
) -> AgentExecutor:
    """Build an executor for any number of questions, with AgentExecutor's own limits."""
    planner = Planner(session_for=partial(session_after, setup, model), variables=variables)
    handler = keywords.pop("handle_parsing_errors", True)
    return AgentExecutor(
        agent=planner,
        tools=[text_tool(listing, setup) for listing in setup.listings],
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


def _handle_format_error(handler: Any, error: OutputParserException) -> str:
    """Apply the caller's `handle_parsing_errors`. A check's objection is no parsing error."""
    if isinstance(error, SentBack) and not error.step.is_format_error:
        return str(error.observation)
    if handler is False:
        raise ValueError(f"An output parsing error occurred. This is the error: {error}") from error
    return str(handler(error) if callable(handler) else handler)
