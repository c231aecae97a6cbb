"""Following a schema's `$ref`s and writing them out for a model. A URL is never fetched."""

import re
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from react_agent.files.documents import read_document
from react_agent.support.errors import UsageError

_LONGEST_CHAIN = 50

MAX_PARTS = 50_000  # YAML's aliases can multiply a small file.
# References multiply too. Past these sizes, they are followed only as deep as keeps the tool small.
_LARGEST_WHOLE = 2000
_LARGEST_RECURSIVE = 400
_LARGEST_CUT = 120
_LEFT_OUT = frozenset(("title", "$defs", "definitions", "$schema", "$id", "example", "xml"))
_DATA = frozenset(("default", "enum", "const", "examples"))
MAX_NESTING = 50

# The ids of the targets that are being written out. It is None in data, which has no references.
_Within = tuple[int, ...] | None


class RemoteReference(UsageError):
    """A `$ref` names a URL."""


class Located(NamedTuple):
    """A part of a document, with the file to which its own references are relative."""

    content: Any
    file: Path | None


class References:
    """With no `file`, the root came from a server, and may refer only to itself."""

    def __init__(self, root: Any, file: Path | None = None) -> None:
        self.file = file and file.resolve()
        self._documents = {self.file: root}
        self._targets: dict[tuple[str, Path | None], Located] = {}

    def follow(self, link: str, file: Path | None) -> Located:
        if (link, file) not in self._targets:
            self._targets[link, file] = self._find(link, file)
        return self._targets[link, file]

    def resolve(self, content: Any, file: Path | None) -> Located:
        """Follow references until the part is no longer one."""
        for _ in range(_LONGEST_CHAIN):
            if not isinstance(link := content.get("$ref"), str):
                return Located(content, file)
            siblings = {key: value for key, value in content.items() if key != "$ref"}
            target, file = self.follow(link, file)
            content = target | siblings
        raise UsageError("its references lead round in a circle.")

    def _find(self, link: str, file: Path | None) -> Located:
        name, _, pointer = link.partition("#")
        if re.match(r"[a-zA-Z][\w+.-]+:|//", name):
            raise RemoteReference(
                f"the reference {link} is a URL, which is never fetched. Save that file beside "
                "this one, and refer to it by its path."
            )
        nothing = UsageError(f"the reference {link} leads to nothing.")
        if name and not file:
            raise nothing
        file = (file.parent / unquote(name)).resolve() if name and file else file
        if file not in self._documents:
            if not (document := file and read_document(file)):
                raise UsageError(f"the reference {link} is not to a JSON or YAML file.")
            self._documents[file] = document.content
        try:
            target = reduce(_child, pointer_keys(pointer), self._documents[file])
            return Located({} if target is True else dict(target), file)
        except (LookupError, TypeError, ValueError):
            raise nothing from None


def pointer_keys(pointer: str) -> tuple[str, ...]:
    """Split a JSON Pointer such as `/components/schemas/Pet` into its keys."""
    keys = map(unquote, pointer.split("/")[1:])
    return tuple(key.replace("~1", "/").replace("~0", "~") for key in keys)


def _child(parent: Any, key: str) -> Any:
    return parent[int(key) if isinstance(parent, list) or key not in parent else key]


class _TooLarge(Exception):
    """The schema has more parts or levels than this attempt allows."""


def parameters(
    schema: object, references: References | None = None, file: Path | None = None
) -> dict[str, Any]:
    """Return the written-out schema of a tool's arguments, which must be an object's."""
    plain = expand_references(schema or {}, references or References(schema), file)
    fields = plain.get("properties", {}) if isinstance(plain, dict) else None
    if not isinstance(fields, dict) or not all(isinstance(part, dict) for part in fields.values()):
        raise UsageError("its parameters must be a JSON schema of an object.")
    whole: dict[str, Any] = {"type": "object", "properties": {}} | plain
    return whole


def written_out(schema: object) -> dict[str, Any]:
    """Return a schema of any type, with the references to its own parts written out."""
    return dict(expand_references(schema, References(schema), None))


def expand_references(schema: object, references: References, file: Path | None) -> Any:
    """Replace each reference with its target. A recursive one ends in a schema of anything."""
    with suppress(_TooLarge):
        return _Expansion(references, _LARGEST_WHOLE, None).copy(schema, file)
    try:
        deepest = _Expansion(references, MAX_PARTS, 1).copy(schema, file)
    except _TooLarge:
        limits = f"{MAX_PARTS:,} parts or {MAX_NESTING} levels"
        raise UsageError(f"its schema has over {limits}.") from None
    with suppress(_TooLarge):
        for levels in range(2, 5):
            deepest = _Expansion(references, _LARGEST_CUT, levels).copy(schema, file)
    return deepest


class _Expansion:
    def __init__(self, references: References, max_parts: int, max_references: int | None) -> None:
        self._references, self._max_references = references, max_references
        self._parts, self._max_parts = 0, max_parts

    def copy(self, node: Any, file: Path | None, within: _Within = (), depth: int = 0) -> Any:
        """Copy a schema, or the plain data inside one."""
        if not isinstance(node, dict | list):
            return node if isinstance(node, str | int | float | None) else str(node)
        self._parts += 1
        if self._parts > self._max_parts or depth > MAX_NESTING:
            raise _TooLarge
        if isinstance(node, list):
            return [self.copy(item, file, within, depth + 1) for item in node]
        if within is None:
            return {str(key): self.copy(item, file, None, depth + 1) for key, item in node.items()}
        if isinstance(link := node.get("$ref"), str):
            target, target_file = self._references.follow(link, file)
            if id(target) in within:
                if not self._max_references:
                    self._max_parts = min(self._max_parts, _LARGEST_RECURSIVE)
                target = {}
            elif len(within) == self._max_references and "properties" in target:
                target = {key: target[key] for key in ("type", "description") if key in target}
            elif self._max_references and len(within) > self._max_references + 1:
                target = {}
            siblings = {key: value for key, value in node.items() if key != "$ref"}
            return self.copy(target | siblings, target_file, (*within, id(target)), depth + 1)
        plain: dict[str, Any] = {}
        for key, value in node.items():
            if key == "properties" and isinstance(value, dict):
                plain[key] = {
                    str(name): self.copy({} if field is True else field, file, within, depth + 1)
                    for name, field in value.items()
                    if field is not False
                }
            elif key in _DATA:
                plain[key] = self.copy(value, file, None, depth + 1)
            elif key not in _LEFT_OUT:
                plain[str(key)] = self.copy(value, file, within, depth + 1)
        return _merge_all_of(_without_old_flags(plain))


def _without_old_flags(schema: dict[str, Any]) -> dict[str, Any]:
    """Drop the true or false of OpenAPI 3.0 where today's schemas would misread it."""
    for key in ("exclusiveMinimum", "exclusiveMaximum", "required"):
        if isinstance(schema.get(key), bool):
            del schema[key]
    return schema


def _merge_all_of(schema: dict[str, Any]) -> dict[str, Any]:
    for part in schema.pop("allOf", ()):
        if isinstance(part, dict):
            fields = part.get("properties", {}) | schema.get("properties", {})
            required = [*part.get("required", ()), *schema.get("required", ())]
            merged = {"properties": fields, "required": required} if fields else {}
            schema = part | schema | merged
    return schema
