"""The paths in a spec, and writing the specs that the audit and the workbench keep."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from react_agent.agent.options import as_list
from react_agent.files.documents import is_file
from react_agent.files.output import Output
from react_agent.files.paths import relative_path
from react_agent.files.reading import read_bytes, read_toml
from react_agent.prompting.loading import built_in_ref

HEADER = "# Written by react-agent. You may edit it.\n"
_SIGNATURE = b"# Written by react-agent."
_PATH_KEYS = {"questions", "questions_from", "scorer", "env_file", "prompt"}
_TRAILING_COMMENT = re.compile(r"(?m)^#.*\n(?=(?:#.*\n|\s*\n)*\Z)")


def with_paths(table: Mapping[str, Any], move: Callable[[Path], object]) -> dict[str, Any]:
    """Apply `move` to each path among a table's own values."""

    def moved(path: object) -> str:
        expanded = Path(str(path)).expanduser()
        return str(move(expanded))

    changed = dict(table)
    for key in table.keys() & _PATH_KEYS:
        value = table[key]
        if not isinstance(value, str | Path) or not value:
            continue
        if key == "prompt" and _is_shipped_prompt(value):
            continue
        changed[key] = moved(value)
    if "tools" in table:
        tools = []
        for item in as_list(table["tools"]):
            if isinstance(item, str) and is_file(item):
                tools.append(moved(item))
            else:
                tools.append(item)
        changed["tools"] = tools
    return changed


def _is_shipped_prompt(prompt: str | Path) -> bool:
    """Tell the name of a built-in prompt set from the path of a file."""
    return bool(built_in_ref(str(prompt))) or "@" in Path(prompt).name


def read_tables(path: Path) -> dict[str, Any]:
    """Read a spec, with its paths made absolute."""
    return _with_all_paths(read_toml(path), lambda file: (path.parent / file).resolve())


def write_tables(path: Path, tables: Mapping[str, Any], *, is_merged: bool = False) -> None:
    """Write a spec with relative paths, so that it can be committed and run elsewhere.

    Only the values that differ are touched, so the user's comments stay. `is_merged` means that
    the tables were just read from this file, so that nothing else in it can be lost.
    """
    import tomlkit

    folder = path.parent.resolve()

    def relative(spec: Mapping[str, Any]) -> dict[str, Any]:
        moved = _with_all_paths(spec, lambda file: relative_path(file, folder))
        return {key: value for key, value in moved.items() if value not in ({}, [])}

    saved = read_tables(path) if path.exists() else {}
    old = relative(saved)
    new = relative(tables)
    if old == new:
        return
    text = read_bytes(path).decode("utf-8-sig") if path.exists() else HEADER
    # tomlkit would add the next table to the end of a last line that has no line break.
    if not text.endswith("\n"):
        text += "\n"
    document = tomlkit.parse(text)
    if old.get("variant") and new.get("variant"):
        _update_variants(document["variant"], old.pop("variant"), new.pop("variant"))
    _update(document, old, new)
    keep = False if is_merged else None
    Output(path, _SIGNATURE).write(tomlkit.dumps(document), keep=keep)


def without_edit(variants: list[dict[str, Any]], name: str) -> list[dict[str, Any]]:
    """Remove an edit and its ablations. The edits that were built on it now follow its parent."""
    edit = next(variant for variant in variants if variant.get("name") == name)
    parent = edit.get("started_from") or ""
    kept = []
    for variant in variants:
        is_built_on_it = variant.get("started_from") == name
        if "ablate" in variant:
            is_removed = is_built_on_it
        else:
            is_removed = variant.get("name") == name
        if is_removed:
            continue
        if is_built_on_it:
            variant = variant | {"started_from": parent}
        kept.append(variant)
    return kept


def without_texts_of(variants: list[dict[str, Any]], name: str) -> list[dict[str, Any]]:
    """Take an edit's own texts out of the later edits that have only inherited them."""
    by_name = {variant.get("name"): variant for variant in variants}
    edit = by_name[name]
    parent = by_name.get(edit.get("started_from"), variants[0])
    before = parent.get("descriptions", {})
    after = edit.get("descriptions", {})
    edited = {key: text for key, text in after.items() if text != before.get(key)}

    # Which of the edit's texts each variant has, and so passes on to those built on it.
    passed_on = {name: edited}
    changed = []
    for variant in variants:
        from_parent = passed_on.get(variant.get("started_from", ""))
        if not from_parent:
            changed.append(variant)
            continue
        texts = variant.get("descriptions", {})
        inherited = dict(from_parent.items() & texts.items())  # The same key and the same text.
        passed_on[variant["name"]] = inherited
        own = {key: text for key, text in texts.items() if key not in inherited}
        restored = {key: before[key] for key in inherited if key in before}
        changed.append(variant | {"descriptions": own | restored})
    return changed


def is_ours(path: Path) -> bool:
    """Tell whether a spec may be written here: there is no file, or it has our header."""
    if not path.exists():
        return True
    content = read_bytes(path).removeprefix(BOM_UTF8)
    return content.startswith(_SIGNATURE)


def _update(table: Any, old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    """Change a TOML table in place, only where `new` differs from `old`."""
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update(table[key], old[key], value)
        elif old.get(key) != value:
            table[key] = value


def _update_variants(tables: Any, old: list[dict[str, Any]], new: list[dict[str, Any]]) -> None:
    """Match the variants by their names. New ones are only ever added at the end."""
    from tomlkit import comment

    waiting = list(new)
    for table, before in zip(list(tables), old, strict=True):
        if waiting and waiting[0].get("name") == before.get("name"):
            _update(table, before, waiting.pop(0))
            continue
        index = next(place for place, other in enumerate(tables) if other is table)
        # tomlkit gives a table the comments above the next one, which must outlive it.
        previous = tables[max(index - 1, 0)]
        for line in _TRAILING_COMMENT.findall(table.as_string()):
            text = line.removeprefix("#").strip()
            previous.add(comment(text))
        del tables[index]
    tables.extend(waiting)


def _with_all_paths(spec: Mapping[str, Any], move: Callable[[Path], object]) -> dict[str, Any]:
    """Apply `move` to the paths at a spec's top, in its base and in its variants."""
    variants = [with_paths(variant, move) for variant in spec.get("variant", ())]
    base = with_paths(spec.get("base", {}), move)
    return with_paths(spec, move) | {"base": base, "variant": variants}
