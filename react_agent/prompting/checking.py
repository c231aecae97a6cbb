"""The schema of a prompt set, and what is wrong with a user's, before a model is called."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any

from jinja2 import TemplateSyntaxError, meta
from msgspec import Meta

from react_agent.older_releases.records import RENDERER_FLAGS
from react_agent.prompting.listing import VERSIONS, Listing
from react_agent.prompting.prompt_set import JINJA, PromptSet
from react_agent.schemas.walking import field_paths
from react_agent.support.checking import table
from react_agent.support.errors import UsageError, unknown

FORMAT = 1

_TOP = {
    "template": str,
    "tools": dict,
    "messages": dict,
    # Released sets and their copies hold these two, which nothing reads.
    "guide": dict,
    "quote_question": bool,
    "renderer": Annotated[int, Meta(ge=min(VERSIONS), le=max(VERSIONS))],
    "has_examples": bool,
    "short_records": bool,
    **dict.fromkeys(RENDERER_FLAGS, bool),
}
_REQUIRED = ("template", "tools", "messages")
_TOOL = {"name": str, "description": str, "arguments": dict[str, str]}
_TEMPLATE_VARIABLES = {"tools", "tool_names", "question", "language", "instructions", "scratchpad"}
_ANY_MESSAGE = {"tool_names", "detail"}


def check(content: Mapping[str, Any], shipped: Sequence[Mapping[str, str]]) -> None:
    """Check a user's set. The `shipped` sets' messages show which keys and variables exist."""
    table(content, _TOP)
    for key in _REQUIRED:
        if key not in content:
            raise UsageError(f'{key}: it is missing. Add it, or set extends = "books@6".')
    _check_template(content["template"])
    _check_messages(content["messages"], shipped)
    for key, tool in content["tools"].items():
        entry = table(tool, _TOOL, f"tools.{key}.")
        name = entry.get("name", key)
        if not name or name != name.strip() or not name.isprintable():
            raise UsageError(f"tools.{key}.name: it must be one line, with no space at its ends.")


def _check_template(template: str) -> None:
    used = _variables(template, "template", _TEMPLATE_VARIABLES)
    missing = {"question", "scratchpad"} - used
    if missing:
        raise UsageError(f"template: it must hold {{{{ {min(missing)} }}}}.")


def _check_messages(own: Mapping[str, Any], shipped: Sequence[Mapping[str, str]]) -> None:
    kinds = {key: str for messages in shipped for key in messages}
    for key, text in table(own, kinds, "messages.").items():
        allowed = set(_ANY_MESSAGE)
        for messages in shipped:
            allowed |= _variables(messages.get(key, ""), key, allowed=None)
        _variables(text, f"messages.{key}", allowed)


def check_tool_keys(
    prompts: PromptSet, listings: Sequence[Listing], also_known: Collection[str]
) -> None:
    """Refuse a description that no model would see, since its key names no tool or argument."""
    offered = {listing.tool.key: listing for listing in listings}
    known = [*offered, *also_known, *prompts.defaults["tools"]]
    shipped = prompts.shipped_content.get("tools", {})
    for key, entry in prompts.content["tools"].items():
        where = f"{prompts.ref}: tools.{key}: "
        if key not in known:
            for own_key, listing in offered.items():
                if listing.name == key:
                    raise UsageError(f"{where}That is a name. Write its key: [tools.{own_key}].")
            raise UsageError(f"{where}{unknown('tool', key, offered)}")
        if key not in offered:
            continue
        paths = dict(field_paths(offered[key].parameters))
        shipped_arguments = shipped.get(key, {}).get("arguments", {})
        for path in entry.get("arguments", {}):
            if path not in paths and path not in shipped_arguments:
                raise UsageError(f"{where}{unknown('argument', path, paths)}")


def _variables(template: str, key: str, allowed: set[str] | None) -> set[str]:
    """Return the variables of a template, and refuse any that is not allowed."""
    if "{" not in template:
        return set()
    try:
        used = meta.find_undeclared_variables(JINJA.parse(template))
    except TemplateSyntaxError as error:
        raise UsageError(f"{key}: line {error.lineno}: {error.message}") from None
    if allowed is not None and not used <= allowed:
        first_unknown = min(used - allowed)
        raise UsageError(f"{key}: {unknown('variable', first_unknown, sorted(allowed))}")
    return used
