"""Using a LangChain PromptTemplate of 2023 in place of a prompt set's template."""

from dataclasses import dataclass, replace
from typing import Any

from react_agent.prompting import loading
from react_agent.prompting.prompt_set import PromptSet
from react_agent.support.errors import UsageError

_REQUIRED = ("input", "agent_scratchpad")
_FILLED_IN = (*_REQUIRED, "tools", "tool_names")
_ROLES = {"system": "system", "ai": "assistant"}
_BASE = "books@3"  # It has no checks, which would not see the values in the template's variables.


@dataclass
class _JsonExample:
    """A JSON object from a tool's description, whose first key the template took for a variable."""

    key: str

    def __format__(self, rest: str) -> str:
        return f"{{{self.key}:{rest}}}"


def from_template(template: Any) -> PromptSet:
    """Make a set that has this template, and the descriptions and messages of a released set."""
    if not hasattr(template, "input_variables") or not hasattr(template, "format_prompt"):
        raise UsageError("prompt must be a prompt set's name or path, or a PromptTemplate.")
    names = _variables_of(template)
    if missing := [name for name in _REQUIRED if name not in names]:
        raise UsageError(f"The PromptTemplate needs the variable {{{missing[0]}}}.")
    parts = getattr(template, "messages", ())
    placeholders = {getattr(part, "variable_name", None) for part in parts}

    def render(question: str, scratchpad: str, **others: object) -> Any:
        values: dict[str, object] = {**others, "input": question, "agent_scratchpad": scratchpad}
        if "agent_scratchpad" in placeholders:
            values["agent_scratchpad"] = [("human", f"Thought:{scratchpad}")] if scratchpad else []
        values |= {name: _JsonExample(name) for name in names if _is_key(name)}
        if missing := [name for name in template.input_variables if name not in values]:
            raise UsageError(f"The PromptTemplate's variable {{{missing[0]}}} has no value.")
        used = {name: values[name] for name in names if name in values}
        return template.format_prompt(**used)

    def format_messages(**values: Any) -> list[tuple[Any, str]]:
        messages = render(**values).to_messages()
        return [(_ROLES.get(message.type, "user"), str(message.text)) for message in messages]

    base = loading.load(_BASE)
    source = getattr(template, "template", repr(parts))
    return replace(
        base,
        ref="PromptTemplate",
        content={**base.content, "template": source},
        format_template=lambda **values: str(render(**values).to_string()),
        format_messages=format_messages if parts else None,
    )


def extra_variables(template: object) -> list[str]:
    """Return the variables that the caller must give beside `input`, such as `chat_history`."""
    return [name for name in _variables_of(template) if not (name in _FILLED_IN or _is_key(name))]


def _variables_of(prompt: object) -> list[str]:
    required = getattr(prompt, "input_variables", ())
    optional = getattr(prompt, "optional_variables", ())
    return [*required, *optional]


def _is_key(variable: str) -> bool:
    return variable.lstrip().startswith(('"', "'"))
