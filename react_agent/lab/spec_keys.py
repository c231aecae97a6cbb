"""The keys that each table of a spec may have, and the type of each."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from react_agent.agent.options import DECLARED, Declared, Trait, options_that
from react_agent.lab.spec_file import with_paths
from react_agent.support.checking import table


def _kind_of(option: Declared) -> Any:
    # Options itself checks a choice, and suggests the nearest one.
    return str if option.choices else option.kind


_OPTIONS = {name: _kind_of(option) for name, option in DECLARED.items()}
_OPTIONS["ablate"] = str
# From Python, these may be the things themselves.
_OBJECTS = {*options_that(Trait.OBJECT), "questions", "scorer"}

TOP_KEYS = {
    "format": int,
    "concurrency": int,
    "seed": int,
    "questions": str,
    "questions_from": str,
    "ablate": str,
    "scorer": str,
    "measure": str,
    "from_flags": list[str],
    "first_call": bool,
    "both_orders": bool,
    "audit": bool,
    "repeats": Annotated[int, Meta(ge=1, le=1000)],
    "base": dict,
    "variant": list,
}
BASE_KEYS = _OPTIONS | {"model": str | list[str]}
VARIANT_KEYS = {"name": str, "tuned": bool, "started_from": str, **_OPTIONS}


def checked_table(
    given: object, kinds: dict[str, Any], path: Path | None, where: str = ""
) -> dict[str, Any]:
    """Check one table of the spec at `path`, and join the paths in it to that spec's folder.

    With no `path`, the table comes from Python.
    """
    if isinstance(given, Mapping):
        given = _with_python_names(given)
    allowed: dict[str, Any] = {}
    for key, kind in kinds.items():
        if not path and key in _OBJECTS:
            allowed[key] = Any
        elif kind:
            allowed[key] = kind
    checked = table(given, allowed, where)
    folder = path.parent if path else Path()
    return with_paths(checked, lambda file: folder / file)


def _with_python_names(given: Mapping[Any, Any]) -> dict[str, Any]:
    """Spell the keys with underscores, and drop those whose value is None."""
    renamed = {}
    for key, value in given.items():
        if value is not None:
            name = str(key).replace("-", "_")
            renamed[name] = value
    return renamed
