"""Prompt sets as files: loading one by `NAME@N`, `NAME` or a path, and writing one to edit."""

import re
import runpy
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import tomli_w

from react_agent.files.reading import check_format, read_toml
from react_agent.older_releases import records as older_records
from react_agent.prompting.checking import FORMAT, check
from react_agent.prompting.listing import VERSIONS, Renderer
from react_agent.prompting.prompt_set import PromptSet, merge
from react_agent.support.errors import UsageError, prefixed, unknown

DEFAULT = "books@6"
MAX_EXTENDS = 20

# The sets that brought new messages, oldest first.
_MESSAGE_SOURCES = (
    "books@1",
    "books@2",
    "tools@1",
    "tools@2",
    "tools-local@2",
    "tools@3",
    "tools-local@3",
    "tools-adapter@1",
    "tools@4",
)

# Installed, the sets are inside the package. In a checkout they are beside it.
_INSTALLED = Path(__file__).parents[1] / "prompts"
_BUILT_IN = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2] / "prompts"

_HEADER = """\
# Edit freely, and pass this file to --prompt. What you delete is taken from `extends`.
# The template and the messages are Jinja; descriptions are plain text.
"""


def default_ref(
    *, has_book_tools: bool, has_users_tools: bool, needs_examples: bool, has_adapter: bool
) -> str:
    if has_adapter:
        return "books-adapter@1" if has_book_tools else "tools-adapter@1"
    if needs_examples:
        return "books-local@4" if has_book_tools and not has_users_tools else "tools-local@3"
    return DEFAULT if has_book_tools else "tools@4"


@cache
def locked_hashes() -> dict[str, str]:
    """Return every shipped set, with the hash that it had when it was released."""
    return read_toml(_BUILT_IN / "lock.toml")


def built_in_ref(ref: str) -> str | None:
    """Return the shipped set that `NAME@N` names, or the newest that `NAME` does."""
    if ref in locked_hashes():
        return ref
    versions = {}
    for known in locked_hashes():
        name, _, version = known.partition("@")
        if name == ref:
            versions[int(version)] = known
    return versions[max(versions)] if versions else None


def means_this_set(given: object, stored_ref: str) -> bool:
    """Tell whether stored work is to keep its shipped set: no other version has been asked for."""
    family = stored_ref.partition("@")[0]
    return bool(built_in_ref(stored_ref)) and given in (None, family)


def load(ref: str, folder: Path = Path(), depth: int = 0) -> PromptSet:
    if known := built_in_ref(ref):
        return _shipped(known)
    path = folder / Path(ref).expanduser()
    looks_like_a_name = re.fullmatch(r"[\w-]*(@\w*)?", ref)
    if looks_like_a_name and not path.exists():
        raise unknown("prompt set", ref, locked_hashes())
    if depth > MAX_EXTENDS:
        raise UsageError(f"{path}: extends: the sets extend each other in a circle.")
    own = read_toml(path)
    check_format(own.get("format", FORMAT), FORMAT, path)
    if not isinstance(own.get("extends", ""), str):
        raise UsageError(f'{path}: extends: must be text, such as "{DEFAULT}".')
    try:
        loaded = _resolve(str(path), own, path.parent, depth)
    except UsageError as error:
        if ": extends: " in str(error):
            raise
        raise UsageError(f"{path}: extends: {error}") from None
    shipped_messages = [_read_shipped(source)["messages"] for source in _MESSAGE_SOURCES]
    with prefixed(f"{path}: "):
        check(loaded.content, shipped_messages)
    return loaded


@cache
def _shipped(ref: str) -> PromptSet:
    loaded = _resolve(ref, _read_shipped(ref), Path(), depth=0)
    defaults = {**loaded.defaults, **older_records.ADDED_TO_PROMPT_SETS.get(ref, {})}
    return replace(loaded, shipped=ref, shipped_content=loaded.content, defaults=defaults)


@cache
def _read_shipped(ref: str) -> dict[str, Any]:
    name, _, version = ref.partition("@")
    return read_toml(_BUILT_IN / name / f"v{version}.toml")


@cache
def _defaults() -> dict[str, Any]:
    """Return the messages, as each first shipped, and the descriptions for sets that lack them."""
    messages: dict[str, str] = {}
    for source in reversed(_MESSAGE_SOURCES):
        messages |= _read_shipped(source).get("messages", {})
    tools = _read_shipped("tools@2")["tools"] | _read_shipped("books@2")["tools"]
    return {"messages": messages, "tools": tools}


def _resolve(ref: str, own: dict[str, Any], folder: Path, depth: int) -> PromptSet:
    own = {key: value for key, value in own.items() if key != "format"}
    if isinstance(own.get("template"), str):
        own["template"] = with_langchains_wording(own["template"])
    if parent := own.pop("extends", None):
        base = load(parent, folder, depth + 1)
        renderer = _renderer(own, base.renderer)
        return replace(base, ref=ref, content=merge(base.content, own), renderer=renderer)
    return PromptSet(ref, own, _defaults(), _renderer(own, VERSIONS[1]))


def _renderer(own: dict[str, Any], inherited: Renderer) -> Renderer:
    for version, renderer in VERSIONS.items():
        if version == own.get("renderer"):  # It is not checked yet, and may be any value.
            return renderer
    flags = {flag: bool(own[flag]) for flag in older_records.RENDERER_FLAGS if flag in own}
    return inherited._replace(**flags)


@cache
def with_langchains_wording(template: str) -> str:
    """Fill in LangChain's own words of 2023, which `legacy@1` borrows and does not copy."""
    if "${langchain." not in template:
        return template
    # Importing this file would import the whole package; running it alone takes no time.
    package = find_spec("langchain_classic")
    assert package and package.origin
    file = Path(package.origin).parent / "agents/mrkl/prompt.py"
    constants = runpy.run_path(str(file))
    ours = {"tool_names": "tool_names", "input": "question", "agent_scratchpad": "scratchpad"}
    variables = {theirs: f"{{{{ {own} }}}}" for theirs, own in ours.items()}
    for name in ("PREFIX", "FORMAT_INSTRUCTIONS", "SUFFIX"):
        wording = constants[name].format(**variables)
        template = template.replace(f"${{langchain.{name}}}", wording)
    return template


def to_toml(content: Mapping[str, Any]) -> str:
    return tomli_w.dumps(content, multiline_strings=True)


def editable_copy(source: PromptSet) -> str:
    extends = {"extends": source.shipped} if source.shipped else {}
    return _HEADER + to_toml({"format": FORMAT, **extends, **source.content})
