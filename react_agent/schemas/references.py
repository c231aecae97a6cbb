"""Following a schema's `$ref`s and writing them out for a model. A URL is never fetched."""

import re
from contextlib import suppress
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

# The ids of the targets that are being written out.
_Within = tuple[int, ...]


class RemoteReference(UsageError):
    """A `$ref` names a URL."""


class Located(NamedTuple):
    """A part of a document, with the file to which its own references are relative."""

    content: Any
    file: Path | None


class References:
    """The targets of a document's references.

    With no `file`, the root came from a server, and may refer only to itself.
    """

    def __init__(self, root: Any, file: Path | None = None) -> None:
        self.file = file.resolve() if file else None
        self._documents = {self.file: root}
        self._targets: dict[tuple[str, Path | None], Located] = {}

    def follow(self, link: str, file: Path | None) -> Located:
        """Return the target of a reference that stands in `file`."""
        if (link, file) not in self._targets:
            self._targets[link, file] = self._find(link, file)
        return self._targets[link, file]

    def resolve(self, content: Any, file: Path | None) -> Located:
        """Follow references until the part is no longer one."""
        for _ in range(_LONGEST_CHAIN):
            link = content.get("$ref")
            if not isinstance(link, str):
                return Located(content, file)
            target, file = self.follow(link, file)
            content = target | _siblings_of_ref(content)
        raise UsageError("its references lead round in a circle.")

    def _find(self, link: str, file: Path | None) -> Located:
        name, _, pointer = link.partition("#")
        if re.match(r"[a-zA-Z][\w+.-]+:|//", name):
            raise RemoteReference(
                f"the reference {link} is a URL, which is never fetched. Save that file beside "
                "this one, and refer to it by its path."
            )
        dead_end = UsageError(f"the reference {link} leads to nothing.")
        if name:
            if not file:
                raise dead_end
            file = (file.parent / unquote(name)).resolve()
        if file not in self._documents:
            document = read_document(file) if file else None
            if not document:
                raise UsageError(f"the reference {link} is not to a JSON or YAML file.")
            self._documents[file] = document.content
        target = self._documents[file]
        try:
            for key in pointer_keys(pointer):
                target = _child(target, key)
            if target is True:  # The schema `true` allows anything, as `{}` does.
                target = {}
            return Located(dict(target), file)
        except (LookupError, TypeError, ValueError):
            raise dead_end from None


def pointer_keys(pointer: str) -> tuple[str, ...]:
    """Split a JSON Pointer such as `/components/schemas/Pet` into its keys."""
    keys = []
    for escaped in pointer.split("/")[1:]:
        key = unquote(escaped).replace("~1", "/").replace("~0", "~")
        keys.append(key)
    return tuple(keys)


def _child(parent: Any, key: str) -> Any:
    # YAML reads a key such as 200 as a number.
    if isinstance(parent, list) or key not in parent:
        return parent[int(key)]
    return parent[key]


def _siblings_of_ref(node: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in node.items() if key != "$ref"}


class _TooLarge(Exception):
    """The schema has more parts or levels than this attempt allows."""


def parameters(
    schema: object, references: References | None = None, file: Path | None = None
) -> dict[str, Any]:
    """Return the written-out schema of a tool's arguments, which must be an object's."""
    references = references or References(schema)
    plain = expand_references(schema or {}, references, file)
    if not _is_object_schema(plain):
        raise UsageError("its parameters must be a JSON schema of an object.")
    whole: dict[str, Any] = {"type": "object", "properties": {}} | plain
    return whole


def _is_object_schema(schema: object) -> bool:
    if not isinstance(schema, dict):
        return False
    fields = schema.get("properties", {})
    if not isinstance(fields, dict):
        return False
    return all(isinstance(field, dict) for field in fields.values())


def written_out(schema: object) -> dict[str, Any]:
    """Return a schema of any type, with the references to its own parts written out."""
    return dict(expand_references(schema, References(schema), file=None))


def expand_references(schema: object, references: References, file: Path | None) -> Any:
    """Replace each reference with its target. A recursive one ends in a schema of anything."""

    def expand(*, max_parts: int, max_references: int | None) -> Any:
        return _Expansion(references, max_parts, max_references).copy(schema, file)

    with suppress(_TooLarge):
        return expand(max_parts=_LARGEST_WHOLE, max_references=None)
    try:
        deepest = expand(max_parts=MAX_PARTS, max_references=1)
    except _TooLarge:
        limits = f"{MAX_PARTS:,} parts or {MAX_NESTING} levels"
        raise UsageError(f"its schema has over {limits}.") from None
    with suppress(_TooLarge):
        for levels in range(2, 5):
            deepest = expand(max_parts=_LARGEST_CUT, max_references=levels)
    return deepest


class _Expansion:
    """One attempt to write a schema out, with limits on its size and on nested references."""

    def __init__(self, references: References, max_parts: int, max_references: int | None) -> None:
        self._references = references
        self._max_references = max_references
        self._max_parts = max_parts
        self._parts = 0

    def copy(
        self, node: Any, file: Path | None, within: _Within | None = (), depth: int = 0
    ) -> Any:
        """Copy a schema or, if `within` is None, plain data, which has no references."""
        if isinstance(node, str | int | float | None):
            return node
        if not isinstance(node, dict | list):
            return str(node)
        self._parts += 1
        if self._parts > self._max_parts or depth > MAX_NESTING:
            raise _TooLarge
        depth += 1
        if isinstance(node, list):
            return [self.copy(item, file, within, depth) for item in node]
        if within is None:
            data = {}
            for key, item in node.items():
                data[str(key)] = self.copy(item, file, within=None, depth=depth)
            return data
        if isinstance(node.get("$ref"), str):
            return self._copy_target(node, file, within, depth)
        return self._copy_keywords(node, file, within, depth)

    def _copy_target(
        self, node: dict[str, Any], file: Path | None, within: _Within, depth: int
    ) -> Any:
        """Copy what a reference leads to, with the keywords that stand beside the reference."""
        target, target_file = self._references.follow(node["$ref"], file)
        if id(target) in within:
            if not self._max_references:
                self._max_parts = min(self._max_parts, _LARGEST_RECURSIVE)
            target = {}
        elif len(within) == self._max_references and "properties" in target:
            target = {key: target[key] for key in ("type", "description") if key in target}
        elif self._max_references and len(within) > self._max_references + 1:
            target = {}
        merged = target | _siblings_of_ref(node)
        return self.copy(merged, target_file, (*within, id(target)), depth)

    def _copy_keywords(
        self, node: dict[str, Any], file: Path | None, within: _Within, depth: int
    ) -> dict[str, Any]:
        plain: dict[str, Any] = {}
        for key, value in node.items():
            if key == "properties" and isinstance(value, dict):
                plain[key] = self._copy_fields(value, file, within, depth)
            elif key in _DATA:
                plain[key] = self.copy(value, file, within=None, depth=depth)
            elif key not in _LEFT_OUT:
                plain[str(key)] = self.copy(value, file, within, depth)
        return _merge_all_of(_without_old_flags(plain))

    def _copy_fields(
        self, fields: dict[str, Any], file: Path | None, within: _Within, depth: int
    ) -> dict[str, Any]:
        """Copy an object's properties. The schema `false` forbids one, and `true` frees it."""
        copies = {}
        for name, field in fields.items():
            if field is False:
                continue
            if field is True:
                field = {}
            copies[str(name)] = self.copy(field, file, within, depth)
        return copies


def _without_old_flags(schema: dict[str, Any]) -> dict[str, Any]:
    """Drop the true or false of OpenAPI 3.0 where today's schemas would misread it."""
    for key in ("exclusiveMinimum", "exclusiveMaximum", "required"):
        if isinstance(schema.get(key), bool):
            del schema[key]
    return schema


def _merge_all_of(schema: dict[str, Any]) -> dict[str, Any]:
    """Fold the parts of `allOf` into the schema, whose own keywords win."""
    for part in schema.pop("allOf", ()):
        if not isinstance(part, dict):
            continue
        fields = part.get("properties", {}) | schema.get("properties", {})
        required = [*part.get("required", ()), *schema.get("required", ())]
        schema = part | schema
        if fields:
            schema["properties"] = fields
            schema["required"] = required
    return schema
