"""The one check of a call's arguments, or of a typed result, against its schema."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from functools import cache, lru_cache, partial
from typing import Any, cast

from react_agent.schemas.walking import Schema, alternatives, fields_of, normalised, types_of
from react_agent.support.text import clip


def faults_in(arguments: dict[str, Any], schema: Schema) -> list[str]:
    return _faults(as_meant(arguments, schema), _arguments_validator(json.dumps(schema)))


def faults_in_value(value: object, schema: Schema) -> list[str]:
    """Validate a value just as it is."""
    return _faults(value, _validator(normalised(schema)))


@lru_cache(maxsize=256)
def _arguments_validator(schema_json: str) -> Any:
    return _validator(_closed(normalised(json.loads(schema_json))))


def _validator(schema: Schema) -> Any:
    validator_class, formats = _validator_class()
    return validator_class(schema, format_checker=formats)


def _faults(value: object, validator: Any) -> list[str]:
    return [
        f"{'.'.join(map(str, error.path))}: {clip(error.message, 200)}.".removeprefix(": ")
        for error in validator.iter_errors(value)
    ]


def as_meant(arguments: dict[str, Any], schema: Schema) -> dict[str, Any]:
    """Return the arguments as a tool gets them, in the types of its schema."""
    return cast(dict[str, Any], coerce(_without_empty_nulls(arguments, schema), schema))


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
        is_allowed = None in alternatives(field)[-1].get("enum", [None]) or field.get("nullable")
        admits_null = is_allowed and types_of(field) & {"null", "any"}
        if item is not None or required or admits_null:
            kept[name] = _without_empty_nulls(item, field)
    return kept


def _closed(schema: dict[str, Any]) -> dict[str, Any]:
    # An unknown argument is a mistake, unless the schema says otherwise or names none at all.
    if schema.get("properties") and "additionalProperties" not in schema:
        names: dict[str, Any] = {name: {} for name, _, _ in fields_of(schema)}
        schema |= {"additionalProperties": False, "properties": names | schema["properties"]}
    return schema


@cache
def _validator_class() -> tuple[Any, Any]:
    import regex
    from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators

    def check_pattern(_: Any, pattern: str, value: object, __: Any) -> Iterator[ValidationError]:
        # Schemas use JavaScript's patterns, of which `regex` knows more than `re`, such as \p{L}.
        with suppress(regex.error, TimeoutError):
            if isinstance(value, str) and not regex.search(pattern, value, timeout=1):
                yield ValidationError(f"{value!r} does not match {pattern!r}")

    def parses_as(kind: Any, value: object) -> bool:
        return not isinstance(value, str) or bool(kind.fromisoformat(re.sub("z$", "Z", value)))

    formats = FormatChecker(("date", "email", "uuid", "ipv4", "ipv6"))
    formats.checks("date-time", raises=ValueError)(partial(parses_as, datetime))
    formats.checks("time", raises=ValueError)(partial(parses_as, time))
    return validators.extend(Draft202012Validator, {"pattern": check_pattern}), formats  # type: ignore[no-untyped-call]


def coerce(value: object, schema: Any) -> object:
    """Convert a value to its schema's type, where the model only added or left out the quotes."""
    if value in ("null", "None") and "null" in types_of(schema):
        return None
    forms = [form for form in alternatives(schema) if form.get("type") != "null"]
    if len(forms) != 1 or len(types := types_of(forms[0]) - {"null"}) != 1:
        return value
    (kind,) = types
    if kind == "string" and type(value) in (int, float):
        return str(value)
    if isinstance(value, str) and kind in ("integer", "number", "boolean", "array", "object"):
        with suppress(ValueError, RecursionError):
            value = json.loads(value.lower() if kind == "boolean" else value)
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    if kind == "array" and isinstance(value, list):
        return [coerce(item, forms[0].get("items")) for item in value]
    if kind == "object" and isinstance(value, dict):
        fields = forms[0].get("properties", {})
        return {name: coerce(item, fields.get(name)) for name, item in value.items()}
    return value


def with_defaults(value: Any, schema: Any) -> Any:
    """Fill in the default of each argument or field that the model left out."""
    if isinstance(value, list):
        return [with_defaults(item, schema) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {name: field for name, field, _ in fields_of(schema)}
    defaults = {name: field["default"] for name, field in fields.items() if "default" in field}
    return defaults | {name: with_defaults(item, fields.get(name)) for name, item in value.items()}
