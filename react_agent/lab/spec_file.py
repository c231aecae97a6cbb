"""The paths in a spec, and writing the specs that the audit and the workbench keep."""

import os
from codecs import BOM_UTF8
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from react_agent.agent.options import as_list
from react_agent.prompting.loading import built_in_ref
from react_agent.prompting.writing import to_toml
from react_agent.support.files import read_bytes, read_toml
from react_agent.support.output import Output
from react_agent.toolsets.documents import is_file

HEADER = "# Written by react-agent. You may edit it.\n"
_MARK = b"# Written by react-agent."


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

    `is_merged` means that the tables were just read from it, so only its comments could be lost.
    """
    folder = path.parent.resolve()
    data = _with_all_paths(tables, lambda file: os.path.relpath(file.resolve(), folder))
    if path.exists() and _with_all_paths(read_toml(path), str) == data:
        return
    variants = (
        "\n[[variant]]\n" + to_toml({"variant": variant}).removeprefix("[variant]\n")
        for variant in data.pop("variant", ())
    )
    has_comments = path.exists() and b"#" in read_bytes(path).partition(b"\n")[2]
    keep = False if is_merged and not has_comments else None
    text = HEADER + to_toml(data) + "".join(variants)
    Output(path, _MARK).write(text, keep=keep)


def is_ours(path: Path) -> bool:
    return not path.exists() or read_bytes(path).removeprefix(BOM_UTF8).startswith(_MARK)


def _with_all_paths(spec: Mapping[str, Any], move: Callable[[Path], object]) -> dict[str, Any]:
    variants = [with_paths(variant, move) for variant in spec.get("variant", ())]
    base = with_paths(spec.get("base", {}), move)
    return with_paths(spec, move) | {"base": base, "variant": variants}
