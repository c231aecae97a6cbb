"""Writing a file so that a kill cannot leave half of it, and no more people can read it."""

import os
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from react_agent.support.text import to_json

PRIVATE = 0o700
Source = Path | int | None  # What a file is made from, or else the widest mode that it may have.


def permitted_mode(path: Path, source: Source = None) -> int:
    """Return the widest mode for a file: no more readable than its source, or than its folder."""
    if isinstance(source, int):
        return source
    mode = 0o777
    for other in (source, path.parent):
        if other and other.exists():
            found = other.stat().st_mode
            if not found & (stat.S_IRGRP | stat.S_IXGRP):
                mode &= ~stat.S_IRWXG
            if not found & (stat.S_IROTH | stat.S_IXOTH):
                mode &= ~stat.S_IRWXO
    return mode


def create(path: Path, source: Source = None) -> None:
    """Make sure that a file exists, with no more than its permitted mode."""
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = permitted_mode(path, source)
    os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o666 & mode))
    found = path.stat().st_mode & 0o777
    if found & ~mode:
        with suppress(OSError):  # It may be someone else's.
            path.chmod(found & mode)


@contextmanager
def replacing(path: Path, source: Source = None) -> Iterator[IO[bytes]]:
    """Write a new file beside `path`, and put it in place only when it is whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}.tmp")
    try:
        create(draft, source)
        if path.exists():  # A private file stays private.
            mode = path.stat().st_mode & permitted_mode(path, source)
            draft.chmod(mode | 0o600)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: object, source: Source = None) -> None:
    """Write a file that is ours alone. One that a user may edit goes through `Output`."""
    with replacing(path, source) as file:
        file.write(to_json(value, indent=2).encode() + b"\n")
