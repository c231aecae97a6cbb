"""A tool together with all that a model is told about it."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, NamedTuple

from react_agent.core.schema import Schema, field_paths
from react_agent.core.tool import ReadyTool


class Listing(NamedTuple):
    tool: ReadyTool
    name: str
    description: str
    parameters: Schema
    lists_arguments: bool  # This says whether the text prompt lists them.

    @property
    def descriptions(self) -> dict[str, str]:
        """Its descriptions, keyed TOOL, TOOL/ARGUMENT and TOOL/ARGUMENT/FIELD."""
        found = {self.tool.key: self.description}
        for path, field in field_paths(self.parameters):
            key = f"{self.tool.key}/{path}"
            found[key] = found.get(key) or str(field.get("description", ""))
        return found

    def to_schema(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}


def with_field_descriptions(schema: Schema, descriptions: Mapping[str, str]) -> Schema:
    """Copy a schema, with new descriptions for the fields at these paths."""
    copy = deepcopy(schema) if descriptions else schema
    for path, field in field_paths(copy) if descriptions else ():
        if path in descriptions:
            field["description"] = descriptions[path]
    return copy
