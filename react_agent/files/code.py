"""Loading a user's Python file, named as FILE.py or FILE.py:NAME."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from react_agent.files.reading import read_bytes
from react_agent.files.revisions import file_revision, imported_files
from react_agent.support.errors import UsageError, unknown
from react_agent.support.text import digest, one_line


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
    spec = spec_from_file_location(f"_own_code_{digest(str(path))[:12]}", path)
    assert spec
    module = sys.modules[spec.name] = module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # It can then import its neighbours, as a script can.
    # Cached bytecode can miss an edit made within the same second, so compile the source.
    exec(compile(source, path, "exec"), vars(module))
    _loaded[path] = revision, module
    return module


def _forget_imports(path: Path) -> None:
    """Make Python import the modules beside this file again, since one of them has changed."""
    files = {str(file) for file in imported_files(path) if file.is_relative_to(path.parent)}
    for name, module in list(sys.modules.items()):
        if getattr(module, "__dict__", {}).get("__file__") in files:
            Path(sys.modules.pop(name).__dict__.get("__cached__") or "-").unlink(missing_ok=True)
