"""Running LangChain's async callback handlers on their caller's event loop."""

import inspect
from typing import Any

from langchain_core.runnables import ensure_config

from react_agent.support.event_loops import callers_loop, wait_for


class _OnCallersLoop:
    """An async handler that looks sync. LangChain would run it on a new loop for each event."""

    def __init__(self, handler: object) -> None:
        self._handler = handler

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._handler, name)
        if inspect.iscoroutinefunction(value):
            return lambda *arguments, **keywords: wait_for(value(*arguments, **keywords))
        return value


def config_on_callers_loop(config: Any) -> Any:
    if not callers_loop.get():
        return config
    return {**(config or {}), "callbacks": on_callers_loop(ensure_config(config).get("callbacks"))}


def on_callers_loop(callbacks: Any) -> Any:
    """Copy a list of handlers or their manager. LangChain's own tracers work on any loop."""
    if isinstance(callbacks, list):
        return [_OnCallersLoop(each) if _is_users_async(each) else each for each in callbacks]
    if callbacks is None:
        return None
    manager = callbacks.copy()
    wrapped = dict(zip(map(id, manager.handlers), on_callers_loop(manager.handlers), strict=True))
    manager.handlers = list(wrapped.values())
    manager.inheritable_handlers = [wrapped.get(id(h), h) for h in manager.inheritable_handlers]
    return manager


def _is_users_async(handler: object) -> bool:
    events = (getattr(handler, name) for name in dir(handler) if name.startswith("on_"))
    is_langchains = type(handler).__module__.startswith(("langchain_core.tracers", "langgraph"))
    return not is_langchains and any(map(inspect.iscoroutinefunction, events))
