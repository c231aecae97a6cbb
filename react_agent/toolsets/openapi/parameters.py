"""Writing a parameter's value in each of OpenAPI's styles."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from urllib.parse import quote

from react_agent.support.text import to_json

_DELIMITERS = {"spaceDelimited": "%20", "pipeDelimited": "|"}

Pairs = list[tuple[str, str]]


class Parameter(NamedTuple):
    """Where in a request a value goes, and how it is written there."""

    name: str
    place: str  # One of path, query, header and cookie.
    style: str
    explode: bool
    as_json: bool = False

    @classmethod
    def from_openapi(cls, name: str, place: str, declared: dict[str, Any]) -> "Parameter":
        default_style = "form" if place in ("query", "cookie") else "simple"
        style = declared.get("style", default_style)
        explode = declared.get("explode", style == "form")
        media_types = [*declared.get("content", ()), declared.get("contentType")]
        as_json = any("json" in str(media_type) for media_type in media_types)
        return cls(name, place, style, explode=explode, as_json=as_json)


def spelt(value: object) -> str:
    """Return a string as it is, None as nothing, and anything else as JSON."""
    if isinstance(value, str | None):
        return value or ""
    return to_json(value, compact=True)


def escape(value: object) -> str:
    return quote(spelt(value), safe="")


def form_fields(values: Iterable[tuple[Parameter, Any]]) -> list[str]:
    """Return each `name=value` of a query, a cookie or a form."""
    fields = []
    for parameter, value in values:
        for name, text in _form_pairs(parameter, value):
            fields.append(f"{name}={text}")
    return fields


def _form_pairs(parameter: Parameter, value: Any) -> Pairs:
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
    delimiter = _DELIMITERS.get(parameter.style, ",")
    items = [escape(item) for item in _flat(value)]
    return [(name, delimiter.join(items))]


def segment(parameter: Parameter, value: Any, spell: Callable[[object], str]) -> str:
    """Return the text for a path or a header, in the style simple, label or matrix."""
    if parameter.as_json:
        return spell(to_json(value, compact=True))
    has_own_names = parameter.explode and isinstance(value, dict)
    if has_own_names:
        parts = []
        for key, item in value.items():
            parts.append(f"{spell(key)}={spell(item)}")
    else:
        parts = [spell(item) for item in _flat(value)]
    if not parameter.explode:
        parts = [",".join(parts)]
    if parameter.style == "matrix":
        prefix = ";" if has_own_names else f";{parameter.name}="
        return "".join(prefix + part for part in parts)
    if parameter.style == "label":
        return "".join(f".{part}" for part in parts)
    return ",".join(parts)


def _flat(value: Any) -> list[Any]:
    """Return a list's items, a dict's keys and values in turn, or a single value."""
    if isinstance(value, dict):
        flat = []
        for key, item in value.items():
            flat += [key, item]
        return flat
    return value if isinstance(value, list) else [value]


def _deep_pairs(name: str, value: Any) -> Pairs:
    """Return a pair for each leaf of the value, named as in `filter[size][0]`."""
    if not isinstance(value, dict | list):
        return [(name, escape(value))]
    items = value.items() if isinstance(value, dict) else enumerate(value)
    pairs = []
    for key, item in items:
        pairs += _deep_pairs(f"{name}[{escape(key)}]", item)
    return pairs
