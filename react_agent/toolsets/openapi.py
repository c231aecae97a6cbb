"""An OpenAPI 3 file: a tool for each operation."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from react_agent.core.tool import Arguments, ReadyTool, Result, wrong_arguments
from react_agent.support.errors import Unavailable, UsageError
from react_agent.support.text import digest, one_line, to_json
from react_agent.toolsets import json_schema
from react_agent.toolsets.context import Context, Document

KINDS = ()
MAX_REPLY_BYTES = 1_000_000
_WRITES = ("post", "put", "patch", "delete")


def tools(item: object, context: Context) -> list[ReadyTool] | None:
    if not (
        isinstance(item, Document) and isinstance(item.content, dict) and "openapi" in item.content
    ):
        return None
    try:
        found = list(_operations(item, context))
    except UsageError as error:
        raise UsageError(f"{item.path}: {error}") from None
    except (LookupError, TypeError, AttributeError) as error:
        raise UsageError(f"{item.path} is not valid OpenAPI 3 ({error!r}).") from None
    if not found:
        raise UsageError(f"{item.path} has no GET operation. --allow-writes offers the others.")
    return found


@dataclass(frozen=True)
class _Operation:
    method: str
    url: str  # with {slots}
    headers: dict[str, str]
    timeout: float
    places: dict[str, str]  # of each argument: path, query, header, cookie, field or body
    is_form: bool

    def __call__(self, arguments: Arguments) -> Result:
        import requests

        def placed(place: str) -> dict[str, Any]:
            return {
                name: value for name, value in arguments.items() if self.places.get(name) == place
            }

        def spelt(place: str) -> dict[str, Any]:
            return {name: _spell(value, place) for name, value in placed(place).items()}

        path = spelt("path")
        if dots := [name for name, value in path.items() if not value.strip(".")]:
            return wrong_arguments([f"{dots[0]}: it must not be empty, or only dots."])
        body = next(iter(placed("body").values()), placed("field") or None)
        try:
            with requests.request(
                self.method,
                re.sub(r"{(.+?)}", lambda slot: quote(path[slot[1]], safe=""), self.url),
                params=spelt("query"),
                headers={
                    name: text.encode() for name, text in (spelt("header") | self.headers).items()
                },
                cookies={name: quote(text) for name, text in spelt("cookie").items()},
                data=body if self.is_form else None,
                json=None if self.is_form else body,
                timeout=self.timeout,
                allow_redirects=False,  # the headers are for this server alone
                stream=True,
            ) as reply:
                data = b""
                for chunk in reply.iter_content(MAX_REPLY_BYTES):
                    if len(data := data + chunk) > MAX_REPLY_BYTES:
                        break
        except requests.exceptions.InvalidHeader:
            return wrong_arguments([f"{', '.join(placed('header'))}: it must be one line."])
        except requests.RequestException as error:  # its text holds the URL, which may hold a key
            raise Unavailable(f"Its server did not answer ({type(error).__name__}).") from None
        has_charset = "charset" in reply.headers.get("Content-Type", "")
        text = data.decode(str(reply.encoding) if has_charset else "utf-8", "replace")
        with suppress(ValueError, RecursionError):
            text = to_json(json.loads(text))  # a model reads 猫 better than \u732b
        if reply.status_code < 300:
            return Result(text or f"HTTP {reply.status_code}")
        if reply.status_code >= 500 or reply.status_code == 429:
            raise Unavailable(f"HTTP {reply.status_code}: {text}")
        return Result(f"HTTP {reply.status_code}: {text}", "failed", "tool_failed")


def _operations(document: Document, context: Context) -> Iterator[ReadyTool]:
    api, service = document.content, re.sub(r"[^A-Z0-9]+", "_", document.path.stem.upper())
    url = context.settings.url(service, _server(api))
    headers = context.settings.headers(service)

    def whole(part: dict[str, Any]) -> dict[str, Any]:
        return json_schema.follow(part["$ref"], api) if "$ref" in part else part

    for path, linked in (api.get("paths") or {}).items():
        entry = whole(linked)
        for method in ("get", *_WRITES) if context.allow_writes else ("get",):
            if (operation := entry.get(method)) is None:
                continue
            schema: dict[str, Any] = {"properties": {}, "required": []}
            places = {}
            for given in map(
                whole, (*entry.get("parameters", ()), *operation.get("parameters", ()))
            ):
                name = given["name"]
                if given["in"] != "header" or name.lower() not in map(str.lower, headers):
                    places[name] = given["in"]
                    _add(schema, name, given.get("schema", {}), given, given["in"] == "path")
            body = whole(operation.get("requestBody", {}))
            kinds = body.get("content", {})
            kind = min(kinds, key=lambda kind: "json" not in kind, default="json")
            if kinds:
                shape = json_schema.parameters(kinds[kind].get("schema"), api)
                fields = shape["properties"]
                if fields and not fields.keys() & places.keys():
                    places |= dict.fromkeys(fields, "field")
                    schema["properties"] |= fields
                    schema["required"] += shape.get("required", [])
                else:
                    places["body"] = "body"
                    _add(schema, "body", kinds[kind].get("schema", {}), body, always=False)
            parameters = json_schema.parameters(schema, api)
            call = _Operation(
                method, url + path, headers, context.call_timeout, places, "json" not in kind
            )
            texts = (one_line(operation.get(part) or "") for part in ("summary", "description"))
            yield ReadyTool(
                str(operation.get("operationId") or re.sub(r"\W+", "_", method + path).strip("_")),
                json_schema.checking(parameters, call),
                parameters,
                " ".join(dict.fromkeys(filter(None, texts))),
                identity=digest([method, context.settings.redact(url + path)]),
                own=True,
                stateful=context.allow_writes,
                read_only=method == "get",
            )


def _add(
    schema: dict[str, Any], name: str, shape: Any, about: dict[str, Any], always: bool
) -> None:
    described = {"description": about["description"]} if about.get("description") else {}
    schema["properties"][name] = shape | described
    if (always or about.get("required")) and name not in schema["required"]:
        schema["required"].append(name)


def _server(api: dict[str, Any]) -> str | None:
    first = (api.get("servers") or [{"url": ""}])[0]
    url = re.sub(r"{(.+?)}", lambda slot: str(first["variables"][slot[1]]["default"]), first["url"])
    return url if url.startswith(("http://", "https://")) else None


def _spell(value: object, place: str) -> Any:
    if isinstance(value, list):
        parts = [_spell(item, "path") for item in value]
        return parts if place == "query" else ",".join(parts)
    return value if isinstance(value, str) else to_json(value)
