"""From what follows `local:` to weights that a runtime can load, fetched and converted once."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from react_agent.models.embedded import hub, mistral
from react_agent.support.errors import UsageError
from react_agent.support.progress import progress_bar, status
from react_agent.support.text import digest

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
_CONFIGURATION = ["*.json"]
_CHECKPOINT = [*_CONFIGURATION, "model*.safetensors"]


def at_hand(source: str, cache: Path) -> Path | None:
    """The GGUF file, if it takes no download or conversion."""
    own = Path(source or DEFAULT_MODEL).expanduser()
    if own.is_file():
        return own.resolve()
    if own.is_dir() and (files := sorted(map(str, own.glob("*.gguf")))):
        return Path(hub.one_gguf(files, "", source)[0]).resolve()
    converted = _place(source, cache, "llama", ".gguf")
    return converted if converted.exists() else None


def prepared(source: str, cache: Path) -> Path:
    """A GGUF file for llama.cpp, or a folder for mistral.rs."""
    if found := at_hand(source, cache):
        return found
    from react_agent.models.embedded.convert import can_convert, convert

    source = source or DEFAULT_MODEL
    own, quantised = Path(source).expanduser(), _place(source, cache, mistral.QUANTISATION)

    def fetch(patterns: list[str]) -> Path:
        return own if own.is_dir() else hub.download(source, patterns)

    if not own.is_dir() and not quantised.exists() and (gguf := hub.gguf(source)):
        return gguf
    try:
        is_convertible = can_convert(fetch(_CONFIGURATION))
        weights = fetch(_CHECKPOINT) if is_convertible or not quantised.exists() else own
    except UsageError:
        if not quantised.exists():  # an earlier release made it, and it needs no download
            raise
        return quantised

    def to_gguf(draft: Path) -> None:
        with progress_bar(f"Converting {own.name}, once") as progress:
            convert(weights, draft, progress)

    def to_uqff(draft: Path) -> None:
        with status(f"Quantising {own.name}. This happens once, and takes a minute or two."):
            mistral.quantise(weights, draft)

    if is_convertible:
        return _made_once(_place(source, cache, "llama", ".gguf"), to_gguf, source)
    return _made_once(quantised, to_uqff, source)


def _place(source: str, cache: Path, kind: str, suffix: str = "") -> Path:
    own = Path(source or DEFAULT_MODEL).expanduser()
    identity = digest(str(own.resolve()) if own.is_dir() else source or DEFAULT_MODEL)[:8]
    return cache / f"{re.sub(r'[^A-Za-z0-9.-]', '_', own.name)}-{kind}-{identity}{suffix}"


def _made_once(target: Path, make: Callable[[Path], None], source: str) -> Path:
    """It appears only when it is whole, so an interrupted run leaves nothing broken."""

    def remove_drafts() -> None:
        for draft in target.parent.glob(f"{target.name}.draft*"):
            shutil.rmtree(draft, ignore_errors=True) if draft.is_dir() else draft.unlink()

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f"{target.name}.lock")):
        if not target.exists():
            remove_drafts()
            # Named for this process, since the child of a killed one may still be writing its own.
            draft = target.with_name(f"{target.name}.draft{os.getpid()}")
            try:
                make(draft)
                draft.rename(target)
            except (ValueError, LookupError) as error:
                raise UsageError(f"Cannot quantise {source}: {error}") from None
            finally:
                remove_drafts()
    return target
