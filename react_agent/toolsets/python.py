"""A user's own Python: functions and LangChain tools, given as they are or named in a file."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from react_agent.core.approval import Effect
from react_agent.core.tool import (
    Arguments,
    Inputs,
    ReadyTool,
    Result,
    Values,
)
from react_agent.files.code import function_revision, load_code, source_hash
from react_agent.prompting.listing import Renderer
from react_agent.support.errors import UsageError, unknown
from react_agent.support.text import digest
from react_agent.toolsets.books.own_lookup import mentions_book, records_result
from react_agent.toolsets.functions import function_tool, signature_of, without_partial
from react_agent.toolsets.langchain_tool import langchain_tool


@dataclass(frozen=True)
class Tool:
    """A function or a LangChain tool, with what is known about it.

    `effect` says whether it only reads, or writes. Without it, that is unknown.
    `inputs` returns the inputs that a guided model may send now: none for "not now", or None for
    any. `values` returns the facts that its results so far support, for the check of the answer.
    """

    function: Callable[..., object]
    inputs: Inputs | None = None
    values: Values | None = None
    effect: Effect = None

    def __post_init__(self) -> None:
        if self.effect not in (None, "reads", "writes"):
            raise unknown("effect", self.effect, ("reads", "writes"))


def python_tools(given: Any, renderer: Renderer) -> list[ReadyTool]:
    """Load a function, a LangChain tool, a `Tool`, a list of these, or a file that has them."""
    return _from_file(given, renderer) if isinstance(given, str) else _load(given, renderer)


def _from_file(reference: str, renderer: Renderer) -> list[ReadyTool]:
    code = load_code(reference)
    named = code.named or {
        name: value
        for name, value in vars(code.module).items()
        if name in getattr(code.module, "__all__", [name])
        and name[0] != "_"
        and _is_defined_in(value, code.module.__name__)
    }
    if not named:
        raise UsageError(f"{reference} defines no public function. Name one: {reference}:NAME.")
    effects = _stated_effects(vars(code.module).values())
    found = []
    for key, value in named.items():
        for tool in _load(value, renderer):
            tool = replace(tool, effect=tool.effect or effects.get(id(value)))
            if not isinstance(value, list | tuple):
                name = tool.key if _is_langchain(getattr(value, "function", value)) else key
                tool = replace(tool, key=key, name="" if name == key else name)
            found.append(replace(tool, identity=code.sha256, revision=code.revision))
    return found


def _stated_effects(values: Iterable[object]) -> dict[int, Effect]:
    """Return what a file's `Tool`s say of their functions, by the function's id.

    A function is also loaded by itself, and must not lose its effect then.
    """
    effects: dict[int, Effect] = {}
    for value in values:
        items = list(value.values()) if isinstance(value, dict) else value
        for item in items if isinstance(items, list | tuple) else [items]:
            if isinstance(item, Tool) and effects.get(id(item.function)) != "writes":
                effects[id(item.function)] = item.effect
    return effects


def _is_defined_in(value: Any, module: str) -> bool:
    if isinstance(value, Tool) or (_is_langchain(value) and not isinstance(value, type)):
        return True
    is_function = callable(value) and inspect.isfunction(inspect.unwrap(value))
    return is_function and value.__module__ == module


def _is_langchain(value: object) -> bool:
    return hasattr(value, "tool_call_schema")


def _load(given: Any, renderer: Renderer) -> list[ReadyTool]:
    if isinstance(given, list | tuple):
        return [tool for item in given for tool in _load(item, renderer)]
    if isinstance(given, Tool):
        stated = {k: value for k, value in vars(given).items() if value and k != "function"}
        return [replace(tool, **stated) for tool in _load(given.function, renderer)]
    if _is_langchain(given):
        tool = langchain_tool(given, renderer)
        code = getattr(given, "func", None) or getattr(given, "coroutine", None) or type(given)
    elif callable(given):
        tool, code = function_tool(given, renderer), given
    else:
        kind = type(given).__name__
        raise UsageError(f"A tool must be a function or a LangChain tool, not {kind}.")
    identity = source_hash(without_partial(code))
    revision = function_revision(without_partial(code))
    if isinstance(code, partial):  # Results for one bound value must not stand in for another's.
        bound = [value for value in (*code.args, *code.keywords.values()) if _is_plain(value)]
        revision = digest([revision, bound])
    tool = replace(tool, identity=identity, revision=revision, needs_description=True)
    return [_giving_books(tool) if mentions_book(_return_type(code)) else tool]


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int | float)


def _return_type(function: Any) -> Any:
    signature = signature_of(function)
    return signature and signature.return_annotation


def _giving_books(tool: ReadyTool) -> ReadyTool:
    def run(arguments: Arguments) -> Result:
        result = tool.run(arguments)
        return (result.outcome == "ok" and records_result(result.value)) or result

    return replace(tool, run=run, gives_books=True)
