"""A plain function as a tool: its schema from its signature and its docstring."""

import inspect
from collections.abc import Callable
from functools import partial
from inspect import Parameter
from typing import Annotated, Any, get_args, get_origin

from react_agent.core.tool import (
    Arguments,
    ReadyTool,
    Result,
    validated,
)
from react_agent.prompting.listing import Renderer
from react_agent.schemas import references
from react_agent.schemas.walking import object_schema
from react_agent.support.errors import UsageError
from react_agent.support.text import one_line
from react_agent.toolsets.host_arguments import host_value, source_of
from react_agent.toolsets.results import as_result


def function_tool(function: Callable[..., object], renderer: Renderer) -> ReadyTool:
    inner = without_partial(function)
    key = getattr(function, "__name__", None) or getattr(inner, "__name__", type(inner).__name__)
    has_own_docstring = "__doc__" in getattr(function, "__dict__", ())
    docstring = inspect.getdoc(function if has_own_docstring else inner) or ""
    every = _parameters(function)
    parameters = [part for part in every or () if not source_of(part.annotation)]
    hides_arguments = inner is not function or len(parameters) < len(every or ())
    if hides_arguments:
        docstring = _without_hidden(docstring, [part.name for part in parameters])
    if every is None or (_is_one_text(parameters) and not renderer.name_lone_argument):

        def run_on_text(arguments: Arguments) -> Result:
            text = arguments.get("input", "")
            if every is None:
                return as_result(function(text))
            return _call(function, every, {parameters[0].name: text})

        return ReadyTool(key, run_on_text, object_schema(input="string"), docstring)
    from pydantic import PydanticUserError, ValidationError

    summary, about = _split(docstring)
    try:
        model = _model(parameters, about)
        shape = references.parameters(model.model_json_schema())
    except (PydanticUserError, UsageError) as error:
        cause = one_line(str(error).partition("\n")[0])
        raise UsageError(f"The tool {key} has an argument that JSON cannot give: {cause}") from None
    if not hides_arguments:
        shape.pop("additionalProperties", None)

    def run(arguments: Arguments) -> Result:
        try:
            checked = vars(model.model_validate(arguments)).values()
        except ValidationError as error:  # A type may have rules that its schema cannot state.
            causes = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors())
            return Result.wrong_arguments(*causes)
        names = [part.name for part in parameters]
        return _call(function, every, dict(zip(names, checked, strict=True)))

    # Where the prompt does not list a lone text argument, the docstring keeps its words on it.
    is_listed = renderer.show_every_description or not _is_one_text(parameters)
    return ReadyTool(key, validated(shape, run), shape, summary if is_listed else docstring)


def _call(function: Callable[..., object], parameters: list[Parameter], sent: Arguments) -> Result:
    """Call the function with what the model sent, and the host's values for the rest."""
    by_place = []
    by_name = {}
    for part in parameters:
        source = source_of(part.annotation)
        value = host_value(part.name, source, part.default) if source else sent[part.name]
        if part.kind == Parameter.KEYWORD_ONLY:
            by_name[part.name] = value
        else:
            by_place.append(value)
    return as_result(function(*by_place, **by_name))


def without_partial(function: Any) -> Any:
    return without_partial(function.func) if isinstance(function, partial) else function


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
    bound = _bound_keywords(function)
    every = [part for part in signature.parameters.values() if part.name not in bound]
    named = [part for part in every if part.kind not in (part.VAR_POSITIONAL, part.VAR_KEYWORD)]
    return named if named or not any(part.kind == part.VAR_POSITIONAL for part in every) else None


def _bound_keywords(function: Any) -> set[str]:
    """Return the arguments that `partial` has set. A signature shows them as mere defaults."""
    function = inspect.unwrap(function, stop=lambda each: isinstance(each, partial))
    if not isinstance(function, partial):
        return set()
    return {*function.keywords, *_bound_keywords(function.func)}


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


def _without_hidden(docstring: str, shown: list[str]) -> str:
    """Drop what a docstring says of the arguments that the model is not shown."""
    import docstring_parser

    parsed = docstring_parser.parse(docstring)
    hidden = [part for part in parsed.params if part.arg_name not in shown]
    parsed.meta = [part for part in parsed.meta if part not in hidden]
    return docstring_parser.compose(parsed).strip() if hidden else docstring
