"""Reading an OpenAPI 3 document into a tool for each operation."""

import re
from base64 import b64encode
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from react_agent.core.approval import Effect
from react_agent.core.tool import ReadyTool, validated
from react_agent.files.documents import Document
from react_agent.schemas import references
from react_agent.schemas.references import Located, References, RemoteReference
from react_agent.schemas.walking import map_schemas, nested_schemas
from react_agent.support.errors import UsageError
from react_agent.support.text import digest, one_line
from react_agent.toolsets.environment import ToolEnvironment
from react_agent.toolsets.openapi.overlay import overlay_actions
from react_agent.toolsets.openapi.parameters import Parameter
from react_agent.toolsets.openapi.request import Body, Operation

_WRITES = ("post", "put", "patch", "delete")


def openapi_tools(document: Document, environment: ToolEnvironment) -> list[ReadyTool] | None:
    """Return a tool for each operation, or None if the document is not OpenAPI."""
    path, content = document
    if not isinstance(content, dict):
        return None
    if "swagger" in content:
        raise UsageError(f"{path} is Swagger 2. Convert it to OpenAPI 3.")
    if "openapi" not in content:
        return None
    earlier_failures = len(environment.failures)
    try:
        tools = list(_Api(document, environment).tools())
    except (LookupError, TypeError, AttributeError) as error:
        raise UsageError(f"{path} is not valid OpenAPI 3 ({error!r}).") from None
    for failure in environment.failures[earlier_failures:]:
        if isinstance(failure, RemoteReference) or not tools:
            raise failure
    if not tools:
        raise UsageError(f"{path} has no GET operation. --allow-writes offers the others.")
    return tools


class _Api:
    """One document, with the address and the keys that the environment gives its service."""

    def __init__(self, document: Document, environment: ToolEnvironment) -> None:
        self._path = document.path
        self._api = document.content
        self._environment = environment
        self._env_vars = environment.env_vars
        self._references = References(document.content, document.path)
        self._service = re.sub(r"[^A-Z0-9]+", "_", document.path.stem.upper())
        self._prefix = f"REACT_AGENT_{self._service}"
        self._headers = self._env_vars.headers(self._service)

    def tools(self) -> Iterator[ReadyTool]:
        declared = self._api.get("paths") or {}
        paths, file = self._references.resolve(declared, self._references.file)
        for path in paths:
            if path.startswith("x-"):
                continue
            with self._environment.skipping_failure(f"{self._path}: {path}: "):
                item = self._references.resolve(paths[path] or {}, file)
                yield from self._tools_of_path(path, item)

    def _tools_of_path(self, path: str, item: Located) -> Iterator[ReadyTool]:
        methods = ("get", *_WRITES) if self._environment.every_operation else ("get",)
        for method in methods:
            if method not in item.content:
                continue
            where = f"{self._path}: {method.upper()} {path}: "
            with self._environment.skipping_failure(where):
                yield self._tool(method, path, item)

    def _tool(self, method: str, path: str, item: Located) -> ReadyTool:
        located = self._references.resolve(item.content[method], item.file)
        declared = located.content
        server = self._server(declared.get("servers") or item.content.get("servers"))
        operation = Operation(
            method=method,
            url=server + path,
            timeout=self._environment.call_timeout,
            login_hint=f"Set {self._prefix}_KEY or {self._prefix}_HEADERS.",
            fixed=list(self._credentials(declared)),
        )
        schema: dict[str, Any] = {"type": "object", "properties": {}, "required": []}
        self._add_parameters(operation, schema, levels=[item, located])
        self._add_body(operation, schema, declared.get("requestBody", {}), located.file)
        effect: Effect = "reads" if method == "get" else "writes"
        return ReadyTool(
            key=_key_of(declared, method, path),
            run=validated(schema, operation),
            parameters=schema,
            description=_description_of(declared),
            server=self._path.stem,
            identity=digest([method, self._env_vars.mask(operation.url)]),
            credentials=digest([value for _, value in operation.fixed]),
            # With no address, asking for one raises the error that names its variable.
            prepare=lambda: server or self._env_vars.url(self._service),
            overlay_actions=partial(overlay_actions, self._api, path, operation),
            effect=effect,
        )

    def _add_parameters(self, operation: Operation, schema: Any, levels: list[Located]) -> None:
        """Add an argument for each parameter that no key or fixed header fills."""
        declared = {}  # An operation's parameter overrides the path's of that name and place.
        for level in levels:
            for given in level.content.get("parameters", ()):
                located = self._references.resolve(given, level.file)
                name = located.content["name"]
                place = located.content["in"]
                declared[name, place] = located
        fixed = {(parameter.name.lower(), parameter.place) for parameter, _ in operation.fixed}
        for (name, place), located in declared.items():
            if (name.lower(), place) in fixed:
                continue
            given = located.content
            argument = f"{name}_{place}" if name in operation.parameters else name
            operation.parameters[argument] = Parameter.from_openapi(name, place, given)
            # The schema is under the first media type, if the parameter has any.
            media_types = given.get("content", {})
            holder = next(iter(media_types.values()), given)
            shape = self._schema_in(holder, located.file)
            required = place == "path" or given.get("required")
            _add_argument(schema, argument, shape, given | {"required": required})

    def _add_body(self, operation: Operation, schema: Any, given: Any, file: Path | None) -> None:
        """Add the body's fields as arguments, or one argument `body` if they cannot be."""
        body, file = self._references.resolve(given, file)
        media_types = body.get("content")
        if not media_types:
            return
        media_type = min(media_types, key=_json_then_forms)
        content = media_types[media_type] or {}
        shape = map_schemas(self._schema_in(content, file), _without_read_only)
        fields = shape.get("properties", {})
        files = [name for name in fields if _holds_a_file(fields[name])]
        is_required = bool(body.get("required"))
        if fields and fields.keys().isdisjoint(schema["properties"]):
            schema["properties"] |= fields
            needed = shape.get("required", [])
            renderer = self._environment.prompts.renderer
            if is_required or not renderer.demand_only_what_is_needed:
                schema["required"] += needed
            elif needed:  # The body may be left out, but only as a whole.
                schema["dependentRequired"] = dict.fromkeys(fields, needed)
        else:
            fields = {}
            _add_argument(schema, "body", shape, body)
        if "*" in media_type:
            media_type = "application/json"
        operation.body = Body(
            media_type=media_type,
            fields=list(fields),
            required=is_required,
            encodings=content.get("encoding", {}),
            files=files,
        )

    def _schema_in(self, holder: Any, file: Path | None) -> Any:
        """Return the schema of a parameter or a media type, with its references expanded."""
        return references.expand_references(holder.get("schema", {}), self._references, file)

    def _server(self, own_servers: list[Any] | None) -> str:
        """Return the operation's address, which is empty if nothing gives one."""
        declared = _first_url(self._api.get("servers"))
        is_set = self._env_vars.has(f"{self._prefix}_URL")
        base = ""
        if is_set or "://" in declared:
            base = self._env_vars.url(self._service, declared)
        url = urljoin(f"{base}/", _first_url(own_servers)).rstrip("/")
        return url if url.startswith(("http://", "https://")) else ""

    def _credentials(self, operation: dict[str, Any]) -> Iterator[tuple[Parameter, str]]:
        """Yield the keys that the operation's security schemes ask for, and the fixed headers."""
        components = self._api.get("components") or {}
        schemes = components.get("securitySchemes") or {}
        any_scheme: list[Any] = [{name: []} for name in schemes]
        default_requirements = self._api.get("security", any_scheme)
        requirements = operation.get("security", default_requirements)
        for name, key in self._keys_for(requirements).items():
            scheme = self._references.resolve(schemes[name], self._references.file).content
            if scheme["type"] == "apiKey":
                yield Parameter.from_openapi(scheme["name"], scheme["in"], {}), key
                continue
            login = _authorization(scheme, key)
            self._env_vars.secrets.add(login)
            yield Parameter.from_openapi("Authorization", "header", {}), login
        for name, value in self._headers.items():
            yield Parameter.from_openapi(name, "header", {}), value

    def _keys_for(self, requirements: list[Any]) -> dict[str, str]:
        """Return the keys of the first security requirement that has all of them set."""
        for requirement in requirements:
            if not requirement:
                continue
            keys = {scheme: self._key_for(scheme) for scheme in requirement}
            if all(keys.values()):
                return keys
        return {}

    def _key_for(self, scheme: str) -> str:
        name = re.sub(r"\W+", "_", scheme).upper()
        own_key = self._env_vars.get(f"{self._prefix}_{name}_KEY")
        return own_key or self._env_vars.get(f"{self._prefix}_KEY") or ""


def _key_of(operation: dict[str, Any], method: str, path: str) -> str:
    if operation_id := operation.get("operationId"):
        return str(operation_id)
    return re.sub(r"\W+", "_", method + path).strip("_")


def _description_of(operation: dict[str, Any]) -> str:
    """Join the summary and the description, unless they are the same."""
    texts = []
    for field in ("summary", "description"):
        text = one_line(operation.get(field) or "")
        if text and text not in texts:
            texts.append(text)
    return " ".join(texts)


def _authorization(scheme: dict[str, Any], key: str) -> str:
    """Return the value of the Authorization header."""
    if scheme.get("scheme", "").lower() == "basic":
        encoded = b64encode(key.encode()).decode()
        return f"Basic {encoded}"
    return f"Bearer {key}"


def _json_then_forms(media_type: str) -> tuple[bool, bool]:
    """Return a sort key that puts JSON first, and forms next."""
    return "json" not in media_type, "form" not in media_type


def _add_argument(schema: dict[str, Any], name: str, shape: Any, declared: dict[str, Any]) -> None:
    field = dict(shape) if isinstance(shape, dict) else {}
    if declared.get("description"):
        field["description"] = declared["description"]
    schema["properties"][name] = field
    if declared.get("required"):
        schema["required"].append(name)


def _holds_a_file(schema: Any) -> bool:
    for nested in nested_schemas(schema):
        if nested.get("format") == "binary" or "contentMediaType" in nested:
            return True
    return False


def _without_read_only(schema: dict[str, Any]) -> dict[str, Any]:
    """Leave out the fields that only the server sets."""
    for name, field in list(schema.get("properties", {}).items()):
        if field.get("readOnly"):
            del schema["properties"][name]
            if "required" in schema:
                schema["required"] = [other for other in schema["required"] if other != name]
    return schema


def _first_url(servers: list[Any] | None) -> str:
    """Return the first server's URL, with the defaults of its variables filled in."""
    if not servers:
        return ""
    first = servers[0]
    variables = first.get("variables")

    def default_of(slot: re.Match[str]) -> str:
        return str(variables[slot[1]]["default"])

    return re.sub(r"{(.+?)}", default_of, first["url"])
