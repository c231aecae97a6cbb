"""Asking inside a node of the caller's LangGraph, whose `approve` may call `interrupt()`.

LangGraph resumes a node from its first line. So each stretch of the run between two approvals is
a task, whose result the graph's checkpointer keeps, and no model call or write happens twice.
"""

import sys
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from typing import Any

from react_agent.agent import asking
from react_agent.agent.asking import Caller
from react_agent.agent.loaded import LoadedAgent
from react_agent.core.history import History
from react_agent.core.run import Run
from react_agent.engines.approving import verdict_of
from react_agent.support.text import to_json


def is_in_a_node() -> bool:
    """Tell whether a LangGraph of the caller's is running this code."""
    if "langgraph.graph" not in sys.modules:
        return False
    from langchain_core.runnables import ensure_config

    # A task needs this entry, and LangGraph has no public way to ask for it.
    return "__pregel_call" in ensure_config().get("configurable", {})


def ask(agent: LoadedAgent, question: str, history: History, caller: Caller) -> Run:
    """Ask in stretches that each end at an approval, and put each to `approve` in between."""
    approve = agent.setup.approve
    assert callable(approve)
    caller = replace(caller, approves_later=True)
    begin = partial(asking.ask, agent, question, history, caller)
    run = _run_once(begin, agent, caller)
    while run.pending:
        verdict = verdict_of(approve, run.pending, agent.setup.mask)
        go_on = partial(asking.resume, agent, run, verdict, caller)
        run = _run_once(go_on, agent, caller)
    return run


def _run_once(stretch: Callable[[], Run], agent: LoadedAgent, caller: Caller) -> Run:
    """Run a stretch, or return its Run from the checkpoint if the node has been here before."""
    from langgraph.func import task

    variables = copy_context()
    live: list[Run] = []  # It stays empty if the task's result comes from the checkpoint.

    @task
    def react_agent_steps() -> dict[str, Any]:
        live.append(variables.run(stretch))
        return live[0].to_dict()

    stored = react_agent_steps().result()
    if live:
        return live[0]
    run = Run.from_dict(stored)
    output_type = asking.setup_for(agent, caller).output_type
    if output_type and run.output is not None:  # The checkpoint has it as plain JSON.
        typed = output_type.validate(to_json(run.output))
        return replace(run, output=typed)
    return run
