"""A loaded prompt set, and the one path by which its templates become text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from jinja2 import StrictUndefined, Template
from jinja2.sandbox import ImmutableSandboxedEnvironment

from react_agent.support.errors import UsageError
from react_agent.support.text import digest

JINJA = ImmutableSandboxedEnvironment(undefined=StrictUndefined, keep_trailing_newline=True)


class Listing(NamedTuple):
    """All that a model is told about a tool."""

    key: str
    name: str
    description: str


@dataclass(frozen=True)
class PromptSet:
    ref: str
    content: Mapping[str, Any]  # with `extends` resolved

    @property
    def sha256(self) -> str:
        return digest(self.content)

    def listing(self, key: str, description: str = "") -> Listing:
        entry = self.content["tools"].get(key, {})
        return Listing(key, entry.get("name", key), entry.get("description", description))

    def with_descriptions(self, descriptions: Mapping[str, str]) -> "PromptSet":
        changes = {key: {"description": text} for key, text in descriptions.items()}
        return replace(self, content=merge(self.content, {"tools": changes}))

    def prompt(self, tools: Sequence[Listing], question: str, scratchpad: str) -> str:
        return self._render(
            "template",
            self.content["template"],
            tools="\n".join(f"{tool.name}: {tool.description}" for tool in tools),
            tool_names=", ".join(tool.name for tool in tools),
            question=question,
            scratchpad=scratchpad,
        )

    def message(self, key: str, **values: object) -> str:
        return self._render(f"messages.{key}", self.content["messages"][key], **values)

    def _render(self, key: str, template: str, **values: object) -> str:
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
