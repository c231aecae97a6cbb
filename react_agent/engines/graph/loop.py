"""The graph: a model node with bound tools, a tools node, and a conditional edge between them."""

import sys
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
from react_agent.core.tool import Observation, ToolCall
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
    """Answer one question within the session's limits, and record its steps there."""
    ours = RunnableConfig(
        configurable={_SESSION: session},
        recursion_limit=sys.maxsize,  # The session has the limits.
        max_concurrency=MAX_CALLS_A_REPLY,
    )
    GRAPH.invoke({"accepted": []}, merge_configs(config, ours))


def _ask_model(state: _State, config: RunnableConfig) -> _State:
    """Call the model, unless the run has ended, and pass on the calls that the checks accept."""
    session: Session = config["configurable"][_SESSION]
    if session.ending:
        return _State(accepted=[])
    functions = by_function_name(session.setup.listings)
    request = next_request(session, session.model.context_window)
    request = replace(request, grammar=next_grammar(session, functions))
    reply = session.ask_model(session.model.call_tools, request, config.get("callbacks"))
    session.reply_readings = _read_reply(reply, functions)
    return _State(accepted=_review_reply(session, request.prompt, reply))


def _review_reply(session: Session, prompt: str, reply: Reply) -> _Accepted:
    """Record a step for each of the reply's readings, and return the calls that are to run."""
    readings = session.reply_readings
    # A reply that stopped for approval goes on at the call that waited.
    judged = [step for step in session.steps if step.call == session.current_call]
    accepted = []
    for index in range(len(judged), len(readings)):
        step = Step(prompt, reply.to_record())
        if reply.calls and not reply.truncated:
            step.thought = reply.text.strip()
            step.call_id = reply.calls[index].id or f"call_{session.current_call}_{index}"
        if call := session.review(step, readings[index]):
            accepted.append((step, call))
        if session.is_stopped:
            break
    return accepted


def _read_reply(reply: Reply, functions: dict[str, Listing]) -> list[Reading]:
    """Read a reply as its calls, as an answer, or as a fault."""
    if reply.truncated:
        return [Fault(thought="", kind=TRUNCATED)]
    if reply.calls:
        return [_read_call(call, functions) for call in reply.calls[:MAX_CALLS_A_REPLY]]
    if text := reply.text.strip():
        return [FinalAnswer(thought="", text=text)]
    return [Fault(thought="", kind="empty_reply")]


def _read_call(call: FunctionCall, functions: dict[str, Listing]) -> Reading:
    # A model may use a name as a description spells it, dots and all.
    by_name = {listing.name: listing for listing in functions.values()} | functions
    listing = by_name.get(call.name or "")
    if not listing:
        return Fault(thought="", kind="unknown_function", detail=clip(str(call.name), 80))
    if not isinstance(call.arguments, dict):
        return Fault(thought="", kind="bad_arguments")
    return calls.from_object(listing.tool, call.arguments)


def _run_tools(state: _State, config: RunnableConfig) -> _State:
    """Run a reply's calls in order, and side by side where they only read."""
    session: Session = config["configurable"][_SESSION]
    for group in _groups_of(state["accepted"]):
        _run_side_by_side(group, session, config)
    return _State(accepted=[])


def _groups_of(accepted: _Accepted) -> list[_Accepted]:
    """Group the reads that follow each other. Each call that may write is a group of its own."""
    groups: list[_Accepted] = []
    follows_a_read = False
    for step, call in accepted:
        is_read = not call.tool.may_write
        if is_read and follows_a_read:
            groups[-1].append((step, call))
        else:
            groups.append([(step, call)])
        follows_a_read = is_read
    return groups


def _run_side_by_side(group: _Accepted, session: Session, config: RunnableConfig) -> None:
    """Run the calls at the same time, and record their results in order."""
    observations = _invoke_tool_node(group, session, config)
    for (step, _call), observation in zip(group, observations, strict=True):
        if observation is not None:
            session.record_observation(step, observation)
    if any(observation is None for observation in observations):
        session.deadline.cancellation.check()  # Raises Cancelled, if that was the cause.
        raise OutOfTime


def _invoke_tool_node(
    group: _Accepted, session: Session, config: RunnableConfig
) -> list[Observation | None]:
    """Have LangGraph's ToolNode run the calls. One that ran out of time gives None."""
    functions = by_function_name(session.setup.listings)
    name_by_key = {listing.tool.key: name for name, listing in functions.items()}
    by_id = {}
    tool_calls = []
    for index, (step, call) in enumerate(group):
        call_id = f"{step.call_id}#{index}"  # Some services give every call the same id.
        by_id[call_id] = (step, call)
        name = name_by_key[call.tool.key]
        tool_calls.append({"name": name, "args": step.arguments, "id": call_id})

    def run_by_id(call_id: str) -> Observation:
        step, call = by_id[call_id]
        return session.run_tool(step, call)

    called_names = {name_by_key[call.tool.key] for _step, call in group}
    tools = [tool_calling_tool(name, functions[name], run_by_id) for name in called_names]
    node = ToolNode(tools, handle_tool_errors=(OutOfTime,))
    message = AIMessage("", tool_calls=tool_calls)
    # On this thread, ToolNode would make Ctrl-C wait for the tools that are running.
    running = start(node.invoke, {"messages": [message]}, config)
    results = result_of(running)["messages"]
    return [result.artifact for result in results]


def _route(state: _State, config: RunnableConfig) -> str:
    """Name the node that follows the model's."""
    session: Session = config["configurable"][_SESSION]
    if state["accepted"]:
        return "tools"
    if session.ending:
        return END
    return "model"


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
