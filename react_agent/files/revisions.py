"""Hashes of a user's code and of what it uses, so that an edit invalidates stored results."""

import ast
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from react_agent.support.text import digest

_OUR_PACKAGE = Path(__file__).resolve().parents[1]


def source_hash(function: Any) -> str:
    try:
        return digest(inspect.getsource(function))
    except (OSError, TypeError):  # It was typed at a prompt, or is built in.
        return ""


def file_revision(path: Path) -> str:
    return digest([file.read_bytes().hex() for file in (path, *imported_files(path))])


def function_revision(function: Any) -> str:
    """Hash the user's modules that the function's file imports, and its helpers in that file.

    The rest of that file is left out, because it often holds the experiment itself.
    """
    function = inspect.unwrap(function)
    try:
        path = Path(inspect.getfile(function))
    except TypeError:
        return ""
    files = imported_files(path) if path.is_file() and _is_users(path) else []
    return digest([[file.read_bytes().hex() for file in files], list(_helpers(function, set()))])


def imported_files(path: Path) -> list[Path]:
    """Return the user's own modules that a Python file imports, directly or through others."""
    path = path.resolve()
    roots = [path.parent, *(root for entry in sys.path if _is_users(root := Path(entry).resolve()))]
    found = [path]
    for file in found:
        for module in _import_targets(file, roots):
            for candidate in (module.with_name(f"{module.name}.py"), module / "__init__.py"):
                if candidate not in found and candidate.is_file() and _is_users(candidate):
                    found.append(candidate)
    return found[1:]


def _import_targets(file: Path, roots: list[Path]) -> Iterator[Path]:
    """Yield each place that an import may mean. Imports inside functions count too."""
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):
        return
    for node in nodes:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        package, level = getattr(node, "module", None) or "", getattr(node, "level", 0)
        for alias in node.names:
            parts = f"{package}.{alias.name}".strip(".").split(".")
            for root in file.parents[level - 1 : level] if level else roots:
                yield from (root.joinpath(*parts[: end + 1]) for end in range(len(parts)))


def _helpers(function: Any, seen: set[Any]) -> Iterator[str]:
    with suppress(TypeError, ValueError):
        for name, value in sorted(inspect.getclosurevars(function).globals.items()):
            if isinstance(value, str | int | float):
                yield f"{name} = {value!r}"
            elif inspect.isfunction(value) and value.__module__ == function.__module__:
                is_new = value not in seen
                seen.add(value)
                yield from (source_hash(value), *_helpers(value, seen)) if is_new else ()


def _is_users(path: Path) -> bool:
    installed = (Path(inspect.__file__).resolve().parent, _OUR_PACKAGE)
    in_packages = {"site-packages", "dist-packages"} & set(path.parts)
    return not in_packages and not any(map(path.is_relative_to, installed))
