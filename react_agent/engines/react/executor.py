"""Building and running LangChain's AgentExecutor, with our planner and our tools."""

from typing import Any

from langchain_classic.agents import AgentExecutor
from langchain_core.agents import AgentAction, AgentFinish
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import OutputParserException
from langchain_core.runnables import RunnableConfig

from react_agent.core.tool import Evidence
from react_agent.engines.langchain_tool import text_tool
from react_agent.engines.react.planner import Planner, RejectedReply, StepAction, StepFinish
from react_agent.engines.session import Ending, Session
from react_agent.engines.setup import Setup
from react_agent.models.protocol import Model

__all__ = ["AgentExecutor", "build_executor", "run"]


def build_executor(
    setup: Setup, model: Model, variables: list[str], **keywords: Any
) -> AgentExecutor:
    """Build an executor for any number of questions, with AgentExecutor's own limits."""
    tools = [
        text_tool(listing, lambda call: setup.observe(call, Evidence("", ())))
        for listing in setup.listings
    ]
    planner = Planner(
        model=model, session_for=lambda question: Session(setup, question), variables=variables
    )
    keywords.setdefault("handle_parsing_errors", True)
    return AgentExecutor(agent=planner, tools=tools, **keywords)


def run(session: Session, model: Model, config: RunnableConfig | None) -> Ending:
    """Answer one question within the session's limits, and record its steps there."""
    recorder = Recorder(session)
    executor = AgentExecutor(
        agent=Planner(model=model, session_for=lambda question: session),
        tools=[
            text_tool(listing, session.call_tool, callbacks=[recorder])
            for listing in session.setup.listings
        ],
        callbacks=[recorder],
        handle_parsing_errors=recorder.on_rejected_reply,
        max_iterations=None,
    )
    executor.invoke({"input": session.question}, config)
    return recorder.ending


class Recorder(BaseCallbackHandler):
    """Writes the executor's events into a session, from which the Run is made."""

    raise_error = True
    ending: Ending

    def __init__(self, session: Session) -> None:
        self._session = session

    def on_agent_action(self, action: AgentAction, **_: Any) -> None:
        if isinstance(action, StepAction):
            self._session.record(action.step)

    def on_tool_end(self, output: Any, **_: Any) -> None:
        self._session.record_observation(self._session.steps[-1], output)

    def on_rejected_reply(self, error: OutputParserException) -> str:
        if not isinstance(error, RejectedReply):
            raise error
        self._session.record(error.step)
        return str(error.step.observation)

    def on_agent_finish(self, finish: AgentFinish, **_: Any) -> None:
        assert isinstance(finish, StepFinish)
        if finish.step:
            self._session.record(finish.step)
        self.ending = finish.ending
