"""The KV caches of prompt prefixes, kept on disk because a CPU reads a prompt slowly."""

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
    """The prefixes of one model under one adapter, or under none.

    Each has two files: its text in NAME.txt, and its KV cache in NAME.bin. The name begins with the
    adapter's hash, since llama.cpp restores a file without asking which adapter made it.
    """

    def __init__(self, folder: Path, adapter_hash: str | None) -> None:
        self.in_memory = ""
        self._folder = folder
        self._stem = (adapter_hash or "stock")[:16]
        with suppress(OSError):  # Without the folder, a prefix is computed each time.
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(0o700)  # The prefixes hold the descriptions of the user's tools.

    def load(self, prefix: str, server: LlamaServer, compute: Callable[[], object]) -> None:
        """Restore the saved prefix that shares the most with this one, and compute the rest."""
        if prefix != self.in_memory:
            with suppress(ModelFailure, OSError, ValueError):  # The files are damaged or too old.
                self._restore_nearest(prefix, server)
        if prefix != self.in_memory:
            with status("Reading the prompt's fixed start, which is then kept on disk."):
                compute()
            self.in_memory = prefix
            with suppress(ModelFailure, OSError):
                self._save(prefix, server)

    def _restore_nearest(self, prefix: str, server: LlamaServer) -> None:
        def nearness(text: str) -> tuple[bool, int]:
            shared = os.path.commonprefix([text, prefix])  # noqa: RUF071
            return text == prefix, len(shared)

        text_files = self._folder.glob(f"{self._stem}-*.txt")
        saved = {file.read_bytes().decode(): file for file in text_files}
        nearest = max([self.in_memory, *saved], key=nearness)
        if nearest != self.in_memory:
            file = saved[nearest].with_suffix(".bin")
            server.post("/slots/0?action=restore", filename=file.name)
            file.touch()
            self.in_memory = nearest

    def _save(self, prefix: str, server: LlamaServer) -> None:
        prefix_id = digest(prefix)[:32]
        file = self._folder / f"{self._stem}-{prefix_id}.bin"
        draft = file.with_name(f"draft{os.getpid()}.tmp")
        server.post("/slots/0?action=save", filename=draft.name)
        draft.replace(file)
        file.with_suffix(".txt").write_bytes(prefix.encode())
        self._delete_oldest()

    def _delete_oldest(self) -> None:
        newest_first = sorted(self._folder.glob("*.bin"), key=os.path.getmtime, reverse=True)
        for old in newest_first[_KEPT_PREFIXES:]:
            old.with_suffix(".txt").unlink(missing_ok=True)
            old.unlink()
