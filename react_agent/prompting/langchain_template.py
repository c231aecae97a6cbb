"""Using a LangChain PromptTemplate of 2023 in place of a prompt set's template."""

from dataclasses import dataclass, replace
from typing import Any

from react_agent.prompting import loading
from react_agent.prompting.prompt_set import PromptSet
from react_agent.support.errors import UsageError

_REQUIRED = ("input", "agent_scratchpad")
_FILLED_IN = (*_REQUIRED, "tools", "tool_names")


@dataclass
class _JsonExample:
    """A JSON object from a tool's description, whose first key the template took for a variable."""

    key: str

    def __format__(self, rest: str) -> str:
        return f"{{{self.key}:{rest}}}"


def from_template(template: Any) -> PromptSet:
    """Make a set that has this template, and the default set's descriptions and messages."""
    if not hasattr(template, "input_variables") or not hasattr(template, "template"):
        raise UsageError("prompt must be a prompt set's name or path, or a PromptTemplate.")
    if missing := [name for name in _REQUIRED if name not in template.input_variables]:
        raise UsageError(f"The PromptTemplate needs the variable {{{missing[0]}}}.")

    def format_template(question: str, scratchpad: str, **others: str) -> str:
        values: dict[str, object] = {**others, "input": question, "agent_scratchpad": scratchpad}
        values |= {name: _JsonExample(name) for name in template.input_variables if _is_key(name)}
        if missing := [name for name in template.input_variables if name not in values]:
            raise UsageError(f"The PromptTemplate's variable {{{missing[0]}}} has no value.")
        return str(template.format(**{name: values[name] for name in template.input_variables}))

    base = loading.load(loading.DEFAULT)
    content = {**base.content, "template": template.template}
    return replace(base, ref="PromptTemplate", content=content, format_template=format_template)


def extra_variables(template: object) -> list[str]:
    """Return the variables that the caller must give beside `input`, such as `chat_history`."""
    names = getattr(template, "input_variables", ())
    return [name for name in names if name not in _FILLED_IN and not _is_key(name)]


def _is_key(variable: str) -> bool:
    return variable.lstrip().startswith(('"', "'"))
