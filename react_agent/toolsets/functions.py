"""A plain function as a tool: its schema from its signature, and its result from its value."""

import inspect
from collections.abc import AsyncIterator, Callable
from inspect import Parameter
from itertools import islice
from typing import Annotated, Any, get_args, get_origin

from react_agent.core.tool import (
    Arguments,
    Observation,
    ReadyTool,
    Result,
    validated,
)
from react_agent.prompting.listing import Renderer
from react_agent.schemas import references
from react_agent.schemas.walking import object_schema
from react_agent.support.errors import UsageError
from react_agent.support.text import one_line, to_json

_MAX_ITEMS = 100_000  # A generator may never end.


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


def signature_of(function: Callable[..., object]) -> inspect.Signature | None:
    try:
        try:
            return inspect.signature(function, eval_str=True)
        except (NameError, AttributeError):  # It has a type that is imported only for checking.
            return inspect.signature(function)
    except ValueError:
        return None


def _parameters(function: Callable[..., object]) -> list[Parameter] | None:
    """Return the named parameters, or None if the signature hides them, as `*args` does."""
    if not (signature := signature_of(function)):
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
