"""Our tools and async handlers, in the forms that AgentExecutor and ToolNode can call."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from langchain_core.runnables import ensure_config
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.tools import BaseTool, ToolException

from react_agent.core import calls
from react_agent.core.run import Step
from react_agent.core.tool import Evidence, Observation, ReadyTool, ToolCall
from react_agent.engines.session import Session
from react_agent.engines.setup import EngineSetup
from react_agent.prompting.listing import Listing
from react_agent.schemas.walking import object_schema
from react_agent.support.event_loops import callers_loop, in_thread, wait_for


class CheckedInput(str):
    """An action's input, with the call that was checked, so that nothing reads the text again.

    It is a string because that is all that AgentExecutor passes from an agent to a tool.
    """

    session: Session
    step: Step
    call: ToolCall

    def __new__(cls, session: Session, step: Step, call: ToolCall) -> Self:
        text = super().__new__(cls, step.input)
        text.session = session
        text.step = step
        text.call = call
        return text

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)  # A copy is plain text.


class LangChainTool(BaseTool):
    """A tool that takes the model's input as text or as an object, and returns text."""

    read_and_run: Callable[[Any, str | None], Any]  # It gets the input and the call's id.

    def _to_args_and_kwargs(self, tool_input: Any, tool_call_id: str | None) -> Any:
        # Our own checker reads the input, and tells the model what was wrong with it.
        return (tool_input, tool_call_id), {}

    def _run(self, tool_input: Any, call_id: str | None) -> Any:
        observation = self.read_and_run(tool_input, call_id)
        if self.response_format == "content":
            return observation
        return observation, observation  # The message's content, and its artifact.

    async def _arun(self, tool_input: Any, call_id: str | None) -> Any:
        return await in_thread(lambda: self._run(tool_input, call_id))


def text_tool(listing: Listing, setup: EngineSetup, *, return_direct: bool = False) -> BaseTool:
    """Make a string-in, string-out tool, which is the only kind that a 2023 agent accepts."""
    tool = listing.tool
    argument_name = tool.text_argument or "input"

    def read_and_run(given: Any, _call_id: str | None) -> Any:
        observation = run_text_tool(given, tool, setup)
        if not return_direct:
            return observation
        if observation.result.outcome != "ok":  # The executor would give this as the answer.
            raise ToolException(str(observation))
        return observation.result.value

    return LangChainTool(
        name=listing.name,
        description=listing.description,
        args_schema=object_schema(**{argument_name: "string"}),
        read_and_run=read_and_run,
        **tool.labels,
        return_direct=return_direct,
    )


def run_text_tool(given: Any, tool: ReadyTool, setup: EngineSetup) -> Observation:
    """Run the call that our planner has checked, or read the input that anyone else has sent."""
    if isinstance(given, CheckedInput):
        return given.session.run_and_record(given.step, given.call)
    # `text_tool` declares one argument, `input`, for a tool with no text argument of its own.
    if isinstance(given, dict) and list(given) == ["input"]:
        given = given["input"]
    if isinstance(given, dict):
        call = calls.from_object(tool, given)
    else:
        call = calls.from_text(tool, given)
    return setup.observe(call, Evidence(question="", steps=()))


def tool_calling_tool(name: str, listing: Listing, run: Callable[[str], Observation]) -> BaseTool:
    """Make a tool that runs a checked call by its id. Its message's artifact is the Observation."""
    return LangChainTool(
        name=name,
        description=listing.description,
        args_schema=dict(listing.parameters),
        response_format="content_and_artifact",
        **listing.tool.labels,
        read_and_run=lambda _, call_id: run(str(call_id)),
    )


def text_tools(setup: EngineSetup) -> list[BaseTool]:
    """Make the tools of a caller's own executor, which acts on `return_direct` itself."""
    return [
        text_tool(listing, setup, return_direct=listing.tool.return_direct)
        for listing in setup.listings
    ]


class _OnCallersLoop:
    """An async handler that looks sync. LangChain would run it on a new loop for each event."""

    def __init__(self, handler: object) -> None:
        self._handler = handler

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._handler, name)
        if inspect.iscoroutinefunction(value):
            return lambda *arguments, **keywords: wait_for(value(*arguments, **keywords))
        return value


@contextmanager
def passing_on_configurable(config: Any) -> Iterator[None]:
    """Let the model and the tools inherit `configurable`, which AgentExecutor does not pass on."""
    configurable = ensure_config(config)["configurable"]
    inherited = var_child_runnable_config.get() or {}
    token = var_child_runnable_config.set({**inherited, "configurable": configurable})
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)


def config_on_callers_loop(config: Any) -> Any:
    """Return the config with its async handlers bound to the caller's event loop, if it has one."""
    if not callers_loop.get():
        return config
    given = config or {}
    callbacks = ensure_config(config).get("callbacks")
    return {**given, "callbacks": on_callers_loop(callbacks)}


def on_callers_loop(callbacks: Any) -> Any:
    """Copy a list of handlers, or their manager, so that async ones run on the caller's loop."""
    if isinstance(callbacks, list):
        return [_wrapped_if_async(handler) for handler in callbacks]
    if callbacks is None:
        return None
    manager = callbacks.copy()
    # A handler that is in both of the manager's lists must get the same wrapper in each.
    wrapped = {id(handler): _wrapped_if_async(handler) for handler in manager.handlers}
    manager.handlers = list(wrapped.values())
    manager.inheritable_handlers = [
        wrapped.get(id(handler), handler) for handler in manager.inheritable_handlers
    ]
    return manager


def _wrapped_if_async(handler: object) -> Any:
    """Wrap a user's handler that has an async method, and return any other as it is."""
    event_names = [name for name in dir(handler) if name.startswith("on_")]
    module = type(handler).__module__
    if module.startswith(("langchain_core.tracers", "langgraph")):  # These work on any loop.
        return handler
    for name in event_names:
        if inspect.iscoroutinefunction(getattr(handler, name)):
            return _OnCallersLoop(handler)
    return handler
