"""The graph: a model node with bound tools, a tools node, and a conditional edge between them."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import TypedDict

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import merge_configs
from langgraph.graph import END, START, StateGraph
from langgraph.prebuilt import ToolNode

from react_agent.core import calls
from react_agent.core.calls import Fault, FinalAnswer, Reading
from react_agent.core.run import TRUNCATED, Step
from react_agent.core.tool import ToolCall
from react_agent.engines.adapters import tool_calling_tool
from react_agent.engines.grammar import next_grammar
from react_agent.engines.graph.prompt import by_function_name, next_request
from react_agent.engines.session import Session
from react_agent.models.messages import FunctionCall, Reply
from react_agent.prompting.listing import Listing
from react_agent.support.text import clip
from react_agent.support.threads import OutOfTime, result_of, start

MAX_CALLS_A_REPLY = 32
_SESSION = "__react_agent_session"  # The caller's own keys stand beside this one.
_Accepted = list[tuple[Step, ToolCall]]


class _State(TypedDict):
    """What passes between the nodes: the calls that are to run next."""

    accepted: _Accepted


def run(session: Session, config: RunnableConfig | None) -> None:
    ours = RunnableConfig(
        configurable={_SESSION: session},
        recursion_limit=sys.maxsize,  # The session has the limits.
        max_concurrency=MAX_CALLS_A_REPLY,
    )
    GRAPH.invoke({"accepted": []}, merge_configs(config, ours))


def _ask_model(state: _State, config: RunnableConfig) -> _State:
    session: Session = config["configurable"][_SESSION]
    if session.ending:
        return _State(accepted=[])
    functions = by_function_name(session.setup.listings)
    request = next_request(session, session.model.context_window)
    request = replace(request, grammar=next_grammar(session, functions))
    reply = session.ask_model(session.model.call_tools, request, config.get("callbacks"))
    accepted = []
    session.reply_readings = list(_read(reply, functions))
    # A reply that stopped for approval goes on at the call that waited.
    judged = sum(step.call == session.current_call for step in session.steps)
    for index, reading in list(enumerate(session.reply_readings))[judged:]:
        step = Step(request.prompt, reply.to_record())
        if reply.calls and not reply.truncated:
            step.thought = reply.text.strip()
            step.call_id = reply.calls[index].id or f"call_{session.current_call}_{index}"
        if call := session.review(step, reading):
            accepted.append((step, call))
        if session.is_stopped:
            break
    return _State(accepted=accepted)


def _read(reply: Reply, functions: dict[str, Listing]) -> Iterator[Reading]:
    if reply.truncated:
        yield Fault("", TRUNCATED)
    elif reply.calls:
        yield from (_read_call(call, functions) for call in reply.calls[:MAX_CALLS_A_REPLY])
    else:
        yield FinalAnswer("", text) if (text := reply.text.strip()) else Fault("", "empty_reply")


def _read_call(call: FunctionCall, functions: dict[str, Listing]) -> Reading:
    # A model may use a name as a description spells it, dots and all.
    by_name = {listing.name: listing for listing in functions.values()} | functions
    if not (listing := by_name.get(call.name or "")):
        return Fault("", "unknown_function", clip(str(call.name), 80))
    if not isinstance(call.arguments, dict):
        return Fault("", "bad_arguments")
    return calls.from_object(listing.tool, call.arguments)


def _run_tools(state: _State, config: RunnableConfig) -> _State:
    """Run a reply's calls in order, and side by side where they only read."""
    groups: list[_Accepted] = []
    for step, call in state["accepted"]:
        if not groups or call.tool.may_write or groups[-1][-1][1].tool.may_write:
            groups.append([])
        groups[-1].append((step, call))
    for group in groups:
        _run_side_by_side(group, config["configurable"][_SESSION], config)
    return _State(accepted=[])


def _run_side_by_side(group: _Accepted, session: Session, config: RunnableConfig) -> None:
    functions = by_function_name(session.setup.listings)
    names = {listing.tool.key: name for name, listing in functions.items()}
    # Some services give every call the same id.
    by_id = {f"{step.call_id}#{index}": (step, call) for index, (step, call) in enumerate(group)}
    tools = [
        tool_calling_tool(name, functions[name], lambda call_id: session.run_tool(*by_id[call_id]))
        for name in {names[call.tool.key] for _, call in group}
    ]
    tool_calls = [
        {"name": names[call.tool.key], "args": step.arguments, "id": call_id}
        for call_id, (step, call) in by_id.items()
    ]
    node = ToolNode(tools, handle_tool_errors=(OutOfTime,))
    # On this thread, ToolNode would make Ctrl-C wait for the tools that are running.
    running = start(node.invoke, {"messages": [AIMessage("", tool_calls=tool_calls)]}, config)
    results = result_of(running)["messages"]
    for (step, _), result in zip(group, results, strict=True):
        if result.artifact is not None:
            session.record_observation(step, result.artifact)
    if any(result.artifact is None for result in results):
        session.deadline.cancellation.check()
        raise OutOfTime


def _route(state: _State, config: RunnableConfig) -> str:
    has_ended = config["configurable"][_SESSION].ending
    return "tools" if state["accepted"] else END if has_ended else "model"


# The session is passed in at run time, so one compiled graph serves every agent.
GRAPH = (
    StateGraph(_State)
    .add_node("model", _ask_model)
    .add_node("tools", _run_tools)
    .add_edge(START, "model")
    .add_conditional_edges("model", _route, ["tools", "model", END])
    .add_edge("tools", "model")
    .compile(checkpointer=False)
)
