"""A user's own Python: functions and LangChain tools, given as they are or named in a file."""

import inspect
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass, replace
from inspect import Parameter
from itertools import islice
from typing import Annotated, Any, get_args, get_origin

from react_agent.core.tool import (
    Arguments,
    Effect,
    Inputs,
    Observation,
    ReadyTool,
    Result,
    Values,
    validated,
)
from react_agent.files.code import function_revision, load_code, source_hash
from react_agent.prompting.listing import Renderer
from react_agent.schemas import references
from react_agent.schemas.walking import object_schema
from react_agent.support.errors import UsageError, unknown
from react_agent.support.text import one_line, to_json
from react_agent.toolsets.books.own_lookup import mentions_book, records_result

_MAX_ITEMS = 100_000  # A generator may never end.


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
        tool = _langchain_tool(given)
        code = getattr(given, "func", None) or getattr(given, "coroutine", None) or type(given)
    elif callable(given):
        tool, code = function_tool(given, renderer), given
    else:
        kind = type(given).__name__
        raise UsageError(f"A tool must be a function or a LangChain tool, not {kind}.")
    identity, revision = source_hash(code), function_revision(code)
    tool = replace(tool, identity=identity, revision=revision, needs_description=True)
    return [_giving_books(tool) if mentions_book(_return_type(code)) else tool]


def _return_type(function: Any) -> Any:
    signature = _signature(function)
    return signature and signature.return_annotation


def _giving_books(tool: ReadyTool) -> ReadyTool:
    def run(arguments: Arguments) -> Result:
        result = tool.run(arguments)
        return (result.outcome == "ok" and records_result(result.value)) or result

    return replace(tool, run=run, gives_books=True)


def _langchain_tool(tool: Any) -> ReadyTool:
    from langchain_core.utils.function_calling import convert_to_openai_function

    def run(arguments: Arguments) -> Result:
        given = arguments.get("__arg1", arguments)  # This names the text of a tool with no schema.
        invoke = tool.ainvoke if _runs_async(tool) else tool.invoke
        return as_result(invoke(given, _config_without_own_events()))

    declared = convert_to_openai_function(tool)["parameters"]
    parameters = references.parameters(declared)
    has_one_argument = len(parameters["properties"]) == 1  # It is shown as LangChain spells it.
    return ReadyTool(
        tool.name,
        validated(parameters, run),
        declared if has_one_argument else parameters,
        tool.description,
        return_direct=tool.return_direct,
        labels={"tags": tool.tags, "metadata": tool.metadata},
        schema_is_final=has_one_argument,
    )


def _runs_async(tool: Any) -> bool:
    """Choose without trying, since a call that fails half way may have had its effect."""
    from langchain_core.tools import BaseTool

    from react_agent.support.event_loops import callers_loop

    if hasattr(tool, "coroutine"):
        has_async, has_sync = tool.coroutine, tool.func
    else:
        has_async = type(tool)._arun is not BaseTool._arun
        has_sync = "NotImplementedError" not in tool._run.__code__.co_names
    return bool(has_async and (callers_loop.get() or not has_sync))


def _config_without_own_events() -> Any:
    """Return the current config for a tool that the executor has already reported to callbacks."""
    from langchain_core.runnables import ensure_config

    config: Any = ensure_config()
    if hasattr(config.get("callbacks"), "handlers"):
        config["callbacks"] = config["callbacks"].copy()
        config["callbacks"].handlers = []  # What the tool itself calls is still reported.
    return config


def function_tool(function: Callable[..., object], renderer: Renderer) -> ReadyTool:
    key = getattr(function, "__name__", type(function).__name__)
    docstring, parameters = inspect.getdoc(function) or "", _parameters(function)
    if parameters is None or (_is_one_text(parameters) and not renderer.name_lone_argument):

        def run_on_text(arguments: Arguments) -> Result:
            return as_result(function(arguments.get("input", "")))

        return ReadyTool(key, run_on_text, object_schema(input="string"), docstring)
    from pydantic import PydanticUserError, ValidationError

    summary, about = _split(docstring)
    try:
        model = _model(parameters, about)
        shape = references.parameters(model.model_json_schema())
    except (PydanticUserError, UsageError) as error:
        cause = one_line(str(error).partition("\n")[0])
        raise UsageError(f"The tool {key} has an argument that JSON cannot give: {cause}") from None
    shape.pop("additionalProperties", None)

    def run(arguments: Arguments) -> Result:
        try:
            checked = vars(model.model_validate(arguments)).values()
        except ValidationError as error:  # A type may have rules that its schema cannot state.
            causes = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors())
            return Result.wrong_arguments(*causes)
        values = list(zip(parameters, checked, strict=True))
        by_place = [value for part, value in values if part.kind != Parameter.KEYWORD_ONLY]
        by_name = {part.name: value for part, value in values if part.kind == part.KEYWORD_ONLY}
        return as_result(function(*by_place, **by_name))

    # Where the prompt does not list a lone text argument, the docstring keeps its words on it.
    is_listed = renderer.show_every_description or not _is_one_text(parameters)
    return ReadyTool(key, validated(shape, run), shape, summary if is_listed else docstring)


def as_result(value: object) -> Result:
    if isinstance(value, Observation):  # It is from one of `langchain_tools`.
        return value.result
    if inspect.iscoroutine(value):
        from react_agent.support.event_loops import wait_for

        value = wait_for(value)
    if inspect.isasyncgen(value):
        from react_agent.support.event_loops import wait_for

        value = wait_for(_gathered(value))
    if inspect.isgenerator(value):  # Its body has not run yet.
        value = list(islice(value, _MAX_ITEMS))
    if isinstance(value, dict | list) or hasattr(value, "model_dump"):
        from pydantic_core import to_jsonable_python

        return Result(to_json(to_jsonable_python(value, fallback=str)), value=value)
    return Result(str(value), value=value)


async def _gathered(items: AsyncIterator[object]) -> list[object]:
    gathered = []
    async for item in items:
        gathered.append(item)
        if len(gathered) == _MAX_ITEMS:
            break
    return gathered


def _signature(function: Callable[..., object]) -> inspect.Signature | None:
    try:
        try:
            return inspect.signature(function, eval_str=True)
        except (NameError, AttributeError):  # It has a type that is imported only for checking.
            return inspect.signature(function)
    except ValueError:
        return None


def _parameters(function: Callable[..., object]) -> list[Parameter] | None:
    """Return the named parameters, or None if the signature hides them, as `*args` does."""
    if not (signature := _signature(function)):
        return None
    every = signature.parameters.values()
    named = [part for part in every if part.kind not in (part.VAR_POSITIONAL, part.VAR_KEYWORD)]
    return named if named or not any(part.kind == part.VAR_POSITIONAL for part in every) else None


def _is_one_text(parameters: list[Parameter]) -> bool:
    is_lone = len(parameters) == 1 and parameters[0].kind != Parameter.KEYWORD_ONLY
    return is_lone and _type(parameters[0], lone=True)[0] in (str, str | None)


def _type(part: Parameter, *, lone: bool) -> tuple[Any, str | None]:
    """Return a parameter's type, and the description that `Annotated` gives it."""
    kind = part.annotation
    if get_origin(kind) is Annotated:
        inner, *notes = get_args(kind)
        texts = [note for note in notes if isinstance(note, str)]
        return (inner if texts == notes else kind), next(iter(texts), None)
    if kind is not Parameter.empty and not isinstance(kind, str):
        return kind, None
    if type(part.default) in (int, float, bool) and kind is Parameter.empty:
        return type(part.default), None
    return (str if lone or isinstance(part.default, str) or kind == "str" else Any), None


def _model(parameters: list[Parameter], about: dict[str, str]) -> Any:
    from pydantic import ConfigDict, Field, create_model

    fields: dict[str, Any] = {}
    for at, part in enumerate(parameters):
        kind, description = _type(part, lone=len(parameters) == 1)
        text = description or about.get(part.name)
        described: dict[str, Any] = {"description": text} if text else {}
        # Under an alias, since a model's own attributes take names such as `schema` and `json`.
        annotated: Any = Annotated[kind, Field(alias=part.name, **described)]
        default = ... if part.default is Parameter.empty else part.default
        fields[f"argument{at}"] = annotated, default
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    return create_model("Arguments", __config__=config, **fields)


def _split(docstring: str) -> tuple[str, dict[str, str]]:
    """Split a docstring into its text and its list of arguments."""
    import docstring_parser

    parsed = docstring_parser.parse(docstring)
    about = {part.arg_name: one_line(part.description or "") for part in parsed.params}
    if not about:
        return docstring, {}
    parsed.meta = [part for part in parsed.meta if part not in parsed.params]
    return docstring_parser.compose(parsed).strip(), about
