"""The one writer of the files that a user names or may edit.

| The file is                    | Then                                             |
|--------------------------------|--------------------------------------------------|
| absent, or as we last wrote it | It is replaced.                                  |
| ours, but changed since        | It is kept under a name that we say.             |
| someone else's                 | The command refuses, before it has done anything. |

What we last wrote is known by a hash in the data folder.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from hashlib import file_digest, sha256
from pathlib import Path
from typing import IO, Any

from react_agent.files.reading import read_bytes
from react_agent.files.writing import PRIVATE, replacing, write_json
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import UsageError, warn
from react_agent.support.text import digest

# A mark tells a file of our kind by its bytes, when no hash of it is at hand: another machine or
# an earlier release wrote it. It is a pattern to search for, or a function.
Mark = bytes | Callable[[bytes], object]
ANY_FILE: Mark = b""
# The command's --env-file, which may name the data folder.
env_file: ContextVar[str | Path | None] = ContextVar("env_file", default=None)


class Output:
    """A file to write. Making one refuses at once if the file is someone else's."""

    def __init__(
        self, path: Path, mark: Mark, source: Path | None = None, *, read: bytes | None = None
    ) -> None:
        """`read` is what the caller has read from this very file, and carries over."""
        self.path = path.resolve() if path.is_symlink() else path
        self._source = source
        self._carried_over = sha256(read).hexdigest() if read else None
        self.advice = ""  # It is given when a changed file has been kept.
        has_mark = re.compile(mark).search if isinstance(mark, bytes) else mark
        folder = next(folder for folder in self.path.absolute().parents if folder.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise UsageError(f"{path} cannot be written, as {folder} is no folder or is read-only.")
        if self.path.exists():
            self._check_that_it_is_free()
        if not read and self.is_changed and not has_mark(read_bytes(self.path)):
            raise UsageError(
                f"{path} exists and was not written by this command. Choose another name."
            )

    @property
    def is_changed(self) -> bool:
        """Whether the file holds something that we could not write again."""
        if not self.path.exists() or self.path.stat().st_size == 0:
            return False
        if self._carried_over:
            return _hash(self.path) != self._carried_over
        last = _last_write(self.path)
        if last.get("remembered"):  # An earlier release merged the user's notes into this sheet.
            return True
        return _hash(self.path) != last.get("sha256")

    @contextmanager
    def open(self, *, keep: bool | None = None) -> Iterator[IO[bytes]]:
        """Write the file whole. A caller that has read it may say whether to `keep` the old one."""
        try:
            with replacing(self.path, self._source) as file:
                yield file
                file.flush()
                written = _hash(Path(file.name))
                must_keep = self.is_changed if keep is None else keep
                if must_keep and _hash(self.path) not in (None, written):
                    self.keep(self.path.read_bytes(), self.path, self.advice)
        except PermissionError:
            raise UsageError(self._in_use) from None
        # What was carried over is nowhere else, so that file is never taken for ours alone.
        entry = {"sha256": None if self._carried_over else written}
        with suppress(OSError):  # With no data folder, the file is later taken for changed.
            write_json(_entry_of(self.path), entry, PRIVATE)

    def write(self, text: str, *, keep: bool | None = None) -> None:
        with self.open(keep=keep) as file:
            file.write(text.encode(errors="replace"))

    def keep(self, data: bytes, origin: Path, advice: str = "") -> None:
        """Save what a file held beside this one, as NAME.kept.EXT."""
        kept = self._place_to_keep(data, origin.suffix)
        with replacing(kept, origin) as file:
            file.write(data)
        notice = f"{origin} may hold changes of yours, so what it held is kept in {kept}."
        warn(f"{notice} {advice}".strip())

    def _place_to_keep(self, data: bytes, suffix: str) -> Path:
        """Return the first name that is free, or that holds this very data."""
        wanted = sha256(data).hexdigest()
        place = self.path.with_suffix(f".kept{suffix}")
        number = 1
        while _hash(place) not in (None, wanted):
            number += 1
            place = self.path.with_suffix(f".kept{number}{suffix}")
        return place

    @property
    def _in_use(self) -> str:
        return f"{self.path} is read-only, or open in another program. Close it, and run again."

    def _check_that_it_is_free(self) -> None:
        if not self.path.is_file():
            raise UsageError(f"{self.path} is not a file. Choose another name.")
        # Excel and LibreOffice leave these beside an open file, which they may save over ours.
        for name in (f"~${self.path.name}", f".~lock.{self.path.name}#"):
            lock = self.path.with_name(name)
            if lock.exists():
                raise UsageError(f"{self._in_use} If it is closed, delete {lock}.")
        with suppress(PermissionError), self.path.open("r+b"):
            if self.path.stat().st_mode & 0o222:
                return
        raise UsageError(self._in_use)


def was_written_here(path: Path) -> bool:
    """Tell whether we have written a file of this name, with this data folder."""
    return bool(_last_write(path))


def _entry_of(path: Path) -> Path:
    home = EnvVars.load(env_file.get()).home
    name = digest(str(path.resolve()))[:32]
    return home / "written" / name


def _last_write(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return dict(json.loads(_entry_of(path).read_bytes()))
    return {}


def _hash(path: Path) -> str | None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
    return None
