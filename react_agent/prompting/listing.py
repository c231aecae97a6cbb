"""A tool with all that a model is told about it, and the renderer that writes that down."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any, NamedTuple

from react_agent.core.tool import ReadyTool
from react_agent.schemas.walking import (
    Schema,
    field_paths,
    fields_of,
    for_tool_calling,
    map_schemas,
    nested_schemas,
    with_null_types,
)
from react_agent.support.text import one_line, to_json

_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems")


class Argument(NamedTuple):
    """One line of the list, with the fields that the `arguments` message can use."""

    name: str
    type: str
    required: bool
    allowed: str
    default: str
    description: str
    indent: str = ""  # A nested field is indented under its argument.


def top_arguments(schema: Schema) -> list[Argument]:
    """List the top-level arguments, with the fields of an object named in its type."""
    required = schema.get("required", ())
    arguments = []
    for name, field in schema.get("properties", {}).items():
        description = str(field.get("description", ""))
        argument = Argument(
            name=name,
            type=_type(field, with_fields=True),
            required=name in required,
            allowed=_allowed_values(field),
            default=_default(field),
            description=one_line(description),
        )
        arguments.append(argument)
    return arguments


def all_arguments(schema: Schema) -> list[Argument]:
    """List every argument and nested field, each with its whole description."""
    arguments = _walk(with_null_types(schema), indent="")
    return list(dict.fromkeys(arguments))


def without_optional_nulls(schema: Schema) -> dict[str, Any]:
    """Shorten a schema for the sets that do not show that an optional argument may be null."""

    def shorten(part: dict[str, Any]) -> dict[str, Any]:
        part.pop("nullable", None)
        for name, field in part.get("properties", {}).items():
            forms = [form for form in field.get("anyOf", ()) if form != {"type": "null"}]
            if len(forms) == 1 and name not in part.get("required", ()):
                others = {key: value for key, value in field.items() if key != "anyOf"}
                part["properties"][name] = forms[0] | others
        return part

    return dict(map_schemas(schema, shorten))


def _walk(schema: Any, indent: str) -> Iterator[Argument]:
    for name, field, required in fields_of(schema):
        parts = list(nested_schemas(field))  # An array's items may have a description too.
        texts = dict.fromkeys(str(part.get("description", "")).strip() for part in parts)
        bounds = [f"{key} {part[key]}" for part in parts for key in _BOUNDS if key in part]
        kind = ", ".join([_type(field, with_fields=False), *bounds])
        description = " ".join(filter(None, texts))
        yield Argument(
            name=name,
            type=kind,
            required=required,
            allowed=_allowed_values(field),
            default=_default(field),
            description=description,
            indent=indent,
        )
        yield from _walk(field, f"{indent}  ")


def _allowed_values(field: Schema) -> str:
    return ", ".join(to_json(value) for value in field.get("enum", ()))


def _default(field: Schema) -> str:
    default = field.get("default")
    return "" if default is None else to_json(default)


def _type(schema: Any, *, with_fields: bool) -> str:
    def inner(part: Any) -> str:
        if isinstance(part, dict) and "enum" in part:
            return " or ".join(map(to_json, part["enum"]))
        return _type(part, with_fields=with_fields)

    if not isinstance(schema, dict):
        return "any"
    if "const" in schema and not with_fields:
        return to_json(schema["const"])
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(map(inner, choices))
    kind = schema.get("type", "any")
    if kind == "array" and schema.get("items"):
        return f"array of {inner(schema['items'])}"
    if fields := schema.get("properties"):
        named = ", ".join(f"{name}: {inner(field)}" for name, field in fields.items())
        return f"object {{{named}}}" if with_fields else "object"
    text = " or ".join(map(str, kind)) if isinstance(kind, list) else str(kind)
    if kind == "string" and "format" in schema:
        text += f" as {schema['format']}"
    return text


class Listing(NamedTuple):
    """A tool under the name and the descriptions that the model sees."""

    tool: ReadyTool
    name: str
    description: str
    parameters: Schema
    lists_arguments: bool  # This says whether the text prompt lists them.

    @property
    def descriptions(self) -> dict[str, str]:
        """Its descriptions, keyed TOOL, TOOL/ARGUMENT and TOOL/ARGUMENT/FIELD."""
        found = {self.tool.key: self.description}
        for path, field in field_paths(self.parameters):
            key = f"{self.tool.key}/{path}"
            found[key] = found.get(key) or str(field.get("description", ""))
        return found

    def to_schema(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


def with_field_descriptions(schema: Schema, descriptions: Mapping[str, str]) -> Schema:
    """Copy a schema, with new descriptions for the fields at these paths."""
    if not descriptions:
        return schema
    copy = deepcopy(schema)
    for path, field in field_paths(copy):
        if path in descriptions:
            field["description"] = descriptions[path]
    return copy


class Renderer(NamedTuple):
    """Says what a prompt shows of tools and earlier turns. A released set keeps its own."""

    name_lone_argument: bool = False  # Otherwise a function's one text argument is `input`.
    show_every_description: bool = False  # That is each field's, and a server's instructions.
    show_earlier_results: bool = False
    show_earlier_writes: bool = False  # That is in turns with no answer too, and refused calls.
    tell_language_requests: bool = False  # Otherwise any "in Japanese" sets the `language`.
    # A LangChain tool's bare text has no name, and the fields of an optional body are optional.
    demand_only_what_is_needed: bool = False

    def parameters(self, tool: ReadyTool) -> Schema:
        if self.show_every_description or tool.schema_is_final:
            return tool.parameters
        return without_optional_nulls(tool.parameters)

    def arguments(self, parameters: Schema) -> list[Argument]:
        """Return the lines that the text prompt lists under a tool."""
        if self.show_every_description:
            return all_arguments(parameters)
        return top_arguments(parameters)

    def function_parameters(self, parameters: Schema) -> Schema:
        """Return the schema that the graph engine sends."""
        if self.show_every_description:
            return for_tool_calling(with_null_types(parameters))
        return parameters


_FIFTH = Renderer(
    name_lone_argument=True,
    show_every_description=True,
    show_earlier_results=True,
    show_earlier_writes=True,
    tell_language_requests=True,
)
VERSIONS = {
    1: Renderer(),
    2: Renderer(name_lone_argument=True),
    3: Renderer(name_lone_argument=True, show_every_description=True),
    4: Renderer(name_lone_argument=True, show_every_description=True, show_earlier_results=True),
    5: _FIFTH,
    6: _FIFTH._replace(demand_only_what_is_needed=True),
}
