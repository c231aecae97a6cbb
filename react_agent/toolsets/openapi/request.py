"""Calling one operation over HTTP."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from typing import Any

from react_agent.core.tool import Arguments, Result
from react_agent.support.errors import NotSent, Unavailable
from react_agent.support.text import json_or_text, to_json
from react_agent.toolsets.openapi.parameters import Parameter, escape, form_fields, segment, spelt

MAX_REPLY_BYTES = 1_000_000


@dataclass
class Body:
    """How an operation's arguments become the body of its request."""

    media_type: str
    fields: list[str]  # With no fields, the argument `body` is the whole body.
    required: bool
    encodings: dict[str, Any]
    files: list[str]

    def request_options(self, arguments: Arguments) -> dict[str, Any]:
        """Return the options of `requests` that send the body, or none if there is no body."""
        if self.fields:
            value = {name: item for name, item in arguments.items() if name in self.fields}
            if not value and not self.required:
                return {}
        elif "body" in arguments:
            value = arguments["body"]
        else:
            return {}

        if self.media_type.startswith("multipart/") and isinstance(value, dict):
            parts = []
            for name, item in value.items():
                parts += self._parts(name, item)
            return {"files": parts}
        text = self._as_text(value)
        return {"data": text.encode(), "headers": {"Content-Type": self.media_type}}

    def _as_text(self, value: Any) -> str:
        if "x-www-form-urlencoded" in self.media_type and isinstance(value, dict):
            fields = [self._form_field(name, item) for name, item in value.items()]
            return "&".join(form_fields(fields))
        if "json" in self.media_type:
            return to_json(value)
        return spelt(value)

    def _form_field(self, name: str, value: Any) -> tuple[Parameter, Any]:
        """Pair a form's value with its encoding. An object with no stated style goes as JSON."""
        encoding = self.encodings.get(name, {})
        if isinstance(value, dict) and encoding.keys().isdisjoint({"style", "explode"}):
            encoding = {"contentType": "application/json"}
        return Parameter.from_openapi(name, "query", encoding), value

    def _parts(self, name: str, value: Any) -> list[tuple[str, Any]]:
        """Return a field's parts of a multipart body. A list has one for each item."""
        encoding = self.encodings.get(name, {})
        content_types = encoding.get("contentType", "")
        declared = content_types.partition(",")[0] or None
        file_name = name if name in self.files else None
        items = value if isinstance(value, list) else [value]
        parts = []
        for item in items:
            media_type = "application/json" if isinstance(item, dict) else declared
            parts.append((name, (file_name, spelt(item), media_type)))
        return parts


@dataclass
class Operation:
    """One method of one path. Calling it sends the request."""

    method: str
    url: str  # It has a {slot} for each path parameter.
    timeout: Callable[[], float]
    login_hint: str
    parameters: dict[str, Parameter] = field(default_factory=dict)  # By the argument's name.
    fixed: list[tuple[Parameter, str]] = field(default_factory=list)  # Keys and headers.
    body: Body | None = None

    def __call__(self, arguments: Arguments) -> Result:
        import requests

        values = self._values_by_place(arguments)
        slots = _segments(values["path"], escape)
        for name in re.findall(r"{(.+?)}", self.url):
            if not slots.get(name, "").strip("."):
                return Result.wrong_arguments(name, cause="path_argument_needed")
        url = re.sub(r"{(.+?)}", lambda slot: slots[slot[1]], self.url)
        options = self.body.request_options(arguments) if self.body else {}
        headers = _segments(values["header"], spelt)
        headers |= options.pop("headers", {})
        if values["cookie"]:
            headers["Cookie"] = "; ".join(form_fields(values["cookie"]))
        try:
            with requests.request(
                self.method,
                url,
                params="&".join(form_fields(values["query"])),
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

    def _values_by_place(self, arguments: Arguments) -> dict[str, list[tuple[Parameter, Any]]]:
        """Group the given arguments, and then the fixed values, by where they are sent."""
        values: dict[str, list[tuple[Parameter, Any]]] = defaultdict(list)
        for name, parameter in self.parameters.items():
            value = arguments.get(name)
            if value is not None:
                values[parameter.place].append((parameter, value))
        for parameter, value in self.fixed:
            values[parameter.place].append((parameter, value))
        return values

    def _result(self, status: int, text: str) -> Result:
        if status < 300:
            return Result(text or f"HTTP {status}")
        failure = f"HTTP {status}: {text}"
        if status == 429:
            raise NotSent(failure)
        if status >= 500:
            raise Unavailable(failure)
        if status == 401:
            failure += f" {self.login_hint}"
        return Result(failure, outcome="failed", message="tool_failed")


def _segments(
    values: list[tuple[Parameter, Any]], spell: Callable[[object], str]
) -> dict[str, str]:
    """Return the text of each path or header parameter, by its name."""
    return {parameter.name: segment(parameter, value, spell) for parameter, value in values}


def _never_connected(error: Exception) -> bool:
    from urllib3.exceptions import ConnectTimeoutError  # A refused connection is one too.

    cause = error.args[0] if error.args else None
    return isinstance(getattr(cause, "reason", None), ConnectTimeoutError)


def _read_text(reply: Any) -> str:
    """Read a reply until it passes the size limit, and decode it by its declared charset."""
    import webencodings

    data = b""
    for chunk in reply.iter_content(MAX_REPLY_BYTES):
        data += chunk
        if len(data) > MAX_REPLY_BYTES:
            break
    header = Message()
    header["Content-Type"] = reply.headers.get("Content-Type", "")
    charset = header.get_content_charset("utf-8")
    encoding = webencodings.lookup(charset) or webencodings.UTF8
    text: str = webencodings.decode(data, encoding)[0]
    parsed = json_or_text(text)
    return text if parsed is text else to_json(parsed)  # One line, for it may be indented.
