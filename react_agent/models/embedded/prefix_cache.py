"""Keeping the KV cache of prompt prefixes on disk, because a CPU reads a prompt slowly."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from react_agent.models.embedded.server import LlamaServer
from react_agent.support.errors import ModelFailure
from react_agent.support.progress import status
from react_agent.support.text import digest

_KEPT_PREFIXES = 12  # Each takes about 75 MB for a thousand tokens.


class PrefixCache:
    """Each prefix has two files: its text in NAME.txt, and its KV cache in NAME.bin."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.in_memory = ""
        with suppress(OSError):  # Without the folder, a prefix is computed each time.
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(0o700)  # The prefixes hold the descriptions of the user's tools.

    def load(self, prefix: str, server: LlamaServer, compute: Callable[[], object]) -> None:
        """Restore the saved prefix that shares the most with this one, and compute the rest."""
        if prefix == self.in_memory:
            return
        with suppress(ModelFailure, OSError, ValueError):  # The files are damaged or too old.
            saved = {file.read_bytes().decode(): file for file in self.folder.glob("*.txt")}
            nearest = max(
                [self.in_memory, *saved],
                key=lambda text: (text == prefix, len(os.path.commonprefix([text, prefix]))),  # noqa: RUF071
            )
            if nearest != self.in_memory:
                file = saved[nearest].with_suffix(".bin")
                server.post("/slots/0?action=restore", filename=file.name)
                file.touch()
                self.in_memory = nearest
        if prefix != self.in_memory:
            with status("Reading the prompt's fixed start, which is then kept on disk."):
                compute()
            self.in_memory = prefix
            with suppress(ModelFailure, OSError):
                self._save(prefix, server)

    def _save(self, prefix: str, server: LlamaServer) -> None:
        file = self.folder / f"{digest(prefix)[:32]}.bin"
        draft = file.with_name(f"draft{os.getpid()}.tmp")
        server.post("/slots/0?action=save", filename=draft.name)
        draft.replace(file)
        file.with_suffix(".txt").write_bytes(prefix.encode())
        newest_first = sorted(self.folder.glob("*.bin"), key=os.path.getmtime, reverse=True)
        for old in newest_first[_KEPT_PREFIXES:]:
            old.with_suffix(".txt").unlink(missing_ok=True)
            old.unlink()
