"""Expressing a new description as actions of an OpenAPI Overlay."""

from typing import Any

from react_agent.schemas.references import pointer_keys
from react_agent.schemas.walking import ALTERNATIVES
from react_agent.support.errors import warn
from react_agent.toolsets.openapi.parameters import Parameter
from react_agent.toolsets.openapi.request import Operation

Place = tuple[str | int, ...]  # The keys that lead to a part of the document.


def overlay_actions(
    api: Any, path: str, operation: Operation, field_path: str, text: str
) -> list[dict[str, Any]]:
    """Return the actions that give the operation, or one of its fields, this description."""
    try:
        path_place = _followed(api, ("paths", path))
        operation_place = _followed(api, (*path_place, operation.method))
        place = operation_place
        if field_path:
            names = field_path.split("/")
            place = _field(api, path_place, operation_place, operation, names)
    except LookupError:
        warn(f"{path} {field_path} is described in another file, so the overlay leaves it out.")
        return []
    update = {"target": _json_path(place), "update": {"description": text}}
    if not field_path and "summary" in _at(api, place):  # The model was shown both as one text.
        removal = {"target": _json_path((*place, "summary")), "remove": True}
        return [update, removal]
    return [update]


def _field(
    api: Any, path_place: Place, operation_place: Place, operation: Operation, names: list[str]
) -> Place:
    """Return where an argument, or a field nested in one, is declared."""
    if parameter := operation.parameters.get(names[0]):
        place = _parameter(api, [operation_place, path_place], parameter)
        schema = (*place, "schema")
        names = names[1:]
    else:
        assert operation.body
        place = _followed(api, (*operation_place, "requestBody"))
        schema = (*place, "content", operation.body.media_type, "schema")
        if not operation.body.fields:  # The first name is then `body`, for the whole of it.
            names = names[1:]
    for name in names:
        schema = _property(api, schema, name)
        place = schema
    return place


def _parameter(api: Any, levels: list[Place], parameter: Parameter) -> Place:
    """Return where the first of these levels that has the parameter declares it."""
    for level in levels:
        count = len(_at(api, level).get("parameters", ()))
        for index in range(count):
            place = _followed(api, (*level, "parameters", index))
            declared = _at(api, place)
            if (declared["name"], declared["in"]) == (parameter.name, parameter.place):
                return place
    raise LookupError(parameter.name)


def _property(api: Any, schema: Place, name: str) -> Place:
    """Return where a property is declared: in the schema, its alternatives or its items."""
    queue = [schema]
    while queue:
        place = _followed(api, queue.pop(0))
        node = _at(api, place)
        if name in node.get("properties", ()):
            return (*place, "properties", name)
        for key in ALTERNATIVES:
            count = len(node.get(key, ()))
            queue += [(*place, key, index) for index in range(count)]
        if "items" in node:
            queue.append((*place, "items"))
    raise LookupError(name)


def _followed(api: Any, place: Place) -> Place:
    """Follow each `$ref` from a place. One to another file raises LookupError."""
    while link := _at(api, place).get("$ref"):
        if not link.startswith("#"):
            raise LookupError(link)
        place = pointer_keys(link)
    return place


def _at(api: Any, place: Place) -> Any:
    """Return the part of the document at this place."""
    node = api
    for key in place:
        if isinstance(node, list):
            key = int(key)
        node = node[key]
    return node


def _json_path(place: Place) -> str:
    path = "$"
    for key in place:
        if isinstance(key, int):
            path += f"[{key}]"
        else:
            escaped = key.replace("'", "\\'")
            path += f"['{escaped}']"
    return path
