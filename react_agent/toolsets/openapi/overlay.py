"""Expressing a new description as actions of an OpenAPI Overlay."""

from functools import reduce
from typing import Any

from react_agent.schemas.references import pointer_keys
from react_agent.schemas.walking import ALTERNATIVES
from react_agent.support.errors import warn
from react_agent.toolsets.openapi.request import Operation

Place = tuple[str | int, ...]  # These are the keys that lead to a part of the document.


def overlay_actions(
    api: Any, path: str, operation: Operation, field_path: str, text: str
) -> list[dict[str, Any]]:
    """Return the actions that give the operation, or one of its fields, this description."""
    try:
        item = _followed(api, ("paths", path))
        place = declared = _followed(api, (*item, operation.method))
        if field_path:
            place = _field(api, item, declared, operation, field_path.split("/"))
    except (LookupError, StopIteration):
        warn(f"{path} {field_path} is described in another file, so the overlay leaves it out.")
        return []
    actions: list[dict[str, Any]] = [{"target": _json_path(place), "update": {"description": text}}]
    if not field_path and "summary" in _at(api, place):  # The model was shown both as one text.
        actions.append({"target": _json_path((*place, "summary")), "remove": True})
    return actions


def _field(api: Any, item: Place, declared: Place, operation: Operation, names: list[str]) -> Place:
    if parameter := operation.parameters.get(names[0]):
        places = (
            _followed(api, (*level, "parameters", index))
            for level in (declared, item)
            for index in range(len(_at(api, level).get("parameters", ())))
        )
        place = next(p for p in places if (_at(api, p)["name"], _at(api, p)["in"]) == parameter[:2])
        schema, names = (*place, "schema"), names[1:]
    else:
        assert operation.body
        place = _followed(api, (*declared, "requestBody"))
        schema = (*place, "content", operation.body.media_type, "schema")
        names = names if operation.body.fields else names[1:]
    for name in names:
        place = schema = _property(api, schema, name)
    return place


def _property(api: Any, schema: Place, name: str) -> Place:
    places = [schema]
    for place in (_followed(api, place) for place in places):
        node = _at(api, place)
        if name in node.get("properties", ()):
            return (*place, "properties", name)
        for key in ALTERNATIVES:
            places += [(*place, key, index) for index in range(len(node.get(key, ())))]
        places += [(*place, "items")] if "items" in node else []
    raise LookupError(name)


def _followed(api: Any, place: Place) -> Place:
    while link := _at(api, place).get("$ref"):
        if not link.startswith("#"):
            raise LookupError(link)
        place = pointer_keys(link)
    return place


def _at(api: Any, place: Place) -> Any:
    return reduce(lambda node, key: node[int(key) if isinstance(node, list) else key], place, api)


def _json_path(place: Place) -> str:
    quoted = (key if isinstance(key, int) else "'" + key.replace("'", "\\'") + "'" for key in place)
    return "$" + "".join(f"[{key}]" for key in quoted)
