"""Fetching files from Hugging Face, and finding those that its own client has fetched."""

import errno
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from react_agent.support.errors import UsageError
from react_agent.support.progress import say

_ANNOUNCED_BYTES = 50_000_000
_DELETE_WHEN_THE_PARENT_ENDS = (
    "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"
)


class Repository:
    """A model's repository on the hub."""

    def __init__(self, name: str, token: str | None) -> None:
        self.name = name
        self._token = token

    def cached_folders(self) -> list[Path]:
        """Return its snapshots in the cache of the hub's own client, the newest first."""
        from huggingface_hub import constants

        flat_name = self.name.replace("/", "--")
        folder = Path(constants.HF_HUB_CACHE) / f"models--{flat_name}"
        snapshots = folder.glob("snapshots/*")
        return sorted(snapshots, key=lambda snapshot: snapshot.stat().st_mtime, reverse=True)

    def list_files(self) -> dict[str, int]:
        """Return the size of each file, by its name."""
        from huggingface_hub import RepoFile, list_repo_tree

        with self._explaining_failure():
            entries = list_repo_tree(self.name, recursive=True, token=self._token)
            return {entry.path: entry.size for entry in entries if isinstance(entry, RepoFile)}

    def download(self, names: Sequence[str], size: int, folder: Path) -> None:
        """Fetch these files, which have `size` bytes in all, into a folder."""
        from huggingface_hub import hf_hub_download

        if size > shutil.disk_usage(folder).free:
            raise disk_is_full(folder.parent)
        if size > _ANNOUNCED_BYTES:
            say(f"Fetching {self.name}: {size / 1e9:.1f} GB. This happens once.")
        with self._explaining_failure():
            # One at a time on this thread, because Ctrl-C would wait for a snapshot's own threads.
            for name in names:
                hf_hub_download(self.name, name, local_dir=folder, token=self._token)

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The hub's client lets its HTTP library's errors through.
            if getattr(error, "errno", None) == errno.ENOSPC:
                raise
            raise UsageError(f"Cannot fetch the model {self.name}. {self._advice(error)}") from None

    def _advice(self, error: Exception) -> str:
        from huggingface_hub import constants, errors

        if constants.HF_HUB_OFFLINE:
            return "HF_HUB_OFFLINE is set, and the hub's cache lacks some of its files. Unset it."
        response = getattr(error, "response", None)
        status = getattr(response, "status_code", None)
        if isinstance(error, errors.GatedRepoError):
            page = f"https://huggingface.co/{self.name}"
            return f"It is gated. Accept its terms at {page}, and set HF_TOKEN to your token."
        if status in (401, 403, 404):
            return f"The hub answered {status}. Check the name. If it is private, check HF_TOKEN."
        cause = getattr(error, "strerror", None) or status or type(error).__name__
        return f"Check the connection ({cause}), or give a path: --model local:FILE.gguf."


@contextmanager
def scratch_folder(models: Path) -> Iterator[Path]:
    """Make a folder for gigabytes of unfinished work, which goes even if this process is killed.

    The caller holds the lock of `models`, so any other such folder was left by a power cut.
    """
    for stale in models.glob("unfinished-*"):
        shutil.rmtree(stale, ignore_errors=True)
    folder = Path(tempfile.mkdtemp(prefix="unfinished-", dir=models))
    command = [sys.executable, "-I", "-c", _DELETE_WHEN_THE_PARENT_ENDS, str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True):
        try:
            yield folder
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise disk_is_full(models) from None
            raise


def disk_is_full(models: Path) -> UsageError:
    return UsageError(
        f"The disk of {models} has too little space for the model. Free some, or set "
        "REACT_AGENT_MODELS to a folder on another disk. The default model needs 8.1 GB at first."
    )
