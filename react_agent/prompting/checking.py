"""Finding what is wrong with a user's prompt set before a model is called."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import TemplateSyntaxError, meta

from react_agent.prompting.prompt_set import JINJA
from react_agent.support.errors import UsageError, unknown

FORMAT = 1

_TEMPLATE_VARIABLES = {"tools", "tool_names", "question", "scratchpad"}
_ANY_MESSAGE = {"tool_names", "detail"}
_TOOL = {"name": "", "description": ""}
_FIELD = {"called": [""], "en": "", "ja": ""}


def check(content: Mapping[str, Any], model: Mapping[str, Any], path: Path) -> None:
    """`model` is a complete set: `content` must have its shape."""
    try:
        _check_shape(content, model, "")
        used = _variables(content["template"], "template", _TEMPLATE_VARIABLES)
        if missing := {"question", "scratchpad"} - used:
            raise UsageError(f"template: it must hold {{{{ {min(missing)} }}}}.")
        for key, text in content["messages"].items():
            allowed = _ANY_MESSAGE | _variables(model["messages"][key], key, None)
            _variables(text, f"messages.{key}", allowed)
        for key, tool in content["tools"].items():
            name = tool.get("name", key)
            if not name or name != name.strip() or not name.isprintable():
                raise UsageError(
                    f"tools.{key}.name: it must be one line, with no space at its ends."
                )
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _check_shape(value: object, model: object, key: str, *, complete: bool = True) -> None:
    if isinstance(model, str) and not isinstance(value, str):
        raise UsageError(f"{key}: it must be text.")
    if isinstance(model, list) and not (
        isinstance(value, list) and value and all(isinstance(item, str) and item for item in value)
    ):
        raise UsageError(f"{key}: it must be a list of texts.")
    if not isinstance(model, dict):
        return
    if not isinstance(value, dict):
        raise UsageError(f"{key}: it must be a table.")
    # Users' own tools, and their values, add entries to these tables.
    entry = {"tools": _TOOL, "guide.fields": _FIELD, "guide.thoughts": ""}.get(key)
    prefix = f"{key}." if key else ""
    for name, item in value.items():
        if entry is None and name not in model:
            raise UsageError(f"{prefix}{name}: {unknown('key', name, model)}")
        _check_shape(
            item, model[name] if entry is None else entry, prefix + name, complete=entry is None
        )
    if complete and entry is None and (missing := [name for name in model if name not in value]):
        raise UsageError(
            f'{prefix}{missing[0]}: it is missing. Add it, or set extends = "books@1".'
        )


def _variables(template: str, key: str, allowed: set[str] | None) -> set[str]:
    try:
        used = meta.find_undeclared_variables(JINJA.parse(template)) if "{" in template else set()
    except TemplateSyntaxError as error:
        raise UsageError(f"{key}: line {error.lineno}: {error.message}") from None
    if allowed is not None and (strange := used - allowed):
        raise UsageError(f"{key}: {unknown('variable', min(strange), sorted(allowed))}")
    return used
