"""How tools and earlier turns are written into a prompt. A released set keeps its renderer."""

from typing import NamedTuple

from react_agent.core.schema import Schema, for_tool_calling, with_null_types
from react_agent.core.tool import ReadyTool
from react_agent.prompting.arguments import (
    Argument,
    all_arguments,
    top_arguments,
    without_optional_nulls,
)


class Renderer(NamedTuple):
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
