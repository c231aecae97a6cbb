"""From `NAME@N`, `NAME` or a path to a prompt set."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from react_agent.prompting import stock
from react_agent.prompting.checking import FORMAT, check
from react_agent.prompting.prompt_set import PromptSet, merge
from react_agent.support.errors import UsageError, unknown
from react_agent.support.files import check_format, read_toml

DEFAULT = "books@1"
MAX_EXTENDS = 20

# Installed, the sets are inside the package. In a checkout they are beside it.
_INSTALLED = Path(__file__).parents[1] / "prompts"
_BUILT_IN = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2] / "prompts"


def load(ref: str | Path, folder: Path = Path()) -> PromptSet:
    return _load(str(ref), folder, depth=0)


@cache
def locked_hashes() -> dict[str, str]:
    """Every built-in set, with the hash that it had when it landed."""
    return read_toml(_BUILT_IN / "lock.toml")


def built_in_ref(ref: str) -> str | None:
    versions = [known for known in locked_hashes() if ref in (known, known.partition("@")[0])]
    return max(versions, key=lambda known: int(known.partition("@")[2]), default=None)


def _load(ref: str, folder: Path, depth: int) -> PromptSet:
    if known := built_in_ref(ref):
        name, _, version = known.partition("@")
        own = read_toml(_BUILT_IN / name / f"v{version}.toml")
        return PromptSet(known, _resolve(own, folder, depth))
    path = folder / Path(ref).expanduser()
    if not path.exists() and re.fullmatch(r"[\w-]*(@\w*)?", ref):
        raise unknown("prompt set", ref, locked_hashes())
    if depth > MAX_EXTENDS:
        raise UsageError(f"{path}: extends: the sets extend each other in a circle.")
    own = read_toml(path)
    check_format(own.get("format", FORMAT), FORMAT, path)
    if not isinstance(own.get("extends", ""), str):
        raise UsageError(f'{path}: extends: must be text, such as "{DEFAULT}".')
    try:
        content = _resolve(own, path.parent, depth)
    except UsageError as error:
        if ": extends: " in str(error):
            raise
        raise UsageError(f"{path}: extends: {error}") from None
    check(content, load(DEFAULT).content, path)
    return PromptSet(str(path), content)


def _resolve(own: dict[str, Any], folder: Path, depth: int) -> dict[str, Any]:
    own = {key: value for key, value in own.items() if key != "format"}
    if isinstance(own.get("template"), str):
        own["template"] = stock.fill_in(own["template"])
    parent = own.pop("extends", None)
    return merge(_load(parent, folder, depth + 1).content, own) if parent else own
