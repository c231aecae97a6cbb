"""The one check of a call's arguments, or of a typed result, against its schema."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from functools import cache, lru_cache, partial
from typing import Any, cast

from react_agent.schemas.walking import (
    Schema,
    alternatives,
    fields_by_name,
    fields_of,
    normalised,
    types_of,
)
from react_agent.support.text import clip

_UNQUOTED_TYPES = ("integer", "number", "boolean", "array", "object")


def faults_in(arguments: dict[str, Any], schema: Schema) -> list[str]:
    """Validate a call's arguments as the tool would get them, and describe each fault."""
    meant = as_meant(arguments, schema)
    validator = _arguments_validator(json.dumps(schema))
    return _faults(meant, validator)


def faults_in_value(value: object, schema: Schema) -> list[str]:
    """Validate a value just as it is."""
    return _faults(value, _validator(normalised(schema)))


@lru_cache(maxsize=256)
def _arguments_validator(schema_json: str) -> Any:
    schema = normalised(json.loads(schema_json))
    return _validator(_closed(schema))


def _validator(schema: Schema) -> Any:
    validator_class, formats = _validator_class()
    return validator_class(schema, format_checker=formats)


def _faults(value: object, validator: Any) -> list[str]:
    faults = []
    for error in validator.iter_errors(value):
        path = ".".join(str(key) for key in error.path)
        fault = f"{path}: {clip(error.message, 200)}."
        faults.append(fault.removeprefix(": "))  # A fault of the whole value has no path.
    return faults


def as_meant(arguments: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """Return the arguments as a tool gets them, in the types of its schema."""
    given = _without_empty_nulls(arguments, schema)
    return cast(dict[str, Any], coerce(given, schema))


def _without_empty_nulls(value: Any, schema: Any) -> Any:
    """Drop each null that can only mean "left out": the field is optional and admits no null."""
    if isinstance(value, list):
        return [_without_empty_nulls(item, schema) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {name: (field, required) for name, field, required in fields_of(schema)}
    kept = {}
    for name, item in value.items():
        field, required = fields.get(name, ({}, False))
        admits_null = _admits_null(field)
        if item is not None or required or admits_null:
            kept[name] = _without_empty_nulls(item, field)
    return kept


def _admits_null(field: Any) -> bool:
    last_form = alternatives(field)[-1]
    enum_excludes_null = "enum" in last_form and None not in last_form["enum"]
    if enum_excludes_null and not field.get("nullable"):
        return False
    types = types_of(field)
    return "null" in types or "any" in types


def _closed(schema: dict[str, Any]) -> dict[str, Any]:
    """Forbid unknown arguments, unless the schema says otherwise or names none at all."""
    if schema.get("properties") and "additionalProperties" not in schema:
        known: dict[str, Any] = {name: {} for name in fields_by_name(schema)}
        schema["additionalProperties"] = False
        schema["properties"] = known | schema["properties"]
    return schema


@cache
def _validator_class() -> tuple[Any, Any]:
    import regex
    from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators

    def check_pattern(_: Any, pattern: str, value: object, __: Any) -> Iterator[ValidationError]:
        if not isinstance(value, str):
            return
        # Schemas use JavaScript's patterns, of which `regex` knows more than `re`, such as \p{L}.
        with suppress(regex.error, TimeoutError):
            if not regex.search(pattern, value, timeout=1):
                yield ValidationError(f"{value!r} does not match {pattern!r}")

    def parses_as(kind: Any, value: object) -> bool:
        if not isinstance(value, str):
            return True
        iso_text = re.sub("z$", "Z", value)
        return bool(kind.fromisoformat(iso_text))

    formats = FormatChecker(("date", "email", "uuid", "ipv4", "ipv6"))
    formats.checks("date-time", raises=ValueError)(partial(parses_as, datetime))
    formats.checks("time", raises=ValueError)(partial(parses_as, time))
    validator_class = validators.extend(Draft202012Validator, {"pattern": check_pattern})  # type: ignore[no-untyped-call]
    return validator_class, formats


def coerce(value: object, schema: Any) -> object:
    """Convert a value to its schema's type, where the model only added or left out the quotes."""
    if value in ("null", "None") and "null" in types_of(schema):
        return None
    forms = [form for form in alternatives(schema) if form.get("type") != "null"]
    if len(forms) != 1:
        return value
    (form,) = forms
    types = types_of(form) - {"null"}
    if len(types) != 1:
        return value
    (kind,) = types
    value = _as_type(value, kind)
    if kind == "array" and isinstance(value, list):
        item_schema = form.get("items")
        return [coerce(item, item_schema) for item in value]
    if kind == "object" and isinstance(value, dict):
        fields = form.get("properties", {})
        return {name: coerce(item, fields.get(name)) for name, item in value.items()}
    return value


def _as_type(value: object, kind: str) -> object:
    """Convert the value itself to a JSON type if it can be, and leave its items as they are."""
    if kind == "string" and type(value) in (int, float):
        return str(value)
    if isinstance(value, str) and kind in _UNQUOTED_TYPES:
        text = value.lower() if kind == "boolean" else value
        with suppress(ValueError, RecursionError):
            value = json.loads(text)
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def with_defaults(value: Any, schema: Any) -> Any:
    """Fill in the default of each argument or field that the model left out."""
    if isinstance(value, list):
        return [with_defaults(item, schema) for item in value]
    if not isinstance(value, dict):
        return value
    fields = fields_by_name(schema)
    filled = {}
    for name, field in fields.items():
        if "default" in field:
            filled[name] = field["default"]
    for name, item in value.items():
        filled[name] = with_defaults(item, fields.get(name))
    return filled
