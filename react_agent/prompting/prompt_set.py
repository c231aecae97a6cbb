"""A loaded prompt set, and the one path by which its templates become text."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

from jinja2 import StrictUndefined, Template
from jinja2.sandbox import ImmutableSandboxedEnvironment

from react_agent.core.tool import ReadyTool, Result
from react_agent.prompting.arguments import arguments_of
from react_agent.support.errors import UsageError
from react_agent.support.text import digest, to_json

JINJA = ImmutableSandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True)


class Listing(NamedTuple):
    """A tool, and all that a model is told about it."""

    tool: ReadyTool
    name: str
    description: str
    parameters: Mapping[str, Any]
    spells_out: bool  # whether the text prompt lists its arguments

    @property
    def descriptions(self) -> dict[str, str]:
        """Keyed TOOL and TOOL/ARGUMENT."""
        return {self.tool.key: self.description} | {
            f"{self.tool.key}/{name}": part.get("description", "")
            for name, part in self.parameters.get("properties", {}).items()
        }


@dataclass(frozen=True)
class PromptSet:
    ref: str
    content: Mapping[str, Any]  # with `extends` resolved
    fallback: Mapping[str, Any]  # for what the set is too old to have
    shipped: str | None = None  # the shipped set that it is, or extends
    shipped_tools: Mapping[str, Any] = field(default_factory=dict)

    @property
    def sha256(self) -> str:
        return digest(self.content)

    @property
    def guide_words(self) -> list[str]:
        words: str = self.content.get("guide", {}).get("words", self.fallback["guide"]["words"])
        return words.split()

    def listing(self, tool: ReadyTool) -> Listing:
        entry = self.content["tools"].get(tool.key, {})
        if tool.own:  # what we ship describes our own tool of that name
            shipped = self.shipped_tools.get(tool.key, {})
            entry = {part: text for part, text in entry.items() if text != shipped.get(part)}
        described = {
            name: {"description": text}
            for name, text in entry.get("arguments", {}).items()
            if name in tool.parameters.get("properties", ())
        }
        return Listing(
            tool,
            entry.get("name", tool.name or tool.key),
            entry.get("description", tool.description),
            merge(tool.parameters, {"properties": described}) if described else tool.parameters,
            spells_out=bool(described) or (tool.own and not tool.text_argument),
        )

    def with_descriptions(
        self, descriptions: Mapping[str, str], keys: Collection[str]
    ) -> "PromptSet":
        """`keys` are the tools' own, since one of them may hold a slash."""
        content = self.content
        for key, text in descriptions.items():
            tool, _, argument = key.rpartition("/")
            is_argument = tool and key not in keys
            change = (
                {tool: {"arguments": {argument: text}}}
                if is_argument
                else {key: {"description": text}}
            )
            content = merge(content, {"tools": change})
        return replace(self, content=content)

    def prompt(self, tools: Sequence[Listing], question: str, scratchpad: str) -> str:
        return self._render(
            "template",
            self.content["template"],
            tools="\n".join(map(self._entry, tools)),
            tool_names=", ".join(tool.name for tool in tools),
            question=question,
            scratchpad=scratchpad,
        )

    def message(self, key: str, /, **values: object) -> str:
        template = self.content["messages"].get(key, self.fallback["messages"][key])
        return self._render(f"messages.{key}", template, **values)

    def observation(self, result: Result) -> str:
        if not result.message:
            return result.text
        words = self.message(result.message, detail=result.text, tool_names="")
        return to_json({"error": result.code, "hint": words}) if result.code else words

    def _entry(self, tool: Listing) -> str:
        entry = f"{tool.name}: {tool.description}"
        if not tool.spells_out:
            return entry
        return f"{entry} {self.message('arguments', arguments=arguments_of(tool.parameters))}"

    def _render(self, key: str, template: str, /, **values: object) -> str:
        if "{" not in template:
            return template
        try:
            return _compile(template).render(values)
        except Exception as error:  # a template can raise whatever its expressions do
            raise UsageError(f"{self.ref}: {key}: {error}.") from None


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = merge(base[key], value) if both_tables else value
    return merged


@cache
def _compile(template: str) -> Template:
    return JINJA.from_string(template)
