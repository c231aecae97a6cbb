"""Reading an OpenAPI 3 document into a tool for each operation."""

import re
from base64 import b64encode
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from react_agent.core.tool import ReadyTool, validated
from react_agent.files.documents import Document
from react_agent.schemas import references
from react_agent.schemas.references import Located, References, RemoteReference
from react_agent.schemas.walking import map_schemas, nested_schemas
from react_agent.support.errors import UsageError
from react_agent.support.text import digest, one_line
from react_agent.toolsets.environment import ToolEnvironment
from react_agent.toolsets.openapi.overlay import overlay_actions
from react_agent.toolsets.openapi.request import Body, Operation, Parameter

_WRITES = ("post", "put", "patch", "delete")


def openapi_tools(document: Document, environment: ToolEnvironment) -> list[ReadyTool] | None:
    path, content = document
    if isinstance(content, dict) and "swagger" in content:
        raise UsageError(f"{path} is Swagger 2. Convert it to OpenAPI 3.")
    if not (isinstance(content, dict) and "openapi" in content):
        return None
    failures = len(environment.failures)
    try:
        tools = list(_Api(document, environment).tools())
    except (LookupError, TypeError, AttributeError) as error:
        raise UsageError(f"{path} is not valid OpenAPI 3 ({error!r}).") from None
    for failure in environment.failures[failures:]:
        if isinstance(failure, RemoteReference) or not tools:
            raise failure
    if not tools:
        raise UsageError(f"{path} has no GET operation. --allow-writes offers the others.")
    return tools


class _Api:
    def __init__(self, document: Document, environment: ToolEnvironment) -> None:
        self._path, self._api, self._environment = document.path, document.content, environment
        self._env_vars, self._references = environment.env_vars, References(*document[::-1])
        self._service = re.sub(r"[^A-Z0-9]+", "_", document.path.stem.upper())
        self._headers = self._env_vars.headers(self._service)

    def tools(self) -> Iterator[ReadyTool]:
        methods = ("get", *_WRITES) if self._environment.every_operation else ("get",)
        paths, file = self._references.resolve(self._api.get("paths") or {}, self._references.file)
        for path in filter(lambda path: not path.startswith("x-"), paths):
            with self._environment.skipping_failure(f"{self._path}: {path}: "):
                item = self._references.resolve(paths[path] or {}, file)
                for method in filter(item.content.__contains__, methods):
                    where = f"{self._path}: {method.upper()} {path}: "
                    with self._environment.skipping_failure(where):
                        yield self._tool(method, path, item)

    def _tool(self, method: str, path: str, item: Located) -> ReadyTool:
        declared, file = self._references.resolve(item.content[method], item.file)
        url = self._server(declared.get("servers") or item.content.get("servers"))
        hint = f"Set REACT_AGENT_{self._service}_KEY or REACT_AGENT_{self._service}_HEADERS."
        operation = Operation(method, url + path, self._environment.call_timeout, hint)
        operation.fixed = list(self._credentials(declared))
        schema: dict[str, Any] = {"type": "object", "properties": {}, "required": []}
        self._add_parameters(operation, schema, [item, Located(declared, file)])
        self._add_body(operation, schema, declared.get("requestBody", {}), file)
        texts = (one_line(declared.get(part) or "") for part in ("summary", "description"))
        return ReadyTool(
            str(declared.get("operationId") or re.sub(r"\W+", "_", method + path).strip("_")),
            validated(schema, operation),
            schema,
            " ".join(dict.fromkeys(filter(None, texts))),
            server=self._path.stem,
            identity=digest([method, self._env_vars.mask(url + path)]),
            credentials=digest([value for _, value in operation.fixed]),
            prepare=lambda: url or self._env_vars.url(self._service),
            overlay_actions=partial(overlay_actions, self._api, path, operation),
            effect="reads" if method == "get" else "writes",
        )

    def _add_parameters(self, operation: Operation, schema: Any, levels: list[Located]) -> None:
        declared = {}  # An operation's parameter overrides the path's of that name and place.
        for level, level_file in levels:
            for given in level.get("parameters", ()):
                parameter = self._references.resolve(given, level_file)
                declared[parameter.content["name"], parameter.content["in"]] = parameter
        fixed = {(parameter.name.lower(), parameter.place) for parameter, _ in operation.fixed}
        for (name, place), (given, file) in declared.items():
            if (name.lower(), place) in fixed:
                continue
            argument = f"{name}_{place}" if name in operation.parameters else name
            operation.parameters[argument] = Parameter.from_openapi(name, place, given)
            holder = next(iter(given.get("content", {}).values()), given)
            shape = references.expand_references(holder.get("schema", {}), self._references, file)
            required = place == "path" or given.get("required")
            _add_argument(schema, argument, shape, given | {"required": required})

    def _add_body(self, operation: Operation, schema: Any, given: Any, file: Path | None) -> None:
        body, file = self._references.resolve(given, file)
        if not (kinds := body.get("content")):
            return
        kind = min(kinds, key=lambda kind: ("json" not in kind, "form" not in kind))
        content = kinds[kind] or {}
        shape = references.expand_references(content.get("schema", {}), self._references, file)
        shape = map_schemas(shape, _without_read_only)
        fields = shape.get("properties", {})
        files = [name for name in fields if any(map(_is_file, nested_schemas(fields[name])))]
        if fields and not fields.keys() & schema["properties"].keys():
            schema["properties"] |= fields
            needed = shape.get("required", [])
            renderer = self._environment.prompts.renderer
            if body.get("required") or not renderer.demand_only_what_is_needed:
                schema["required"] += needed
            elif needed:  # The body may be left out, but only as a whole.
                schema["dependentRequired"] = dict.fromkeys(fields, needed)
        else:
            fields = {}
            _add_argument(schema, "body", shape, body)
        media_type = "application/json" if "*" in kind else kind
        encodings, is_required = content.get("encoding", {}), bool(body.get("required"))
        operation.body = Body(media_type, list(fields), is_required, encodings, files)

    def _server(self, own_servers: list[Any] | None) -> str:
        """Return the operation's address, which is empty if nothing gives one."""
        declared = _first_url(self._api.get("servers"))
        is_set = self._env_vars.has(f"REACT_AGENT_{self._service}_URL")
        base = self._env_vars.url(self._service, declared) if is_set or "://" in declared else ""
        url = urljoin(f"{base}/", _first_url(own_servers)).rstrip("/")
        return url if url.startswith(("http://", "https://")) else ""

    def _credentials(self, operation: dict[str, Any]) -> Iterator[tuple[Parameter, str]]:
        """Yield the keys that the operation's security schemes ask for, and the fixed headers."""
        schemes = (self._api.get("components") or {}).get("securitySchemes") or {}
        any_scheme: list[Any] = [{name: []} for name in schemes]
        ways = operation.get("security", self._api.get("security", any_scheme))
        keys = ({name: self._key_for(name) for name in way} for way in ways if way)
        for name, key in next((way for way in keys if all(way.values())), {}).items():
            scheme = self._references.resolve(schemes[name], self._references.file).content
            if scheme["type"] == "apiKey":
                yield Parameter.from_openapi(scheme["name"], scheme["in"], {}), key
                continue
            is_basic = scheme.get("scheme", "").lower() == "basic"
            login = f"Basic {b64encode(key.encode()).decode()}" if is_basic else f"Bearer {key}"
            self._env_vars.secrets.add(login)
            yield Parameter.from_openapi("Authorization", "header", {}), login
        for name, value in self._headers.items():
            yield Parameter.from_openapi(name, "header", {}), value

    def _key_for(self, scheme: str) -> str:
        prefix, name = f"REACT_AGENT_{self._service}", re.sub(r"\W+", "_", scheme).upper()
        own_key = self._env_vars.get(f"{prefix}_{name}_KEY")
        return own_key or self._env_vars.get(f"{prefix}_KEY") or ""


def _add_argument(schema: dict[str, Any], name: str, shape: Any, declared: dict[str, Any]) -> None:
    described = {"description": declared["description"]} if declared.get("description") else {}
    schema["properties"][name] = (shape if isinstance(shape, dict) else {}) | described
    if declared.get("required"):
        schema["required"].append(name)


def _is_file(schema: Any) -> bool:
    return schema.get("format") == "binary" or "contentMediaType" in schema


def _without_read_only(schema: dict[str, Any]) -> dict[str, Any]:
    """Leave out the fields that only the server sets."""
    for name, field in list(schema.get("properties", {}).items()):
        if field.get("readOnly"):
            del schema["properties"][name]
            if "required" in schema:
                schema["required"] = [other for other in schema["required"] if other != name]
    return schema


def _first_url(servers: list[Any] | None) -> str:
    first = (servers or [{"url": ""}])[0]
    variables = first.get("variables")
    return re.sub(r"{(.+?)}", lambda slot: str(variables[slot[1]]["default"]), first["url"])
