"""The loop: LangChain's AgentExecutor, with a planner that renders, asks and parses."""

from typing import Any

from langchain_classic.agents import AgentExecutor
from langchain_classic.agents.agent import RunnableAgent
from langchain_core.agents import AgentAction, AgentFinish
from langchain_core.exceptions import OutputParserException
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.tools import Tool

from react_agent.engines.react.guidance import next_step
from react_agent.engines.react.parser import Action, Answer, Fault, Reading, parse
from react_agent.engines.react.prompt import next_prompt
from react_agent.engines.react.stock_parser import parse_as_stock
from react_agent.engines.session import Ending, Session
from react_agent.models.model import Completion, Model, Request
from react_agent.run import Status

STOP = ("\nObservation:",)


def run(session: Session, model: Model) -> Ending:
    def run_latest_step(_: str) -> str:
        return session.run_tool(session.steps[-1])

    executor = AgentExecutor(
        agent=RunnableAgent(runnable=_Planner(session, model), stream_runnable=False),
        tools=[Tool(name, run_latest_step, text) for _, name, text in session.setup.listings],
        handle_parsing_errors=True,
        max_iterations=None,  # the session has the limits
    )
    ending: Ending = executor.invoke({"input": session.question})["ending"]
    return ending


class _Planner(Runnable[dict[str, Any], AgentAction | AgentFinish]):
    def __init__(self, session: Session, model: Model) -> None:
        self._session, self._model = session, model

    def invoke(
        self, input: dict[str, Any], config: RunnableConfig | None = None, **kwargs: Any
    ) -> AgentAction | AgentFinish:
        session, model = self._session, self._model
        limit = session.limit_reached
        grammar = next_step(session) if session.setup.guide else None
        request = Request(next_prompt(session, model.context), session.deadline, STOP, grammar)
        step, completion = session.call_model(model.complete, request)
        reading = self._read(completion)
        step.thought = reading.thought

        match reading:
            case Answer(text=answer):
                return _finish(session.accept_answer(step, answer, limit))
            case _ if limit:
                session.reject(step, "no_answer")
                return _finish(Ending(Status.STEP_LIMIT, error=limit))
            case Action(tool=name, input=text):
                listing = next(tool for tool in session.setup.listings if tool.name == name)
                if session.accept_action(step, listing, text):
                    return AgentAction(name, text, completion.text)
            case Fault(kind=kind, detail=detail):
                session.reject(step, kind, detail)
                if kind == "unreadable" and session.setup.parser == "stock":
                    error = "The stock parser could not read the completion, as in 2023."
                    return _finish(Ending(Status.FORMAT_ERROR, error=error))
                if ending := session.too_many_faults:
                    return _finish(ending)
        raise OutputParserException(
            step.error, step.observation, step.thought or " ", send_to_llm=True
        )

    def _read(self, completion: Completion) -> Reading:
        names = [tool.name for tool in self._session.setup.listings]
        if self._session.setup.parser == "stock":
            return parse_as_stock(completion.text, names)
        return parse(completion.text, names, truncated=completion.truncated)


def _finish(ending: Ending) -> AgentFinish:
    return AgentFinish({"ending": ending}, ending.answer or "")
