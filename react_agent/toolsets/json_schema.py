"""JSON schemas from outside: made plain enough to show a model, and held against its arguments."""

from collections.abc import Callable, Mapping
from functools import reduce
from itertools import count
from typing import Any, cast
from urllib.parse import unquote

from react_agent.core.calls import MAX_NESTING, typed
from react_agent.core.tool import Arguments, Result, wrong_arguments
from react_agent.support.errors import UsageError
from react_agent.support.text import clip

MAX_PARTS = 50_000  # references and YAML's aliases can multiply a small file
_NOISE = ("title", "$defs", "definitions", "$schema", "$id", "nullable", "example", "xml")
_DATA = ("default", "enum", "const", "examples")


def parameters(schema: object, root: object = None) -> dict[str, Any]:
    """An object's schema, with references written out. A recursive one ends in "anything"."""
    parts = count()

    def walk(node: Any, within: tuple[str, ...], depth: int, *, is_schema: bool = True) -> Any:
        if next(parts) > MAX_PARTS or depth > MAX_NESTING:
            raise UsageError(f"its schema has over {MAX_PARTS:,} parts or {MAX_NESTING} levels.")
        if isinstance(node, list):
            return [walk(item, within, depth + 1, is_schema=is_schema) for item in node]
        if not isinstance(node, dict):
            return node if isinstance(node, str | int | float | None) else str(node)
        if not is_schema:
            return {str(k): walk(v, within, depth + 1, is_schema=False) for k, v in node.items()}
        if isinstance(link := node.get("$ref"), str):
            target = {} if link in within else follow(link, root or schema)
            beside = {key: value for key, value in node.items() if key != "$ref"}
            return walk(target | beside, (*within, link), depth + 1)
        plain = {
            key: {str(name): walk(part, within, depth + 1) for name, part in value.items()}
            if key == "properties" and isinstance(value, dict)
            else walk(value, within, depth + 1, is_schema=key not in _DATA)
            for key, value in node.items()
            if key not in _NOISE and not _is_old_flag(key, value)
        }
        return _simplified(plain)

    plain = walk(schema or {}, (), 0)
    properties = plain.get("properties", {}) if isinstance(plain, dict) else None
    if not isinstance(properties, dict) or not all(
        isinstance(p, dict) for p in properties.values()
    ):
        raise UsageError("its parameters must be a JSON schema of an object.")
    return {"type": "object", "properties": {}} | cast(dict[str, Any], plain)


def follow(link: str, root: Any) -> dict[str, Any]:
    keys = (unquote(key).replace("~1", "/").replace("~0", "~") for key in link.split("/")[1:])
    try:
        if link.startswith("#"):
            return dict(reduce(lambda at, k: at[int(k) if isinstance(at, list) else k], keys, root))
    except (LookupError, TypeError, ValueError):
        pass
    raise UsageError(f"the reference {link} leads to nothing in this file.")


def checking(
    schema: Mapping[str, Any], run: Callable[[Arguments], Result]
) -> Callable[[Arguments], Result]:
    """`run`, given converted arguments, and only if they fit the schema."""

    def checked_run(arguments: Arguments) -> Result:
        from jsonschema import Draft202012Validator

        required = schema.get("required", ())
        given = {k: v for k, v in arguments.items() if v is not None or k in required}
        converted = cast(Arguments, typed(given, schema))
        closed = {"additionalProperties": not schema["properties"], **schema}
        causes = [
            f"{'.'.join(map(str, error.path))}: {clip(error.message, 200)}.".removeprefix(": ")
            for error in Draft202012Validator(closed).iter_errors(converted)
        ]
        return wrong_arguments(causes) if causes else run(converted)

    return checked_run


def _is_old_flag(key: str, value: object) -> bool:
    """OpenAPI 3.0 has true or false here, which today's schemas would misread."""
    return key in ("exclusiveMinimum", "exclusiveMaximum", "required") and isinstance(value, bool)


def _simplified(schema: dict[str, Any]) -> dict[str, Any]:
    for part in schema.pop("allOf", ()):
        properties = part.get("properties", {}) | schema.get("properties", {})
        required = [*part.get("required", ()), *schema.get("required", ())]
        schema = (
            part | schema | ({"properties": properties, "required": required} if properties else {})
        )
    properties = schema.get("properties")
    for name, part in properties.items() if isinstance(properties, dict) else ():
        # An argument that may be left out need not also say that it may be null.
        if isinstance(part, dict) and name not in schema.get("required", ()):
            choices = [choice for choice in part.get("anyOf", ()) if choice != {"type": "null"}]
            if len(choices) == 1:
                schema["properties"][name] = choices[0] | {
                    k: v for k, v in part.items() if k != "anyOf"
                }
    return schema
