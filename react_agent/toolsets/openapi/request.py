"""Calling one operation over HTTP, with its parameters in each of OpenAPI's styles."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from email.message import Message
from typing import Any, NamedTuple
from urllib.parse import quote

from react_agent.core.tool import Arguments, Result
from react_agent.support.errors import NotSent, Unavailable
from react_agent.support.text import json_or_text, to_json

_DELIMITERS = {"spaceDelimited": "%20", "pipeDelimited": "|"}

Pairs = list[tuple[str, str]]

MAX_REPLY_BYTES = 1_000_000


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


@dataclass
class Body:
    media_type: str
    fields: list[str]  # With no fields, the argument `body` is the whole body.
    required: bool
    encodings: dict[str, Any]
    files: list[str]

    def request_options(self, arguments: Arguments) -> dict[str, Any]:
        value = {name: item for name, item in arguments.items() if name in self.fields}
        if not (value or self.required) if self.fields else "body" not in arguments:
            return {}
        value = value if self.fields else arguments["body"]
        if self.media_type.startswith("multipart/") and isinstance(value, dict):
            return {"files": [part for pair in value.items() for part in self._parts(*pair)]}
        if "x-www-form-urlencoded" in self.media_type and isinstance(value, dict):
            text = "&".join(_form_fields(map(self._field, value, value.values())))
        else:
            text = to_json(value) if "json" in self.media_type else spelt(value)
        return {"data": text.encode(), "headers": {"Content-Type": self.media_type}}

    def _field(self, name: str, value: Any) -> tuple[Parameter, Any]:
        encoding = self.encodings.get(name, {})
        if isinstance(value, dict) and not encoding.keys() & {"style", "explode"}:
            encoding = {"contentType": "application/json"}
        return Parameter.from_openapi(name, "query", encoding), value

    def _parts(self, name: str, value: Any) -> list[tuple[str, Any]]:
        declared = self.encodings.get(name, {}).get("contentType", "").partition(",")[0] or None
        file_name = name if name in self.files else None
        parts = []
        for item in value if isinstance(value, list) else [value]:
            media_type = "application/json" if isinstance(item, dict) else declared
            parts.append((name, (file_name, spelt(item), media_type)))
        return parts


@dataclass
class Operation:
    method: str
    url: str  # It has a {slot} for each path parameter.
    timeout: Callable[[], float]
    login_hint: str
    parameters: dict[str, Parameter] = field(default_factory=dict)  # By the argument's name.
    fixed: list[tuple[Parameter, str]] = field(default_factory=list)  # Keys and headers.
    body: Body | None = None

    def __call__(self, arguments: Arguments) -> Result:
        import requests

        given = (name for name in self.parameters if arguments.get(name) is not None)
        values: dict[str, list[tuple[Parameter, Any]]] = defaultdict(list)
        for parameter, value in (*((self.parameters[n], arguments[n]) for n in given), *self.fixed):
            values[parameter.place].append((parameter, value))
        slots = {each.name: segment(each, value, escape) for each, value in values["path"]}
        for name in re.findall(r"{(.+?)}", self.url):
            if not slots.get(name, "").strip("."):
                return Result.wrong_arguments(name, cause="path_argument_needed")
        options = self.body.request_options(arguments) if self.body else {}
        headers = {each.name: segment(each, value, spelt) for each, value in values["header"]}
        headers |= options.pop("headers", {})
        if values["cookie"]:
            headers["Cookie"] = "; ".join(_form_fields(values["cookie"]))
        try:
            with requests.request(
                self.method,
                re.sub(r"{(.+?)}", lambda slot: slots[slot[1]], self.url),
                params="&".join(_form_fields(values["query"])),
                headers={name: text.encode() for name, text in headers.items()},
                timeout=self.timeout(),
                allow_redirects=False,  # The keys are for this server alone.
                stream=True,
                **options,
            ) as reply:
                return self._result(reply.status_code, _read_text(reply))
        except requests.exceptions.InvalidHeader:
            return Result.wrong_arguments(cause="header_not_one_line")
        except requests.RequestException as error:  # Its text holds the URL, which may hold a key.
            failure = NotSent if _never_connected(error) else Unavailable
            raise failure(f"Its server did not answer ({type(error).__name__}).") from None

    def _result(self, status: int, text: str) -> Result:
        if status < 300:
            return Result(text or f"HTTP {status}")
        if status == 429:
            raise NotSent(f"HTTP {status}: {text}")
        if status >= 500:
            raise Unavailable(f"HTTP {status}: {text}")
        hint = f" {self.login_hint}" if status == 401 else ""
        return Result(f"HTTP {status}: {text}{hint}", "failed", "tool_failed")


def _never_connected(error: Exception) -> bool:
    from urllib3.exceptions import ConnectTimeoutError  # A refused connection is one too.

    cause = error.args[0] if error.args else None
    return isinstance(getattr(cause, "reason", None), ConnectTimeoutError)


def _form_fields(values: Iterable[tuple[Parameter, Any]]) -> list[str]:
    return ["=".join(pair) for item in values for pair in form_pairs(*item)]


def _read_text(reply: Any) -> str:
    import webencodings

    data = b""
    for chunk in reply.iter_content(MAX_REPLY_BYTES):
        if len(data := data + chunk) > MAX_REPLY_BYTES:
            break
    header = Message()
    header["Content-Type"] = reply.headers.get("Content-Type", "")
    encoding = webencodings.lookup(header.get_content_charset("utf-8")) or webencodings.UTF8
    text: str = webencodings.decode(data, encoding)[0]
    parsed = json_or_text(text)
    return text if parsed is text else to_json(parsed)  # One line, for it may be indented.
