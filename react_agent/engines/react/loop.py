"""The loop: LangChain's AgentExecutor, with a planner that renders, asks and parses."""

from dataclasses import replace
from typing import Any

from langchain_classic.agents import AgentExecutor
from langchain_classic.agents.agent import RunnableAgent
from langchain_core.agents import AgentAction, AgentFinish
from langchain_core.exceptions import OutputParserException
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.tools import Tool

from react_agent.core import calls
from react_agent.core.model import Completion, Model
from react_agent.core.run import REPEATED, TRUNCATED, Status
from react_agent.engines.guidance import next_grammar
from react_agent.engines.react.parser import Action, Answer, Fault, Reading, parse
from react_agent.engines.react.prompt import next_request
from react_agent.engines.react.stock_parser import parse_as_stock
from react_agent.engines.session import Ending, Session


def run(session: Session, model: Model) -> Ending:
    def run_latest_step(_: str) -> str:
        return session.run_tool(len(session.steps) - 1)

    executor = AgentExecutor(
        agent=RunnableAgent(runnable=_Planner(session, model), stream_runnable=False),
        tools=[
            Tool(tool.name, run_latest_step, tool.description) for tool in session.setup.listings
        ],
        handle_parsing_errors=True,
        max_iterations=None,  # the session has the limits
    )
    ending: Ending = executor.invoke({"input": session.question})["ending"]
    return ending


class _Planner(Runnable[dict[str, Any], AgentAction | AgentFinish]):
    def __init__(self, session: Session, model: Model) -> None:
        self._session, self._model = session, model
        self._tools = {listing.name: listing.tool for listing in session.setup.listings}

    def invoke(
        self, input: dict[str, Any], config: RunnableConfig | None = None, **kwargs: Any
    ) -> AgentAction | AgentFinish:
        session, model = self._session, self._model
        limit, grammar = session.limit_reached, next_grammar(session, self._tools)
        request = replace(next_request(session, model.context), grammar=grammar)
        step, completion = session.call_model(model.complete, request)
        reading = self._as_recorded(self._read(completion))
        step.thought = reading.thought

        match reading:
            case Answer(text=answer):
                return _finish(session.accept_answer(step, answer, limit))
            case _ if limit:
                session.reject(step, "no_answer")
                return _finish(Ending(Status.STEP_LIMIT, error=limit))
            case Action(tool=name, input=text):
                session.accept_call(step, name, calls.from_text(self._tools[name], text))
            case Fault(kind=kind, detail=detail, said=said):
                session.reject(step, kind, detail, said=said)
                if kind == "unreadable" and session.setup.parser == "stock":
                    error = "The stock parser could not read the completion, as in 2023."
                    return _finish(Ending(Status.FORMAT_ERROR, error=error))
        if ending := session.early_ending:
            return _finish(ending)
        if step.tool:
            return AgentAction(step.tool, step.input or "", completion.text)
        raise OutputParserException(
            step.error, step.observation, step.thought or " ", send_to_llm=True
        )

    def _read(self, completion: Completion) -> Reading:
        if self._session.setup.parser == "stock":
            stock = parse_as_stock(completion.text, list(self._tools))
            return Fault(stock.thought, TRUNCATED) if completion.truncated else stock
        reading = parse(completion.text, list(self._tools), truncated=completion.truncated)
        if isinstance(reading, Fault) and reading.kind == "missing_input":
            tool = self._tools[reading.detail]
            if tool.own and not tool.parameters.get("required"):
                return Action(reading.thought, reading.detail, "")
        return reading

    def _as_recorded(self, reading: Reading) -> Reading:
        was = self._session.recorded_step
        if was and was.tool in self._tools:
            return Action(was.thought, str(was.tool), was.input or "")
        if was and not was.tool and not was.error and not isinstance(reading, Answer):
            return Answer(was.thought, self._session.tape.answer if self._session.tape else "")
        if (
            was
            and not was.tool
            and was.error not in (None, REPEATED, getattr(reading, "kind", None))
        ):
            return Fault(was.thought, str(was.error), said=was.observation)
        return reading


def _finish(ending: Ending) -> AgentFinish:
    return AgentFinish({"ending": ending}, ending.answer or "")
