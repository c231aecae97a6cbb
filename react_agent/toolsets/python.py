"""A user's own Python: functions and LangChain tools, given as they are or named in a file."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from types import ModuleType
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
    if isinstance(given, str):
        return _from_file(given, renderer)
    return _load(given, renderer)


def _from_file(reference: str, renderer: Renderer) -> list[ReadyTool]:
    code = load_code(reference)
    named = code.named or _public_tools(code.module)
    if not named:
        raise UsageError(f"{reference} defines no public function. Name one: {reference}:NAME.")
    effects = _stated_effects(vars(code.module).values())
    found = []
    for key, value in named.items():
        for tool in _load(value, renderer):
            effect = tool.effect or effects.get(id(value))
            tool = replace(tool, effect=effect, identity=code.sha256, revision=code.revision)
            if not isinstance(value, list | tuple):
                tool = _keyed_by_variable(tool, key, value)
            found.append(tool)
    return found


def _public_tools(module: ModuleType) -> dict[str, Any]:
    """Return the module's public functions and tools, by name."""
    public = {}
    for name, value in vars(module).items():
        is_exported = not hasattr(module, "__all__") or name in module.__all__
        is_public = is_exported and not name.startswith("_")
        if is_public and _is_defined_in(value, module.__name__):
            public[name] = value
    return public


def _keyed_by_variable(tool: ReadyTool, variable: str, value: Any) -> ReadyTool:
    """Key a tool by its variable in the file. A LangChain tool keeps its name for the model."""
    function = getattr(value, "function", value)
    has_own_name = _is_langchain(function) and tool.key != variable
    name = tool.key if has_own_name else ""
    return replace(tool, key=variable, name=name)


def _stated_effects(values: Iterable[object]) -> dict[int, Effect]:
    """Return what a file's `Tool`s say of their functions, by the function's id.

    A function is also loaded by itself, and must not lose its effect then.
    """
    effects: dict[int, Effect] = {}
    for value in values:
        for item in _items_of(value):
            if not isinstance(item, Tool):
                continue
            function_id = id(item.function)
            if effects.get(function_id) != "writes":
                effects[function_id] = item.effect
    return effects


def _items_of(value: object) -> Iterable[object]:
    """Return what a dict, a list or a tuple holds, and anything else by itself."""
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list | tuple):
        return value
    return [value]


def _is_defined_in(value: Any, module: str) -> bool:
    """Tell whether a value is a tool object, or a function that the module did not import."""
    if isinstance(value, Tool):
        return True
    if _is_langchain(value) and not isinstance(value, type):
        return True
    is_function = callable(value) and inspect.isfunction(inspect.unwrap(value))
    return is_function and value.__module__ == module


def _is_langchain(value: object) -> bool:
    return hasattr(value, "tool_call_schema")


def _load(given: Any, renderer: Renderer) -> list[ReadyTool]:
    if isinstance(given, list | tuple):
        tools = []
        for item in given:
            tools += _load(item, renderer)
        return tools
    if isinstance(given, Tool):
        stated = {name: value for name, value in vars(given).items() if value}
        stated.pop("function", None)
        return [replace(tool, **stated) for tool in _load(given.function, renderer)]
    return [_load_one(given, renderer)]


def _load_one(given: Any, renderer: Renderer) -> ReadyTool:
    """Load a function or a LangChain tool, with the hashes of its code."""
    if _is_langchain(given):
        tool = langchain_tool(given, renderer)
        code = getattr(given, "func", None) or getattr(given, "coroutine", None) or type(given)
    elif callable(given):
        tool = function_tool(given, renderer)
        code = given
    else:
        kind = type(given).__name__
        raise UsageError(f"A tool must be a function or a LangChain tool, not {kind}.")
    identity = source_hash(without_partial(code))
    revision = function_revision(without_partial(code))
    if isinstance(code, partial):  # Results for one bound value must not stand in for another's.
        bound = [*code.args, *code.keywords.values()]
        plain_values = [value for value in bound if _is_plain(value)]
        revision = digest([revision, plain_values])
    tool = replace(tool, identity=identity, revision=revision, needs_description=True)
    if _returns_books(code):
        return _giving_books(tool)
    return tool


def _is_plain(value: object) -> bool:
    return isinstance(value, str | int | float)


def _returns_books(function: Any) -> bool:
    signature = signature_of(function)
    return signature is not None and mentions_book(signature.return_annotation)


def _giving_books(tool: ReadyTool) -> ReadyTool:
    """Wrap a tool so that the `Book`s that it returns become records."""

    def run(arguments: Arguments) -> Result:
        result = tool.run(arguments)
        if result.outcome != "ok":
            return result
        return records_result(result.value) or result

    return replace(tool, run=run, gives_books=True)
