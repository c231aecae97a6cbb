"""A user's Python file, named as FILE.py or FILE.py:NAME."""

import inspect
import sys
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from react_agent.support.errors import UsageError, unknown
from react_agent.support.files import read_bytes
from react_agent.support.text import digest, one_line


class Code(NamedTuple):
    module: ModuleType
    named: dict[str, Any]  # empty if the reference has no NAME
    sha256: str


def load_code(reference: str) -> Code:
    file, name = (
        (reference, "") if reference.lower().endswith(".py") else reference.rpartition(":")[::2]
    )
    path = Path(file).expanduser()
    source = read_bytes(path)
    try:
        module = _run(path.resolve(), source)
    except (Exception, SystemExit) as error:
        raise UsageError(
            f"{path} failed to load: {type(error).__name__}: {one_line(str(error))}"
        ) from None
    if name and not hasattr(module, name):
        raise unknown(f"name in {path}:", name, (key for key in vars(module) if key[0] != "_"))
    return Code(module, {name: getattr(module, name)} if name else {}, digest(source.hex()))


def source_hash(function: Any) -> str:
    try:
        return digest(inspect.getsource(function))
    except (OSError, TypeError):  # typed at a prompt, or built in
        return ""


@cache
def _run(path: Path, source: bytes) -> ModuleType:
    """Once, so that two tools of one file share its state."""
    spec = spec_from_file_location(f"_own_code_{digest(str(path))[:12]}", path)
    assert spec
    module = sys.modules[spec.name] = module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # so that it can import its neighbours, as a script can
    # From the source, since cached bytecode can miss an edit made within the same second.
    exec(compile(source, path, "exec"), vars(module))
    return module
