"""Calling one operation over HTTP."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from typing import Any

from react_agent.core.tool import Arguments, Result, wrong_arguments
from react_agent.support.errors import Unavailable
from react_agent.support.text import to_json
from react_agent.toolsets.openapi.styles import Parameter, as_text, escape, form_pairs, segment

MAX_REPLY_BYTES = 1_000_000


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
            text = "&".join("=".join(pair) for item in value.items() for pair in self._pairs(*item))
        else:
            text = to_json(value) if "json" in self.media_type else as_text(value)
        return {"data": text.encode(), "headers": {"Content-Type": self.media_type}}

    def _pairs(self, name: str, value: Any) -> list[tuple[str, str]]:
        encoding = self.encodings.get(name, {})
        if isinstance(value, dict) and not encoding.keys() & {"style", "explode"}:
            encoding = {"contentType": "application/json"}
        return form_pairs(Parameter.from_openapi(name, "query", encoding), value)

    def _parts(self, name: str, value: Any) -> list[tuple[str, Any]]:
        declared = self.encodings.get(name, {}).get("contentType", "").partition(",")[0] or None
        file_name = name if name in self.files else None
        parts = []
        for item in value if isinstance(value, list) else [value]:
            media_type = "application/json" if isinstance(item, dict) else declared
            parts.append((name, (file_name, as_text(item), media_type)))
        return parts


@dataclass
class Operation:
    method: str
    url: str  # It has a {slot} for each path parameter.
    timeout: float
    login_hint: str
    parameters: dict[str, Parameter] = field(default_factory=dict)  # By the argument's name.
    fixed: list[tuple[Parameter, str]] = field(default_factory=list)  # Keys and headers.
    body: Body | None = None

    def __call__(self, arguments: Arguments) -> Result:
        import requests

        values = [
            (parameter, arguments[name])
            for name, parameter in self.parameters.items()
            if arguments.get(name) is not None
        ] + self.fixed

        def at(place: str) -> list[tuple[Parameter, Any]]:
            return [pair for pair in values if pair[0].place == place]

        def joined(place: str, separator: str) -> str:
            return separator.join(
                "=".join(pair) for item in at(place) for pair in form_pairs(*item)
            )

        slots = {
            parameter.name: segment(parameter, value, escape) for parameter, value in at("path")
        }
        for name in re.findall(r"{(.+?)}", self.url):
            if not slots.get(name, "").strip("."):
                return wrong_arguments([f"{name}: it must not be empty, or only dots."])
        options = self.body.request_options(arguments) if self.body else {}
        headers = {p.name: segment(p, value, as_text) for p, value in at("header")}
        headers |= options.pop("headers", {}) | (
            {"Cookie": joined("cookie", "; ")} if at("cookie") else {}
        )
        try:
            with requests.request(
                self.method,
                re.sub(r"{(.+?)}", lambda slot: slots[slot[1]], self.url),
                params=joined("query", "&"),
                headers={name: text.encode() for name, text in headers.items()},
                timeout=self.timeout,
                allow_redirects=False,  # The keys are for this server alone.
                stream=True,
                **options,
            ) as reply:
                return self._result(reply.status_code, _read_text(reply))
        except requests.exceptions.InvalidHeader:
            return wrong_arguments(["A header's value must be one line."])
        except requests.RequestException as error:  # Its text holds the URL, which may hold a key.
            raise Unavailable(f"Its server did not answer ({type(error).__name__}).") from None

    def _result(self, status: int, text: str) -> Result:
        if status < 300:
            return Result(text or f"HTTP {status}")
        if status >= 500 or status == 429:
            raise Unavailable(f"HTTP {status}: {text}")
        hint = f" {self.login_hint}" if status == 401 else ""
        return Result(f"HTTP {status}: {text}{hint}", "failed", "tool_failed")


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
    with suppress(ValueError, RecursionError):
        return to_json(json.loads(text))  # A model reads 猫 better than its escape.
    return text
