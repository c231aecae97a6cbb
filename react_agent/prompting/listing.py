"""A tool with all that a model is told about it, and the renderer that writes that down."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, NamedTuple

from react_agent.core.tool import ReadyTool
from react_agent.prompting.arguments import (
    Argument,
    all_arguments,
    top_arguments,
    without_optional_nulls,
)
from react_agent.schemas.walking import Schema, field_paths, for_tool_calling, with_null_types


class Listing(NamedTuple):
    """A tool under the name and the descriptions that the model sees."""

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


class Renderer(NamedTuple):
    """Says what a prompt shows of tools and earlier turns. A released set keeps its own."""

    name_lone_argument: bool = False  # Otherwise a function's one text argument is `input`.
    show_every_description: bool = False  # That is each field's, and a server's instructions.
    show_earlier_results: bool = False
    show_earlier_writes: bool = False  # That is in turns with no answer too, and refused calls.
    tell_language_requests: bool = False  # Otherwise any "in Japanese" sets the `language`.

    def parameters(self, tool: ReadyTool) -> Schema:
        if self.show_every_description or tool.schema_is_final:
            return tool.parameters
        return without_optional_nulls(tool.parameters)

    def arguments(self, parameters: Schema) -> list[Argument]:
        """Return the lines that the text prompt lists under a tool."""
        return (all_arguments if self.show_every_description else top_arguments)(parameters)

    def function_parameters(self, parameters: Schema) -> Schema:
        """Return the schema that the graph engine sends."""
        if self.show_every_description:
            return for_tool_calling(with_null_types(parameters))
        return parameters


VERSIONS = {
    1: Renderer(),
    2: Renderer(name_lone_argument=True),
    3: Renderer(name_lone_argument=True, show_every_description=True),
    4: Renderer(name_lone_argument=True, show_every_description=True, show_earlier_results=True),
    5: Renderer(*[True] * 5),
}
