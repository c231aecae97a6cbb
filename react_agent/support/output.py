"""The one writer of the files that a user names or may edit.

| The file is                    | Then                                                          |
|--------------------------------|---------------------------------------------------------------|
| absent, or as we last wrote it | It is replaced.                                               |
| ours, but changed since        | The caller merges it, or it is kept under a name that we say. |
| someone else's                 | The command refuses, before it has done anything.             |

What we last wrote is known by a hash in the data folder.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import file_digest
from itertools import count
from pathlib import Path
from typing import IO, Any

from react_agent.support.errors import UsageError, warn
from react_agent.support.files import PRIVATE, permitted_mode, read_bytes, replacing, write_json
from react_agent.support.settings import Settings
from react_agent.support.text import digest

# This tells a file of our kind by its bytes, when no hash of it is at hand: another machine or
# an earlier release wrote it. It is a pattern to search for, or a function.
Mark = bytes | Callable[[bytes], object]
ANY_FILE: Mark = b""


class Output:
    """A file to write. Making one refuses at once if the file is someone else's."""

    def __init__(self, path: Path, mark: Mark, source: Path | None = None) -> None:
        self.path, self._source = path.resolve() if path.is_symlink() else path, source
        self._entry = Settings(os.environ).home / "written" / digest(str(path.resolve()))[:32]
        folder = next(folder for folder in self.path.absolute().parents if folder.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise UsageError(f"{path} cannot be written, as {folder} is no folder or is read-only.")
        if self.path.exists() and not self.path.is_file():
            raise UsageError(f"{path} is not a file. Choose another name.")
        if self.is_changed and not _has_mark(read_bytes(self.path), mark):
            raise UsageError(
                f"{path} exists and was not written by this command. Choose another name."
            )

    @property
    def is_changed(self) -> bool:
        """Whether the file holds something other than what we last wrote there."""
        is_there = self.path.exists() and self.path.stat().st_size > 0
        return is_there and _hash(self.path) != self._last.get("sha256")

    @property
    def remembered(self) -> Any:
        """What the caller asked to have remembered with the last write."""
        return self._last.get("remembered")

    @contextmanager
    def open(self, *, keep: bool | None = None, remember: object = None) -> Iterator[IO[bytes]]:
        """Write the file whole. A caller that has merged it says whether to `keep` the old one."""
        before = _hash(self.path)
        with replacing(self.path, self._source) as file:
            yield file
            file.flush()
            written, old = _hash(Path(file.name)), _hash(self.path)
            must_keep = self.is_changed if keep is None or old != before else keep
            if must_keep and old not in (None, written):
                self._keep()
        with suppress(OSError):  # With no data folder, the file is later taken for changed.
            write_json(self._entry, {"sha256": written, "remembered": remember}, PRIVATE)

    def write(self, text: str, *, keep: bool | None = None) -> None:
        with self.open(keep=keep) as file:
            file.write(text.encode(errors="replace"))

    @property
    def _last(self) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            return dict(json.loads(self._entry.read_bytes()))
        return {}

    def _keep(self) -> None:
        endings = (f".kept{number if number > 1 else ''}{self.path.suffix}" for number in count(1))
        names = (self.path.with_suffix(ending) for ending in endings)
        kept = next(name for name in names if _hash(name) in (None, _hash(self.path)))
        with replacing(kept, self.path) as file:
            file.write(self.path.read_bytes())
        warn(f"{self.path} may hold changes of yours, so what it held is kept in {kept}.")


def make_folder(folder: Path, source: Path | None) -> None:
    """Make a folder for results, no more readable than the file that they come from."""
    folder.mkdir(permitted_mode(folder, source), parents=True, exist_ok=True)


def _has_mark(data: bytes, mark: Mark) -> bool:
    return bool(re.search(mark, data) if isinstance(mark, bytes) else mark(data))


def _hash(path: Path) -> str | None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
    return None
