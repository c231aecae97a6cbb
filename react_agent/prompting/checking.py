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
    used = _variables(content["template"], "template", _TEMPLATE_VARIABLES)
    if missing := {"question", "scratchpad"} - used:
        raise UsageError(f"template: it must hold {{{{ {min(missing)} }}}}.")
    kinds = {key: str for messages in shipped for key in messages}
    for key, text in table(content["messages"], kinds, "messages.").items():
        known = (_variables(messages.get(key, ""), key, None) for messages in shipped)
        _variables(text, f"messages.{key}", _ANY_MESSAGE.union(*known))
    for key, tool in content["tools"].items():
        name = table(tool, _TOOL, f"tools.{key}.").get("name", key)
        if not name or name != name.strip() or not name.isprintable():
            raise UsageError(f"tools.{key}.name: it must be one line, with no space at its ends.")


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
            meant = next((own for own, listing in offered.items() if listing.name == key), None)
            cause = f"That is a name. Write its key: [tools.{meant}]." if meant else ""
            raise UsageError(f"{where}{cause or unknown('tool', key, offered)}")
        paths = dict(field_paths(offered[key].parameters)) if key in offered else None
        for path in entry.get("arguments", {}).keys() - shipped.get(key, {}).get("arguments", {}):
            if paths is not None and path not in paths:
                raise UsageError(f"{where}{unknown('argument', path, paths)}")


def _variables(template: str, key: str, allowed: set[str] | None) -> set[str]:
    try:
        used = meta.find_undeclared_variables(JINJA.parse(template)) if "{" in template else set()
    except TemplateSyntaxError as error:
        raise UsageError(f"{key}: line {error.lineno}: {error.message}") from None
    if allowed is not None and (strange := used - allowed):
        raise UsageError(f"{key}: {unknown('variable', min(strange), sorted(allowed))}")
    return used
