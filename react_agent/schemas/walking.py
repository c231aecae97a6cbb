"""Reading the JSON schema of a tool's arguments. References are already written out."""

from collections.abc import Iterator, Mapping
from typing import Any

Schema = Mapping[str, Any]

ALTERNATIVES = ("anyOf", "oneOf", "allOf")
_CONTAINERS = (*ALTERNATIVES, "items", "prefixItems", "additionalProperties")


def object_schema(**properties: str) -> dict[str, Any]:
    """Build a schema from types. A lone argument is required, and of several any is optional."""
    return {
        "type": "object",
        "properties": {name: {"type": kind} for name, kind in properties.items()},
        "required": list(properties) if len(properties) == 1 else [],
    }


def alternatives(schema: Any) -> list[Schema]:
    """Return the forms that a value may take: the branches of a union, or else the schema."""
    if not isinstance(schema, Mapping):
        return [{}]
    branches = None if "type" in schema else schema.get("anyOf") or schema.get("oneOf")
    return [form for branch in branches for form in alternatives(branch)] if branches else [schema]


def types_of(schema: Any) -> set[str]:
    """Return the JSON types that the schema names, with `any` where it names none."""
    types: set[str] = {"null"} if isinstance(schema, Mapping) and schema.get("nullable") else set()
    for form in alternatives(schema):
        named = form.get("type", "any")
        types |= set(map(str, named)) if isinstance(named, list) else {str(named)}
    return types


def nested_schemas(schema: Any) -> Iterator[Any]:
    """Yield the schema, its alternatives and its items, but not its properties."""
    if isinstance(schema, Mapping):
        yield schema
        for key in _CONTAINERS:
            parts = schema.get(key)
            for part in parts if isinstance(parts, list) else [parts]:
                yield from nested_schemas(part)


def fields_of(schema: Any) -> Iterator[tuple[str, Any, bool]]:
    """Yield each field's name, its schema and whether it is required, looking through arrays."""
    for part in nested_schemas(schema):
        for name, field in part.get("properties", {}).items():
            yield name, field, name in part.get("required", ())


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
    if isinstance(fields := copy.get("properties"), Mapping):
        copy["properties"] = {name: map_schemas(field, change) for name, field in fields.items()}
    return change(copy)


def with_null_types(schema: Schema) -> dict[str, Any]:
    """Rewrite OpenAPI 3.0's `nullable` as the null type of JSON Schema."""

    def change(part: dict[str, Any]) -> dict[str, Any]:
        if not part.pop("nullable", False):
            return part
        if "enum" in part and None not in part["enum"]:
            part["enum"] = [*part["enum"], None]
        if isinstance(part.get("type"), str):
            part["type"] = [part["type"], "null"]
        for key in part.keys() & {"anyOf", "oneOf"}:
            part[key] = [*part[key], {"type": "null"}]
        return part

    return dict(map_schemas(schema, change))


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
        lacks_items = "type" in part and "array" in types_of(part) and "items" not in part
        return part | {"items": {}} if lacks_items else part

    plain = {key: part for key, part in schema.items() if key not in (*ALTERNATIVES, "not", "enum")}
    for key in ALTERNATIVES:
        for branch in schema.get(key, ()):
            branch_fields = {name: field for name, field, _ in fields_of(branch)}
            plain["properties"] = branch_fields | plain.get("properties", {})
    return dict(map_schemas(plain, with_items))
