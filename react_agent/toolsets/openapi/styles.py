"""Spelling a parameter's value in each of OpenAPI's styles."""

from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import quote

from react_agent.support.text import to_json

_DELIMITERS = {"spaceDelimited": "%20", "pipeDelimited": "|"}

Pairs = list[tuple[str, str]]


class Parameter(NamedTuple):
    name: str
    place: str  # This is path, query, header or cookie.
    style: str
    explode: bool
    as_json: bool = False

    @classmethod
    def from_openapi(cls, name: str, place: str, declared: dict[str, Any]) -> "Parameter":
        style = declared.get("style", "form" if place in ("query", "cookie") else "simple")
        as_json = "json" in f"{list(declared.get('content', ()))}{declared.get('contentType')}"
        return cls(name, place, style, declared.get("explode", style == "form"), as_json)


def spelt(value: object) -> str:
    if isinstance(value, str | None):
        return value or ""
    return to_json(value, compact=True)


def escape(value: object) -> str:
    return quote(spelt(value), safe="")


def form_pairs(parameter: Parameter, value: Any) -> Pairs:
    """Return the escaped names and values for a query, a cookie or a form."""
    name = quote(parameter.name, safe="[]$")
    if parameter.as_json:
        return [(name, escape(to_json(value, compact=True)))]
    if parameter.style == "deepObject":
        return _deep_pairs(name, value)
    if parameter.explode and isinstance(value, dict):
        return [(escape(key), escape(item)) for key, item in value.items()]
    if parameter.explode and isinstance(value, list):
        return [(name, escape(item)) for item in value]
    return [(name, _DELIMITERS.get(parameter.style, ",").join(map(escape, _flat(value))))]


def segment(parameter: Parameter, value: Any, spell: Callable[[object], str]) -> str:
    """Return the text for a path or a header, in the style simple, label or matrix."""
    if parameter.as_json:
        return spell(to_json(value, compact=True))
    has_own_names = parameter.explode and isinstance(value, dict)
    if has_own_names:
        parts = [f"{spell(key)}={spell(item)}" for key, item in value.items()]
    else:
        parts = list(map(spell, _flat(value)))
    parts = parts if parameter.explode else [",".join(parts)]
    if parameter.style == "matrix":
        start = ";" if has_own_names else f";{parameter.name}="
        return "".join(start + part for part in parts)
    return "".join(f".{part}" for part in parts) if parameter.style == "label" else ",".join(parts)


def _flat(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [part for pair in value.items() for part in pair]
    return value if isinstance(value, list) else [value]


def _deep_pairs(name: str, value: Any) -> Pairs:
    if not isinstance(value, dict | list):
        return [(name, escape(value))]
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return [pair for key, item in items for pair in _deep_pairs(f"{name}[{escape(key)}]", item)]
