"""The type in which a caller wants a result: a Python type, or a JSON Schema."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from react_agent.files.documents import read_document
from react_agent.schemas import references
from react_agent.schemas.validation import faults_in_value
from react_agent.support.errors import UsageError, prefixed
from react_agent.support.text import clip, nesting, one_line, to_json

MAX_SCHEMA = 20_000  # In characters of JSON, since all of it goes into a prompt.
_CODE_BLOCK = re.compile(r"\s*```\w*\n(.*)```\s*", re.DOTALL)


class InvalidOutput(Exception):
    """A reply does not fit the type. `cause` is the key of the message that words the detail."""

    def __init__(self, detail: str = "", *, cause: str | None = None) -> None:
        super().__init__(detail)
        self.cause = cause


@dataclass(frozen=True)
class OutputType:
    """A schema for the model, and a function that validates the JSON of its reply."""

    schema: Mapping[str, Any]
    validate: Callable[[str], Any]

    def read(self, reply: str) -> Any:
        """Return the value in a reply, or raise InvalidOutput."""
        block = _CODE_BLOCK.fullmatch(reply)
        text = block[1] if block else reply
        if nesting(text) > references.MAX_NESTING:
            raise InvalidOutput(cause="result_too_deep")
        return self.validate(text)


def from_python_type(kind: Any) -> OutputType:
    """Take anything that pydantic's TypeAdapter takes."""
    from pydantic import (
        PydanticUndefinedAnnotation,
        PydanticUserError,
        TypeAdapter,
        ValidationError,
    )

    if isinstance(kind, Mapping):
        raise UsageError("output_type takes a Python type. Give a JSON Schema as output_schema.")
    try:
        adapter = TypeAdapter(kind)
        schema = adapter.json_schema()
    except (PydanticUserError, PydanticUndefinedAnnotation) as error:
        cause = str(error).partition("\n")[0]
        raise UsageError(f"output_type must be a type that JSON can give: {cause}") from None

    def validate(text: str) -> Any:
        try:
            return adapter.validate_json(text)
        except ValidationError as error:
            faults = [_sentence_for(fault) for fault in error.errors()]
            raise InvalidOutput(" ".join(faults)) from None

    with prefixed("output_type: "):
        return OutputType(_written_out(schema), validate)


def from_json_schema(given: str | Path | Mapping[str, Any]) -> OutputType:
    """Take a schema, or the name of a JSON or YAML file that holds one."""
    from jsonschema import Draft202012Validator, SchemaError

    from react_agent.schemas.walking import normalised

    if isinstance(given, Mapping):
        name = "output_schema"
        content = given
    elif document := read_document(given):
        name = str(given)
        content = document.content
    else:
        raise UsageError(f"The output schema {given} must be a .json or .yaml file.")
    with prefixed(f"{name}: "):
        # Any object is a valid schema, so one with no known keyword is taken for a mistake.
        if not isinstance(content, Mapping) or not content.keys() & Draft202012Validator.VALIDATORS:
            example = '{"type": "object", "properties": {"title": {"type": "string"}}}'
            raise UsageError(f"it is no JSON Schema. Write one such as {example}.")
        schema = _written_out(content)
        try:
            Draft202012Validator.check_schema(normalised(schema))
        except SchemaError as error:
            where = "/".join(map(str, error.path))
            raise UsageError(f"{where}: {clip(one_line(error.message), 200)}.") from None
    # A recursive schema is cut off where it is written out, so the whole one judges the reply.
    whole = {key: value for key, value in content.items() if key not in ("$id", "$schema")}

    def validate(text: str) -> Any:
        try:
            value = json.loads(text, parse_constant=_refuse_constant)
        except ValueError as error:
            raise InvalidOutput(str(error), cause="result_not_json") from None
        if faults := faults_in_value(value, whole):
            raise InvalidOutput(" ".join(faults))
        return value

    return OutputType(schema, validate)


def _sentence_for(fault: Mapping[str, Any]) -> str:
    """Word one of pydantic's errors, with the path of its field if it has one."""
    path = ".".join(map(str, fault["loc"]))
    return f"{path}: {fault['msg']}." if path else f"{fault['msg']}."


def _refuse_constant(name: str) -> None:
    """Refuse NaN and Infinity, which Python's reader accepts though JSON has neither."""
    raise ValueError(f"{name} is no number")


def _written_out(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Return the schema with each `$ref` expanded, or refuse one too long for a prompt."""
    plain = references.written_out(schema)
    if len(to_json(plain)) > MAX_SCHEMA:
        raise UsageError(f"its schema is longer than the limit of {MAX_SCHEMA:,} characters.")
    return plain
