"""A user's own Python: functions and LangChain tools, given as they are or named in a file."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

from react_agent.core.tool import Arguments, Inputs, ReadyTool, Result, Values
from react_agent.support.code import load_code, source_hash
from react_agent.support.errors import UsageError
from react_agent.toolsets import json_schema
from react_agent.toolsets.context import Context, Document, is_file
from react_agent.toolsets.python.function import as_result, function_tool

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

KINDS = ("FILE.py", "FILE.py:NAME")


@dataclass(frozen=True)
class Tool:
    """A function that also takes part in guided decoding.

    `inputs` gives the inputs that are valid now: none for "not now", or None for any.
    `values` gives the facts that its results so far support, each to be copied whole.
    """

    function: Callable[..., object]
    inputs: Inputs | None = None
    values: Values | None = None


OwnTool: TypeAlias = "Callable[..., object] | BaseTool | Tool"


def tools(item: object, context: Context) -> list[ReadyTool] | None:
    if isinstance(item, str):
        return _from_file(item, context) if is_file(item) else None
    return None if isinstance(item, Document) else _each(item, context)


def _from_file(reference: str, context: Context) -> list[ReadyTool]:
    code = load_code(reference)
    named = code.named or {
        name: value
        for name, value in vars(code.module).items()
        if name in getattr(code.module, "__all__", [name])
        and name[0] != "_"
        and _is_defined_in(value, code.module.__name__)
    }
    if not named:
        raise UsageError(
            f"{reference} defines no public function. Name one, as in {reference}:NAME."
        )
    found = []
    for key, value in named.items():
        for tool in _each(value, context):
            if not isinstance(value, list | tuple):
                name = tool.key if _is_langchain(getattr(value, "function", value)) else key
                tool = replace(tool, key=key, name="" if name == key else name)
            found.append(replace(tool, identity=code.sha256))
    return found


def _is_defined_in(value: Any, module: str) -> bool:
    if isinstance(value, Tool) or (_is_langchain(value) and not isinstance(value, type)):
        return True
    return (
        inspect.isfunction(inspect.unwrap(value) if callable(value) else None)
        and value.__module__ == module
    )


def _is_langchain(value: object) -> bool:
    return hasattr(value, "tool_call_schema")


def _each(given: Any, context: Context) -> list[ReadyTool]:
    if isinstance(given, list | tuple):
        return [tool for item in given for tool in _each(item, context)]
    if isinstance(given, Tool):
        wrapped = _each(given.function, context)
        return [replace(tool, inputs=given.inputs, values=given.values) for tool in wrapped]
    if not (_is_langchain(given) or callable(given)):
        raise UsageError(
            f"A tool must be a function or a LangChain tool, not {type(given).__name__}."
        )
    tool = (
        _langchain_tool(given)
        if _is_langchain(given)
        else function_tool(given, context.name_lone_argument)
    )
    return [replace(tool, own=True, stateful=True, needs_description=True)]


def _langchain_tool(tool: Any) -> ReadyTool:
    from langchain_core.utils.function_calling import convert_to_openai_function

    def run(arguments: Arguments) -> Result:
        given = arguments.get("__arg1", arguments)  # its name for the text of a tool with no schema
        try:
            return as_result(tool.invoke(given))
        except NotImplementedError:
            return as_result(tool.ainvoke(given))

    parameters = convert_to_openai_function(tool)["parameters"]
    if len(parameters.get("properties", ())) != 1:  # a lone argument stays as LangChain spells it
        parameters = json_schema.parameters(parameters)
    code = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or type(tool)
    checked_run = json_schema.checking(json_schema.parameters(parameters), run)
    return ReadyTool(
        tool.name, checked_run, parameters, tool.description, identity=source_hash(code)
    )
