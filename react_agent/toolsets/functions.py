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
from react_agent.toolsets.results import as_result, validation_causes


def function_tool(function: Callable[..., object], renderer: Renderer) -> ReadyTool:
    """Make a tool that takes plain text, or one with a schema of the function's parameters."""
    key = _name_of(function)
    docstring = _docstring_of(function)
    all_parameters = _parameters(function)
    named = all_parameters or []
    shown = [parameter for parameter in named if not source_of(parameter.annotation)]
    shown_names = [parameter.name for parameter in shown]
    hides_arguments = isinstance(function, partial) or len(shown) < len(named)
    if hides_arguments:
        docstring = _without_hidden(docstring, shown_names)

    is_one_text = _is_one_text(shown)
    if all_parameters is None or (is_one_text and not renderer.name_lone_argument):

        def run_on_text(arguments: Arguments) -> Result:
            text = arguments.get("input", "")
            if all_parameters is None:
                return as_result(function(text))
            return _call(function, all_parameters, {shown_names[0]: text})

        return ReadyTool(key, run_on_text, object_schema(input="string"), docstring)
    from pydantic import ValidationError

    summary, descriptions = _split_docstring(docstring)
    model, schema = _model_and_schema(key, shown, descriptions)
    if not hides_arguments:
        schema.pop("additionalProperties", None)

    def run(arguments: Arguments) -> Result:
        try:
            checked = model.model_validate(arguments)
        except ValidationError as error:  # A type may have rules that its schema cannot state.
            return Result.wrong_arguments(*validation_causes(error))
        sent = dict(zip(shown_names, vars(checked).values(), strict=True))
        return _call(function, all_parameters, sent)

    # Where the prompt does not list a lone text argument, the docstring keeps its words on it.
    is_listed = renderer.show_every_description or not is_one_text
    description = summary if is_listed else docstring
    return ReadyTool(key, validated(schema, run), schema, description)


def _name_of(function: Callable[..., object]) -> str:
    """Return the name of a function, of the one inside a `partial`, or of a callable's class."""
    inner = without_partial(function)
    inner_name: str = getattr(inner, "__name__", type(inner).__name__)
    return getattr(function, "__name__", None) or inner_name


def _docstring_of(function: Callable[..., object]) -> str:
    """Return the docstring. A `partial` that was given none has that of its function."""
    has_own_docstring = "__doc__" in getattr(function, "__dict__", ())
    documented = function if has_own_docstring else without_partial(function)
    return inspect.getdoc(documented) or ""


def _call(function: Callable[..., object], parameters: list[Parameter], sent: Arguments) -> Result:
    """Call the function with what the model sent, and the host's values for the rest."""
    positional = []
    keywords = {}
    for parameter in parameters:
        if source := source_of(parameter.annotation):
            value = host_value(parameter.name, source, parameter.default)
        else:
            value = sent[parameter.name]
        if parameter.kind == Parameter.KEYWORD_ONLY:
            keywords[parameter.name] = value
        else:
            positional.append(value)
    return as_result(function(*positional, **keywords))


def without_partial(function: Any) -> Any:
    """Return the function inside any layers of `partial`."""
    while isinstance(function, partial):
        function = function.func
    return function


def signature_of(function: Callable[..., object]) -> inspect.Signature | None:
    """Return the signature, with its types evaluated if they can be, or None if it has none."""
    try:
        try:
            return inspect.signature(function, eval_str=True)
        except (NameError, AttributeError):  # It has a type that is imported only for checking.
            return inspect.signature(function)
    except ValueError:
        return None


def _parameters(function: Callable[..., object]) -> list[Parameter] | None:
    """Return the named parameters, or None if the signature hides them, as `*args` does."""
    signature = signature_of(function)
    if not signature:
        return None
    bound = _bound_keywords(function)
    named = []
    has_star_args = False
    for parameter in signature.parameters.values():
        if parameter.name in bound:
            continue
        if parameter.kind == Parameter.VAR_POSITIONAL:
            has_star_args = True
        elif parameter.kind != Parameter.VAR_KEYWORD:
            named.append(parameter)
    if has_star_args and not named:
        return None
    return named


def _bound_keywords(function: Any) -> set[str]:
    """Return the arguments that `partial` has set. A signature shows them as mere defaults."""
    function = inspect.unwrap(function, stop=lambda each: isinstance(each, partial))
    if not isinstance(function, partial):
        return set()
    return {*function.keywords, *_bound_keywords(function.func)}


def _is_one_text(parameters: list[Parameter]) -> bool:
    """Tell whether there is just one parameter, which takes a string by position."""
    if len(parameters) != 1 or parameters[0].kind == Parameter.KEYWORD_ONLY:
        return False
    kind, _ = _type_and_description(parameters[0], lone=True)
    return kind in (str, str | None)


def _type_and_description(parameter: Parameter, *, lone: bool) -> tuple[Any, str | None]:
    """Return a parameter's type, and the description that `Annotated` gives it."""
    annotation = parameter.annotation
    if get_origin(annotation) is Annotated:
        inner, *notes = get_args(annotation)
        texts = [note for note in notes if isinstance(note, str)]
        description = texts[0] if texts else None
        if texts == notes:
            return inner, description
        return annotation, description  # Its other notes may be rules for pydantic.
    is_missing = annotation is Parameter.empty
    if not is_missing and not isinstance(annotation, str):
        return annotation, None
    default_type = type(parameter.default)
    if is_missing and default_type in (int, float, bool):
        return default_type, None
    if lone or isinstance(parameter.default, str) or annotation == "str":
        return str, None
    return Any, None


def _model_and_schema(
    key: str, parameters: list[Parameter], descriptions: dict[str, str]
) -> tuple[Any, dict[str, Any]]:
    """Return the pydantic model that checks a tool's arguments, and its JSON Schema."""
    from pydantic import PydanticUserError

    try:
        model = _model(parameters, descriptions)
        return model, references.parameters(model.model_json_schema())
    except (PydanticUserError, UsageError) as error:
        first_line = str(error).partition("\n")[0]
        cause = one_line(first_line)
        raise UsageError(f"The tool {key} has an argument that JSON cannot give: {cause}") from None


def _model(parameters: list[Parameter], descriptions: dict[str, str]) -> Any:
    from pydantic import ConfigDict, Field, create_model

    is_lone = len(parameters) == 1
    fields: dict[str, Any] = {}
    for index, parameter in enumerate(parameters):
        kind, description = _type_and_description(parameter, lone=is_lone)
        description = description or descriptions.get(parameter.name)
        # Under an alias, since a model's own attributes take names such as `schema` and `json`.
        options: dict[str, Any] = {"alias": parameter.name}
        if description:
            options["description"] = description
        annotated: Any = Annotated[kind, Field(**options)]
        default = ... if parameter.default is Parameter.empty else parameter.default
        fields[f"argument{index}"] = (annotated, default)
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    return create_model("Arguments", __config__=config, **fields)


def _split_docstring(docstring: str) -> tuple[str, dict[str, str]]:
    """Split a docstring into its text and the description of each argument."""
    import docstring_parser

    parsed = docstring_parser.parse(docstring)
    if not parsed.params:
        return docstring, {}
    descriptions = {}
    for entry in parsed.params:
        descriptions[entry.arg_name] = one_line(entry.description or "")
    parsed.meta = [entry for entry in parsed.meta if entry not in parsed.params]
    return docstring_parser.compose(parsed).strip(), descriptions


def _without_hidden(docstring: str, shown: list[str]) -> str:
    """Drop what a docstring says of the arguments that the model is not shown."""
    import docstring_parser

    parsed = docstring_parser.parse(docstring)
    hidden = [entry for entry in parsed.params if entry.arg_name not in shown]
    if not hidden:
        return docstring
    parsed.meta = [entry for entry in parsed.meta if entry not in hidden]
    return docstring_parser.compose(parsed).strip()
