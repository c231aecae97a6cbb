"""The LoRA adapter that teaches the default model the loop, and the weights that it fits."""

import hashlib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from react_agent.support.errors import UsageError

ADAPTER = Path(__file__).with_name("adapter.gguf")
BASE_MODEL = "HuggingFaceTB/SmolLM3-3B"

# The tensors are the end of the converted file. Its header differs from release to release.
_TENSOR_BYTES = 1_861_591_040
_TENSORS_SHA256 = "a2093c5c19421618110bc575eb867bfc9ad1be882dd87f76898e676ba85347ad"


@cache
def adapter_hash(path: Path = ADAPTER) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def check_weights(path: Path) -> None:
    """Refuse other weights than those of the training. A file is read once, until it changes."""
    status = path.stat()
    verdict = f"{_TENSORS_SHA256} {status.st_size} {status.st_mtime_ns}".encode()
    note = path.with_suffix(".checked")
    if note.is_file() and note.read_bytes() == verdict:
        return
    tensor_bytes = min(_TENSOR_BYTES, status.st_size)
    with path.open("rb") as file:
        file.seek(-tensor_bytes, os.SEEK_END)
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if found != _TENSORS_SHA256:
        raise UsageError(
            f"The SHA-256 of the weights in {path} is not the one that the adapter fits. Delete "
            f"the file and run again, or go without the adapter: --model local:{BASE_MODEL}."
        )
    with suppress(OSError):  # In a folder that is read-only, the file is checked each time.
        note.write_bytes(verdict)
