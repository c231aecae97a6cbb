"""The arguments of a tool that the host supplies. The model is not shown them, and sets none."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from inspect import Parameter
from typing import Annotated, Any, Literal, get_args, get_origin

from react_agent.core.host import current_host

Source = Literal["runtime", "config", "call_id", "context"]

# LangChain's classes go by name, so that a plain function loads with no import of LangChain.
_SOURCES: dict[str, Source] = {
    "ToolRuntime": "runtime",
    "RunnableConfig": "config",
    "InjectedToolCallId": "call_id",
    "InjectedToolArg": "context",
    "InjectedState": "context",
    "InjectedStore": "context",
}


def source_of(annotation: Any) -> Source | None:
    """Return where the value of an argument with this type comes from, unless from the model."""
    names = set(_class_names(annotation))
    for name, source in _SOURCES.items():
        if name in names:
            return source
    return None


def _class_names(annotation: Any) -> Iterator[str]:
    """Yield the name of every class in a type, and of their base classes."""
    if isinstance(annotation, str):  # It names a type that is imported only for checking.
        yield from re.findall(r"\w+", annotation)
        return
    origin = get_origin(annotation) or annotation
    kind = origin if isinstance(origin, type) else type(origin)
    for base in kind.__mro__:
        yield base.__name__
    parts = get_args(annotation)
    if origin in (Annotated, Literal):
        parts = tuple(part for part in parts if not isinstance(part, str))
    for part in parts:
        yield from _class_names(getattr(part, "__forward_arg__", part))


def host_value(name: str, source: Source, default: Any = Parameter.empty) -> Any:
    """Return an argument's value for the call in progress."""
    from langchain_core.runnables import ensure_config

    if source == "config":
        return ensure_config()
    if source == "call_id":
        return current_host.get().call_id
    runtime = _tool_runtime()
    if source == "runtime":
        return runtime
    for holder in (runtime.context, runtime.config["configurable"]):
        if isinstance(holder, Mapping):
            if name in holder:
                return holder[name]
        elif hasattr(holder, name):
            return getattr(holder, name)
    if default is Parameter.empty:
        raise LookupError(f"The program that asks gave no {name}, in `context` or in `config`.")
    return default


def _tool_runtime() -> Any:
    """Make LangChain's ToolRuntime. Inside a caller's graph, it has that graph's store too."""
    from langchain_core.runnables import ensure_config
    from langgraph.prebuilt import ToolRuntime
    from langgraph.runtime import Runtime, get_runtime

    graph: Any = None
    with suppress(RuntimeError):  # There is no graph.
        graph = get_runtime()
    graph = graph or Runtime()
    host = current_host.get()
    context = graph.context if host.context is None else host.context
    return ToolRuntime(
        state={},
        context=context,
        config=ensure_config(),
        stream_writer=graph.stream_writer,
        tool_call_id=host.call_id,
        store=graph.store,
    )
