"""The graph: a model node with bound tools, a tools node, and a conditional edge between them."""

from dataclasses import replace
from typing import Any, NamedTuple, TypedDict

from langchain_core.messages import AIMessage, ToolCall
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import merge_configs
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode

from react_agent.core import calls
from react_agent.core.run import TRUNCATED, Status, Step
from react_agent.core.tool import ReadyTool
from react_agent.engines.graph.prompt import by_function_name, next_request
from react_agent.engines.guidance import next_grammar
from react_agent.engines.langchain_tool import tool_calling_tool
from react_agent.engines.session import Ending, Session
from react_agent.models.messages import FunctionCall
from react_agent.models.protocol import Model
from react_agent.prompting.listing import Listing
from react_agent.support.text import clip
from react_agent.support.threads import OutOfTime, start

MAX_CALLS_A_REPLY = 32


class _AcceptedCall(NamedTuple):
    step: Step
    listing: Listing
    call: ToolCall


class _State(TypedDict):
    accepted: list[_AcceptedCall]
    ending: Ending | None


def run(session: Session, model: Model, config: RunnableConfig | None) -> Ending:
    ours = RunnableConfig(
        configurable={"session": session, "model": model},
        recursion_limit=2 * session.setup.max_steps + 5,  # The session's own limit comes first.
        max_concurrency=MAX_CALLS_A_REPLY,
    )
    state = GRAPH.invoke({"accepted": [], "ending": None}, merge_configs(config, ours))
    ending: Ending = state["ending"]
    return ending


def _ask_model(state: _State, config: RunnableConfig) -> _State:
    session: Session = config["configurable"]["session"]
    model: Model = config["configurable"]["model"]
    if (answer := session.direct_answer) is not None:
        return _State(accepted=[], ending=session.answered(answer))
    limit, functions = session.limit_reached, by_function_name(session.setup.listings)
    request = next_request(session, bool(limit), model.context_window)
    request = replace(request, grammar=next_grammar(session, functions, bool(limit)))
    reply = session.call_model(model.call_tools, request, config.get("callbacks"))
    step = Step(request.prompt, session.mask(reply.to_record()), call=session.model_calls + 1)
    text, accepted = reply.text.strip(), []

    if text and not reply.calls and not reply.truncated:
        session.record(step)
        return _State(accepted=[], ending=session.answered(text, limit))
    if limit:
        session.record(session.rejected(step, TRUNCATED if reply.truncated else "no_answer"))
        return _State(accepted=[], ending=Ending(Status.STEP_LIMIT, error=limit))
    if reply.truncated or not reply.calls:
        session.record(session.rejected(step, TRUNCATED if reply.truncated else "empty_reply"))
    for index, call in enumerate([] if reply.truncated else reply.calls[:MAX_CALLS_A_REPLY]):
        call_id = call.id or f"call_{step.call}_{index}"
        own_step = replace(step, thought=session.mask(text), call_id=call_id)
        session.record(own_step := _reviewed(session, own_step, call, functions))
        accepted += [
            _AcceptedCall(own_step, listing, ToolCall(name=name, args=call.arguments, id=call_id))
            for name, listing in functions.items()
            if listing.tool.key == own_step.tool_key
        ]
    return _State(accepted=accepted, ending=session.early_ending)


def _reviewed(
    session: Session, step: Step, call: FunctionCall, functions: dict[str, Listing]
) -> Step:
    recorded = session.recorded_step
    if not (recorded and recorded.error == "unknown_function"):
        # A model may use a name as a description spells it, dots and all.
        functions = {listing.name: listing for listing in functions.values()} | functions
    if not (listing := functions.get(call.name or "")):
        return session.rejected(step, "unknown_function", clip(str(call.name), 80))
    if not isinstance(call.arguments, dict):
        return session.rejected(step, "bad_arguments")
    return session.reviewed(step, calls.from_object(listing.tool, call.arguments), session)


def _run_tools(state: _State, config: RunnableConfig) -> dict[str, Any]:
    """Run a reply's calls in order, side by side where the order cannot matter."""
    session: Session = config["configurable"]["session"]
    groups: list[list[_AcceptedCall]] = []
    for accepted in state["accepted"]:
        tool = accepted.listing.tool
        if groups and all(_can_overlap(tool, other.listing.tool) for other in groups[-1]):
            groups[-1].append(accepted)
        else:
            groups.append([accepted])
    for group in groups:
        _run_side_by_side(group, session, config)
    return {"accepted": []}


def _can_overlap(first: ReadyTool, second: ReadyTool) -> bool:
    # A Python function does not say whether it writes. Calls to the same one are usually lookups.
    is_one_function = first is second and first.user_defined and not first.server
    return is_one_function or all(tool.read_only or not tool.stateful for tool in (first, second))


def _run_side_by_side(group: list[_AcceptedCall], session: Session, config: RunnableConfig) -> None:
    called = {call["name"]: listing for _, listing, call in group}
    tools = [
        tool_calling_tool(name, listing, session.call_tool) for name, listing in called.items()
    ]
    node = ToolNode(tools, handle_tool_errors=(OutOfTime,))
    message = AIMessage("", tool_calls=[accepted.call for accepted in group])
    # On this thread, ToolNode would make Ctrl-C wait for the tools that are running.
    results = start(node.invoke, {"messages": [message]}, config).result()["messages"]
    for accepted, result in zip(group, results, strict=True):
        if result.artifact is not None:
            session.record_observation(accepted.step, result.artifact)
    if any(result.artifact is None for result in results):
        session.deadline.cancellation.check()
        raise OutOfTime


def _route(state: _State) -> str:
    return END if state["ending"] else "tools" if state["accepted"] else "model"


def _build() -> CompiledStateGraph[Any]:
    # The session is passed in at run time, so one compiled graph serves every agent.
    graph = StateGraph(_State)
    graph.add_node("model", _ask_model)
    graph.add_node("tools", _run_tools)
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", _route, ["tools", "model", END])
    graph.add_edge("tools", "model")
    return graph.compile(checkpointer=False)


GRAPH = _build()
