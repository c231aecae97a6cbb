"""A user's own tool: a function, a LangChain tool, or a `Tool`."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from react_agent.support.errors import UsageError, unknown
from react_agent.support.files import read_bytes
from react_agent.support.text import digest, one_line, to_json
from react_agent.tools.tool import Inputs, ReadyTool, Result, Values, loose_object

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool


@dataclass(frozen=True)
class Tool:
    """A function that also takes part in guided decoding.

    `inputs` gives the inputs that are valid now: none for "not now", or None for free text.
    `values` gives the facts that its results so far support, by the name of each.
    """

    function: Callable[[str], object]
    inputs: Inputs | None = None
    values: Values | None = None


OwnTool: TypeAlias = "Callable[[str], object] | BaseTool | Tool"


def load_own(reference: str) -> ReadyTool:
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py") or not name:
        raise UsageError(f"Name the function too, as in {reference.rstrip(':')}:NAME.")
    path = Path(file).expanduser()
    source = read_bytes(path)
    spec = spec_from_file_location(f"_own_tool_{digest(str(path.resolve()))[:12]}", path)
    assert spec
    module = sys.modules[spec.name] = module_from_spec(spec)
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)  # so that it can import its neighbours, as a script can
    try:
        # From the source, since cached bytecode can miss an edit made within the same second.
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise UsageError(
            f"{path} failed to load: {type(error).__name__}: {one_line(str(error))}"
        ) from None
    if not hasattr(module, name):
        raise unknown(f"name in {path}:", name, (key for key in vars(module) if key[0] != "_"))
    return replace(wrap_own(getattr(module, name)), key=name, identity=digest(source.hex()))


def wrap_own(tool: OwnTool) -> ReadyTool:
    if isinstance(tool, Tool):
        return replace(wrap_own(tool.function), inputs=tool.inputs, values=tool.values)
    if hasattr(tool, "tool_call_schema"):
        return _wrap_langchain(tool)
    if not callable(tool):
        raise UsageError(
            f"A tool must be a function or a LangChain tool, not {type(tool).__name__}."
        )
    return ReadyTool(
        getattr(tool, "__name__", type(tool).__name__),
        lambda text: _result(tool(text)),
        description=inspect.getdoc(tool) or "",
        identity=_source_hash(tool),
        own=True,
    )


def _wrap_langchain(tool: Any) -> ReadyTool:
    from langchain_core.utils.function_calling import convert_to_openai_function

    names = {name.lower(): name for name in tool.args}

    def run(text: str) -> Result:
        fields = loose_object(text) or {}
        if len(names) != 1 or fields.keys() == names.keys():
            return _result(
                tool.invoke({names.get(key, key): value for key, value in fields.items()})
            )
        return _result(tool.invoke(text))

    return ReadyTool(
        tool.name,
        run,
        description=tool.description,
        parameters=convert_to_openai_function(tool)["parameters"],
        identity=_source_hash(getattr(tool, "func", None) or type(tool)),
        own=True,
    )


def _result(value: object) -> Result:
    if inspect.iscoroutine(value):
        import asyncio

        value = asyncio.run(value)
    return Result(to_json(value) if isinstance(value, dict | list) else str(value))


def _source_hash(function: Any) -> str:
    try:
        return digest(inspect.getsource(function))
    except (OSError, TypeError):  # typed at a prompt, or built in
        return ""
