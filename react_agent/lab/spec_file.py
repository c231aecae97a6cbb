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


def with_paths(table: Mapping[str, Any], move: Callable[[Path], object]) -> dict[str, Any]:
    """Apply `move` to each path among a table's own values."""

    def moved(path: object) -> str:
        return str(move(Path(str(path)).expanduser()))

    changed = dict(table)
    for key in table.keys() & {"questions", "questions_from", "scorer", "env_file", "prompt"}:
        if isinstance(value := table[key], str | Path) and value:
            is_shipped = key == "prompt" and (built_in_ref(str(value)) or "@" in Path(value).name)
            changed[key] = value if is_shipped else moved(value)
    if "tools" in table:
        items = as_list(table["tools"])
        changed["tools"] = [moved(i) if isinstance(i, str) and is_file(i) else i for i in items]
    return changed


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

    old, new = relative(read_tables(path) if path.exists() else {}), relative(tables)
    if old == new:
        return
    text = read_bytes(path).decode("utf-8-sig") if path.exists() else HEADER
    # tomlkit would add the next table to the end of a last line that has no line break.
    document = tomlkit.parse(text if text.endswith("\n") else f"{text}\n")
    if old.get("variant") and new.get("variant"):
        _update_variants(document["variant"], old.pop("variant"), new.pop("variant"))
    _update(document, old, new)
    Output(path, _SIGNATURE).write(tomlkit.dumps(document), keep=False if is_merged else None)


def without_edit(variants: list[dict[str, Any]], name: str) -> list[dict[str, Any]]:
    """Remove an edit and its ablations. The edits that were built on it now follow its parent."""
    parent = next(each.get("started_from") for each in variants if each.get("name") == name)
    return [
        each | {"started_from": parent or ""} if each.get("started_from") == name else each
        for each in variants
        if name != each.get("started_from" if "ablate" in each else "name")
    ]


def without_texts_of(variants: list[dict[str, Any]], name: str) -> list[dict[str, Any]]:
    """Take an edit's own texts out of the later edits that have only inherited them."""
    by_name = {each.get("name"): each for each in variants}
    parent = by_name.get(by_name[name].get("started_from"), variants[0])
    before = parent.get("descriptions", {})
    texts = by_name[name].get("descriptions", {}).items()
    inherited = {name: {key: text for key, text in texts if text != before.get(key)}}
    changed = []
    for each in variants:
        if passed_on := inherited.get(each.get("started_from", "")):
            own = dict(each.get("descriptions", {}))
            inherited[each["name"]] = dict(passed_on.items() & own.items())
            for key in inherited[each["name"]]:
                del own[key]
            restored = {key: before[key] for key in inherited[each["name"]] if key in before}
            each = each | {"descriptions": own | restored}
        changed.append(each)
    return changed


def is_ours(path: Path) -> bool:
    return not path.exists() or read_bytes(path).removeprefix(BOM_UTF8).startswith(_SIGNATURE)


def _update(table: Any, old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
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
        for line in re.findall(r"(?m)^#.*\n(?=(?:#.*\n|\s*\n)*\Z)", table.as_string()):
            tables[max(index - 1, 0)].add(comment(line[1:].strip()))
        del tables[index]
    tables.extend(waiting)


def _with_all_paths(spec: Mapping[str, Any], move: Callable[[Path], object]) -> dict[str, Any]:
    variants = [with_paths(variant, move) for variant in spec.get("variant", ())]
    base = with_paths(spec.get("base", {}), move)
    return with_paths(spec, move) | {"base": base, "variant": variants}
