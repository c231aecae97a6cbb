"""A loaded prompt set, and the one path by which its templates become text."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

from jinja2 import StrictUndefined, Template
from jinja2.sandbox import ImmutableSandboxedEnvironment

from react_agent.core.tool import ReadyTool, Result
from react_agent.prompting.listing import Listing, Renderer, with_field_descriptions
from react_agent.schemas.walking import Schema, field_paths
from react_agent.support.errors import UsageError
from react_agent.support.text import digest, to_json

JINJA = ImmutableSandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True)
_EXAMPLE_LINE = re.compile("(?:Question|Thought|Action|Action Input|Observation|Final Answer):")


@dataclass(frozen=True)
class PromptSet:
    """Every word that the model is told: the template, the descriptions and the messages."""

    ref: str
    content: Mapping[str, Any]  # What `extends` names is merged in. The hash covers this.
    defaults: Mapping[str, Any]  # These fill in what the set does not say.
    renderer: Renderer
    shipped: str | None = None  # The shipped set that it is, or that it extends.
    shipped_content: Mapping[str, Any] = field(default_factory=dict)
    format_template: Callable[..., str] | None = None  # It renders a LangChain PromptTemplate.
    # It renders a ChatPromptTemplate, as pairs of a role and a text.
    format_messages: Callable[..., list[tuple[Any, str]]] | None = None

    @cached_property
    def sha256(self) -> str:
        return digest(self.content)

    @cached_property
    def users_words(self) -> str:
        """The lines that a user has added to the template or the system message, but no example."""
        shipped = set(_lines(self.shipped_content))
        own = (line for line in _lines(self.content) if line not in shipped)
        return "\n".join(line for line in own if not _EXAMPLE_LINE.match(line))

    def uses(self, key: str, variable: str) -> bool:
        """Tell whether the template, or the message with this key, uses a variable."""
        if key == "template":
            text = self.content["template"]
        else:
            text = self.content["messages"].get(key, "")
        return bool(re.search(rf"\{{[^{{}}]*\b{variable}\b[^{{}}]*\}}", text))

    def is_on(self, flag: str) -> bool:
        return bool(self.content.get(flag, self.defaults.get(flag)))

    def has_message(self, key: str) -> bool:
        """Tell whether the set has this message itself, which is what turns a check on."""
        return bool(self.content["messages"].get(key))

    def with_descriptions(
        self, descriptions: Mapping[str, str], tool_keys: Collection[str]
    ) -> "PromptSet":
        """Replace descriptions. A tool's key may hold a slash, so `tool_keys` are needed."""
        content = self.content
        for key, text in descriptions.items():
            tool = tool_of(key, tool_keys)
            path = key[len(tool) + 1 :]
            change = {"arguments": {path: text}} if path else {"description": text}
            content = merge(content, {"tools": {tool: change}})
        return replace(self, content=content)

    def listing(self, tool: ReadyTool) -> Listing:
        """Return a tool under the name and the descriptions that this set gives it."""
        entry = self._entry_for(tool)
        parameters = self.renderer.parameters(tool)
        described = {}
        if "arguments" in entry:
            paths = dict(field_paths(parameters))
            described = {path: text for path, text in entry["arguments"].items() if path in paths}
        return Listing(
            tool,
            name=entry.get("name", tool.name or tool.key),
            description=entry.get("description", tool.description),
            parameters=with_field_descriptions(parameters, described),
            lists_arguments=bool(described) or self._always_lists_arguments(tool, parameters),
        )

    def _entry_for(self, tool: ReadyTool) -> dict[str, Any]:
        """Return what this set says under `[tools.KEY]`."""
        entry: dict[str, Any] = self.content["tools"].get(tool.key, {})
        if not tool.built_in:  # A shipped description is about our own tool of that name.
            shipped = self.shipped_content.get("tools", {}).get(tool.key, {})
            return {part: text for part, text in entry.items() if text != shipped.get(part)}
        if self.renderer.show_every_description:
            default = self.defaults["tools"].get(tool.key, {})
            return {**default, **entry}
        return entry

    def _always_lists_arguments(self, tool: ReadyTool, parameters: Schema) -> bool:
        if tool.takes_bare_text:
            return False
        if self.renderer.show_every_description:
            return True
        text_field = parameters.get("properties", {}).get(tool.text_argument, {})
        takes_one_string = text_field.get("type") == "string"
        return not tool.built_in and not takes_one_string

    def tool_list(self, listings: Sequence[Listing]) -> str:
        """Render the tools. Every step has the same list, so the last one is kept."""
        last_listings, text = self._last_tool_list[0]
        if listings is not last_listings:
            lines = [*map(self.tool_entry, listings), *self.server_instructions(listings)]
            text = "\n".join(lines)
            self._last_tool_list[0] = listings, text
        return text

    @cached_property
    def _last_tool_list(self) -> list[tuple[Sequence[Listing] | None, str]]:
        """A list of one item, so that a frozen set can replace it."""
        return [(None, "")]

    def tool_entry(self, listing: Listing) -> str:
        entry = f"{listing.name}: {listing.description}"
        if not listing.lists_arguments:
            return entry
        arguments = self.renderer.arguments(listing.parameters)
        is_lone = bool(listing.tool.text_argument)
        text = self.message("arguments", arguments=arguments, lone=is_lone)
        starts_a_line = text.startswith("\n") and self.renderer.show_every_description
        return entry + text if starts_a_line else f"{entry} {text}"

    def server_instructions(self, listings: Sequence[Listing]) -> list[str]:
        """Return what each MCP server says about its tools as a whole."""
        if not self.renderer.show_every_description:
            return []
        by_server = {listing.tool.server: listing.tool.instructions for listing in listings}
        return [
            self.message("instructions", server=server, detail=text)
            for server, text in by_server.items()
            if text
        ]

    def prompt(self, **values: object) -> str:
        """Render the template from `tools`, `tool_names`, `question` and `scratchpad`."""
        if self.format_template:
            return self.format_template(**values)
        return self._render("template", self.content["template"], **values)

    def message(self, key: str, /, **values: object) -> str:
        template = self.content["messages"].get(key, self.defaults["messages"][key])
        return self._render(f"messages.{key}", template, **values)

    def cause(self, key: str | None, detail: str) -> str:
        """Word a fault that we have found. With no key, it is a validator's, in its own words."""
        return self.message(key, detail=detail, tool_names="") if key else detail

    def observation(self, result: Result) -> str:
        if not result.message:
            return result.text
        detail = self.cause(result.cause, result.text)
        words = self.message(result.message, detail=detail, tool_names="")
        if result.code:
            return to_json({"error": result.code, "hint": words})
        return words

    def _render(self, key: str, template: str, /, **values: object) -> str:
        if "{" not in template:
            return template
        try:
            return _compile(template).render(values)
        except Exception as error:  # A template can raise whatever its expressions do.
            raise UsageError(f"{self.ref}: {key}: {error}.") from None


def tool_of(key: str, tool_keys: Collection[str]) -> str:
    """Return the tool that a description's key belongs to."""
    owners = (tool for tool in tool_keys if f"{key}/".startswith(f"{tool}/"))
    return max(owners, key=len, default=key.partition("/")[0])


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = merge(base[key], value)
        else:
            merged[key] = value
    return merged


def _lines(content: Mapping[str, Any]) -> list[str]:
    system = content.get("messages", {}).get("system", "")
    return f"{content.get('template', '')}\n{system}".splitlines()


@cache
def _compile(template: str) -> Template:
    return JINJA.from_string(template)
