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
    named: dict[str, Any]  # Empty if the reference has no NAME.
    sha256: str  # Of the file alone.
    revision: str  # Of the file and the user's modules that it imports.


# A file runs once for each revision, so that two tools of one file share its state.
_loaded: dict[Path, tuple[str, ModuleType]] = {}


def load_code(reference: str) -> Code:
    """Load FILE.py, or FILE.py:NAME."""
    file = reference
    name = ""
    if not reference.lower().endswith(".py"):
        file, _, name = reference.rpartition(":")
    path = Path(file).expanduser()
    source = read_bytes(path)
    revision = file_revision(path)
    try:
        module = _module(path.resolve(), source, revision)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {one_line(str(error))}"
        raise UsageError(f"{path} failed to load: {cause}") from None
    if name and not hasattr(module, name):
        public = [key for key in vars(module) if not key.startswith("_")]
        raise unknown(f"name in {path}:", name, public)
    named = {name: getattr(module, name)} if name else {}
    return Code(module, named, digest(source.hex()), revision)


def _module(path: Path, source: bytes, revision: str) -> ModuleType:
    if path in _loaded:
        loaded_revision, module = _loaded[path]
        if loaded_revision == revision:
            return module
        _forget_imports(path)
    _allow_neighbours(path)
    spec = spec_from_file_location(f"_own_code_{digest(str(path))[:12]}", path)
    assert spec
    module = module_from_spec(spec)
    sys.modules[spec.name] = module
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
        attributes = getattr(module, "__dict__", {})
        if attributes.get("__file__") not in files:
            continue
        del sys.modules[name]
        if bytecode := attributes.get("__cached__"):
            Path(bytecode).unlink(missing_ok=True)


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
    sources = []
    if path.is_file() and _is_users(path):
        sources = [file.read_bytes().hex() for file in imported_files(path)]
    helpers = list(_helpers(function, seen=set()))
    return digest([sources, helpers])


def imported_files(path: Path) -> list[Path]:
    """Return the user's own modules that a Python file imports, directly or through others."""
    path = path.resolve()
    searched = [Path(entry).resolve() for entry in sys.path]
    roots = [path.parent, *filter(_is_users, searched)]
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
        package = getattr(node, "module", None) or ""
        level = getattr(node, "level", 0)  # The number of dots in a relative import.
        starts = file.parents[level - 1 : level] if level else roots
        for alias in node.names:
            parts = f"{package}.{alias.name}".strip(".").split(".")
            for place in starts:
                for part in parts:
                    place = place / part
                    yield place


def _helpers(function: Any, seen: set[Any]) -> Iterator[str]:
    """Yield the constants that a function uses, and the hash of each helper that it calls."""
    with suppress(TypeError, ValueError):
        for name, value in sorted(inspect.getclosurevars(function).globals.items()):
            if isinstance(value, str | int | float):
                yield f"{name} = {value!r}"
            elif inspect.isfunction(value) and value.__module__ == function.__module__:
                if value in seen:
                    continue
                seen.add(value)
                yield source_hash(value)
                yield from _helpers(value, seen)


def _is_users(path: Path) -> bool:
    installed = (Path(inspect.__file__).resolve().parent, _OUR_PACKAGE)
    in_packages = {"site-packages", "dist-packages"} & set(path.parts)
    return not in_packages and not any(map(path.is_relative_to, installed))
