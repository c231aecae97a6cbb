"""Reading the JSON schema of a tool's arguments. References are already written out."""

from collections.abc import Iterator, Mapping
from typing import Any

Schema = Mapping[str, Any]

ALTERNATIVES = ("anyOf", "oneOf", "allOf")
_CONTAINERS = (*ALTERNATIVES, "items", "prefixItems", "additionalProperties")
_REFUSED_AT_THE_TOP = (*ALTERNATIVES, "not", "enum")  # By OpenAI.


def object_schema(**properties: str) -> dict[str, Any]:
    """Build a schema from types. A lone argument is required, and of several any is optional."""
    fields = {name: {"type": kind} for name, kind in properties.items()}
    required = list(properties) if len(properties) == 1 else []
    return {"type": "object", "properties": fields, "required": required}


def alternatives(schema: Any) -> list[Schema]:
    """Return the forms that a value may take: the branches of a union, or else the schema."""
    if not isinstance(schema, Mapping):
        return [{}]
    branches = schema.get("anyOf") or schema.get("oneOf")
    if "type" in schema or not branches:
        return [schema]
    forms = []
    for branch in branches:
        forms += alternatives(branch)
    return forms


def types_of(schema: Any) -> set[str]:
    """Return the JSON types that the schema names, with `any` where it names none."""
    types: set[str] = set()
    if isinstance(schema, Mapping) and schema.get("nullable"):
        types.add("null")
    for form in alternatives(schema):
        named = form.get("type", "any")
        if isinstance(named, list):
            types |= {str(name) for name in named}
        else:
            types.add(str(named))
    return types


def nested_schemas(schema: Any) -> Iterator[Any]:
    """Yield the schema, its alternatives and its items, but not its properties."""
    if not isinstance(schema, Mapping):
        return
    yield schema
    for key in _CONTAINERS:
        inner = schema.get(key)
        parts = inner if isinstance(inner, list) else [inner]
        for part in parts:
            yield from nested_schemas(part)


def fields_of(schema: Any) -> Iterator[tuple[str, Any, bool]]:
    """Yield each field's name, its schema and whether it is required, looking through arrays."""
    for part in nested_schemas(schema):
        for name, field in part.get("properties", {}).items():
            is_required = name in part.get("required", ())
            yield name, field, is_required


def fields_by_name(schema: Any) -> dict[str, Any]:
    """Return the schema of each field, looking through arrays."""
    return {name: field for name, field, _ in fields_of(schema)}


def field_paths(schema: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the schema of every argument and nested field, with its path as ARGUMENT/FIELD."""
    for name, field, _ in fields_of(schema):
        if isinstance(field, Mapping):
            yield prefix + name, field
            yield from field_paths(field, f"{prefix}{name}/")


def map_schemas(schema: Any, change: Any) -> Any:
    """Copy a schema, applying `change` to it and to each schema inside it, innermost first."""
    if isinstance(schema, list):
        return [map_schemas(part, change) for part in schema]
    if not isinstance(schema, Mapping):
        return schema
    copy = dict(schema)
    for key in copy.keys() & _CONTAINERS:
        copy[key] = map_schemas(copy[key], change)
    fields = copy.get("properties")
    if isinstance(fields, Mapping):
        copy["properties"] = {name: map_schemas(field, change) for name, field in fields.items()}
    return change(copy)


def with_null_types(schema: Schema) -> dict[str, Any]:
    """Rewrite OpenAPI 3.0's `nullable` as the null type of JSON Schema."""

    def with_null_type(part: dict[str, Any]) -> dict[str, Any]:
        if not part.pop("nullable", False):
            return part
        if "enum" in part and None not in part["enum"]:
            part["enum"] = [*part["enum"], None]
        if isinstance(part.get("type"), str):
            part["type"] = [part["type"], "null"]
        for key in part.keys() & {"anyOf", "oneOf"}:
            part[key] = [*part[key], {"type": "null"}]
        return part

    return dict(map_schemas(schema, with_null_type))


def normalised(schema: Schema) -> dict[str, Any]:
    """Rewrite what older dialects spell otherwise: `nullable`, and a list of `items`."""

    def with_prefix_items(part: dict[str, Any]) -> dict[str, Any]:
        if isinstance(part.get("items"), list):
            part["prefixItems"] = part.pop("items")
        return part

    return dict(map_schemas(with_null_types(schema), with_prefix_items))


def for_tool_calling(schema: Schema) -> dict[str, Any]:
    """Return the schema in a form that OpenAI accepts: arrays have items, and the top is plain."""

    def with_items(part: dict[str, Any]) -> dict[str, Any]:
        is_array = "type" in part and "array" in types_of(part)
        if is_array and "items" not in part:
            return part | {"items": {}}
        return part

    plain = {key: part for key, part in schema.items() if key not in _REFUSED_AT_THE_TOP}
    for key in ALTERNATIVES:
        for branch in schema.get(key, ()):
            plain["properties"] = fields_by_name(branch) | plain.get("properties", {})
    return dict(map_schemas(plain, with_items))
