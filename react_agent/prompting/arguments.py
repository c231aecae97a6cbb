"""A JSON schema as the short list of arguments that the text prompt shows."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from react_agent.support.text import one_line, to_json


class Argument(NamedTuple):
    name: str
    type: str
    required: bool
    allowed: str
    default: str
    description: str


def arguments_of(schema: Mapping[str, Any]) -> list[Argument]:
    return [
        Argument(
            name,
            _type(part),
            name in schema.get("required", ()),
            ", ".join(map(to_json, part.get("enum", ()))),
            "" if part.get("default") is None else to_json(part["default"]),
            one_line(str(part.get("description", ""))),
        )
        for name, part in schema.get("properties", {}).items()
    ]


def _type(schema: Any, *, inner: bool = False) -> str:
    if not isinstance(schema, dict):
        return "any"
    if inner and "enum" in schema:
        return " or ".join(map(to_json, schema["enum"]))
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(_type(choice, inner=True) for choice in choices)
    kind = schema.get("type", "any")
    if kind == "array" and schema.get("items"):
        return f"array of {_type(schema['items'], inner=True)}"
    if parts := schema.get("properties"):
        fields = (f"{name}: {_type(part, inner=True)}" for name, part in parts.items())
        return f"object {{{', '.join(fields)}}}"
    spelt = " or ".join(map(str, kind)) if isinstance(kind, list) else str(kind)
    return f"{spelt} as {schema['format']}" if kind == "string" and "format" in schema else spelt
