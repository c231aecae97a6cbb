"""The loop: a model node with bound tools, a ToolNode, and a conditional edge between them."""

import json
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, ToolCall
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import StructuredTool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode
from pydantic import BaseModel

from react_agent.core import calls
from react_agent.core.model import Model
from react_agent.core.run import TRUNCATED, Status, Step
from react_agent.engines.graph.prompt import functions, next_request
from react_agent.engines.guidance import next_grammar
from react_agent.engines.session import Ending, Session
from react_agent.support.text import clip

MAX_CALLS_A_REPLY = 32


class _State(MessagesState):
    ending: Ending | None


class _StepNumber(BaseModel):
    number: int


def run(session: Session, model: Model) -> Ending:
    config = RunnableConfig(
        configurable={"session": session, "model": model},
        recursion_limit=2 * session.setup.max_steps + 5,  # the session's own limit comes first
        max_concurrency=MAX_CALLS_A_REPLY,
    )
    ending: Ending = GRAPH.invoke({"messages": [], "ending": None}, config)["ending"]
    return ending


def _ask_model(state: _State, config: RunnableConfig) -> dict[str, Any]:
    session: Session = config["configurable"]["session"]
    model: Model = config["configurable"]["model"]
    limit = session.limit_reached
    grammar = next_grammar(session, functions(session.setup.listings))
    request = replace(next_request(session, model.context), grammar=grammar)
    step, completion = session.call_model(model.call_tools, request)
    reply = json.loads(completion.text)
    text, made = reply["content"].strip(), reply["tool_calls"][:MAX_CALLS_A_REPLY]

    if text and not made and not completion.truncated:
        return {"ending": session.accept_answer(step, text, limit)}
    if limit:
        session.reject(step, TRUNCATED if completion.truncated else "no_answer")
        return {"ending": Ending(Status.STEP_LIMIT, error=limit)}
    to_run = []
    if completion.truncated or not made:
        session.reject(step, TRUNCATED if completion.truncated else "empty_reply")
    else:
        for at, call in enumerate(made):
            call_id = call["id"] or f"call_{step.call}_{at}"
            if _accept(session, replace(step, thought=text, call_id=call_id), call):
                to_run.append(
                    ToolCall(name="step", args={"number": len(session.steps) - 1}, id=call_id)
                )
    return {"messages": [AIMessage(text, tool_calls=to_run)], "ending": session.early_ending}


def _accept(session: Session, step: Step, call: dict[str, Any]) -> bool:
    known, recorded = functions(session.setup.listings), session.recorded_step
    if not (recorded and recorded.error == "unknown_function"):
        # A model may use a name as a description spells it, dots and all.
        known = {listing.name: listing for listing in known.values()} | known
    if not (listing := known.get(call["name"])):
        session.reject(step, "unknown_function", clip(str(call["name"]), 80))
    elif not isinstance(call["arguments"], dict):
        session.reject(step, "bad_arguments")
    else:
        made = calls.from_object(listing.tool, call["arguments"])
        return session.accept_call(step, listing.name, made)
    return False


def _run_step(number: int, config: RunnableConfig) -> str:
    """Run the tool call of an accepted step."""
    session: Session = config["configurable"]["session"]
    return session.run_tool(number)


def _route(state: _State) -> str:
    if state["ending"]:
        return END
    last = state["messages"][-1]
    return "tools" if isinstance(last, AIMessage) and last.tool_calls else "model"


def _build() -> CompiledStateGraph[Any]:
    # The session is passed in at run time, so one compiled graph serves every agent.
    step = StructuredTool.from_function(_run_step, name="step", args_schema=_StepNumber)
    graph = StateGraph(_State)
    graph.add_node("model", _ask_model)
    graph.add_node("tools", ToolNode([step], handle_tool_errors=False))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", _route, ["tools", "model", END])
    graph.add_edge("tools", "model")
    return graph.compile()


GRAPH = _build()
