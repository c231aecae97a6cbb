"""A user's Python code: loading it, and hashing it so that an edit invalidates stored results."""

import ast
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from react_agent.files.reading import read_bytes
from react_agent.support.errors import UsageError, unknown
from react_agent.support.text import digest, one_line

_OUR_PACKAGE = Path(__file__).resolve().parents[1]


class Code(NamedTuple):
    module: ModuleType
    named: dict[str, Any]  # This is empty if the reference has no NAME.
    sha256: str  # This covers the file alone.
    revision: str  # This also covers the user's modules that the file imports.


# A file runs once for each revision, so that two tools of one file share its state.
_loaded: dict[Path, tuple[str, ModuleType]] = {}


def load_code(reference: str) -> Code:
    has_name = not reference.lower().endswith(".py")
    file, name = reference.rpartition(":")[::2] if has_name else (reference, "")
    path = Path(file).expanduser()
    source, revision = read_bytes(path), file_revision(path)
    try:
        module = _module(path.resolve(), source, revision)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {one_line(str(error))}"
        raise UsageError(f"{path} failed to load: {cause}") from None
    if name and not hasattr(module, name):
        raise unknown(f"name in {path}:", name, (key for key in vars(module) if key[0] != "_"))
    named = {name: getattr(module, name)} if name else {}
    return Code(module, named, digest(source.hex()), revision)


def _module(path: Path, source: bytes, revision: str) -> ModuleType:
    if path in _loaded:
        if _loaded[path][0] == revision:
            return _loaded[path][1]
        _forget_imports(path)
    _allow_neighbours(path)
    spec = spec_from_file_location(f"_own_code_{digest(str(path))[:12]}", path)
    assert spec
    module = sys.modules[spec.name] = module_from_spec(spec)
    # Cached bytecode can miss an edit made within the same second, so compile the source.
    exec(compile(source, path, "exec"), vars(module))
    _loaded[path] = revision, module
    return module


def _allow_neighbours(path: Path) -> None:
    """Let the file import the modules beside it, as a script can, or say why it cannot."""
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    for file in imported_files(path):
        if not file.is_relative_to(path.parent):
            continue
        name = file.relative_to(path.parent).parts[0].removesuffix(".py")
        origin = getattr(find_spec(name), "origin", None)
        if not origin or not Path(origin).is_file():
            continue
        other = Path(origin).resolve()
        if _is_users(other) and not other.is_relative_to(path.parent):
            raise ImportError(f"{file} clashes with {other}. Rename one of them.")


def _forget_imports(path: Path) -> None:
    """Make Python import the modules beside this file again, since one of them has changed."""
    files = {str(file) for file in imported_files(path) if file.is_relative_to(path.parent)}
    for name, module in list(sys.modules.items()):
        if getattr(module, "__dict__", {}).get("__file__") in files:
            Path(sys.modules.pop(name).__dict__.get("__cached__") or "-").unlink(missing_ok=True)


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
