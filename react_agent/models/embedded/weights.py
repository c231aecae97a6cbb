"""Finding, fetching or converting the GGUF file that follows `local:`."""

import os
import re
from pathlib import Path

from filelock import FileLock

from react_agent.models.embedded import hub
from react_agent.support.errors import UsageError
from react_agent.support.progress import progress_bar
from react_agent.support.text import digest

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
_CONFIGURATION = ["*.json"]
_CHECKPOINT = [*_CONFIGURATION, "model*.safetensors"]
_CONVERTED_NAME = re.compile(r".*-llama-[0-9a-f]{8}\.gguf")


def find_gguf(source: str, cache: Path) -> Path | None:
    """Return the GGUF file, if it needs no download or conversion."""
    path = Path(source or DEFAULT_MODEL).expanduser()
    if path.is_file():
        return path.resolve()
    if path.is_dir() and (files := sorted(map(str, path.glob("*.gguf")))):
        return Path(hub.choose_gguf(files, "", source)[0]).resolve()
    converted = _converted_path(source, cache)
    return converted if converted.exists() else None


def prepare_gguf(source: str, cache: Path) -> Path:
    """Return the GGUF file, after downloading or converting it if that is needed."""
    if found := find_gguf(source, cache):
        return found
    from react_agent.models.embedded.convert import can_convert

    source = source or DEFAULT_MODEL
    folder = Path(source).expanduser()

    def fetch(patterns: list[str]) -> Path:
        return folder if folder.is_dir() else hub.download(source, patterns)

    if not folder.is_dir() and (gguf := hub.download_gguf(source)):
        return gguf
    if not can_convert(fetch(_CONFIGURATION)):
        raise UsageError(
            f"{source} has no GGUF file, and only SmolLM checkpoints are converted. Name a GGUF "
            "build of it, as in --model local:OWNER/REPO-GGUF or local:FILE.gguf."
        )
    return _convert_once(fetch(_CHECKPOINT), _converted_path(source, cache), source)


def chat_template_for(path: Path) -> str:
    """Return today's template for a file that we converted, so that a fix needs no conversion.

    Any other file keeps its own template, for which this returns an empty string.
    """
    if not _CONVERTED_NAME.fullmatch(path.name):
        return ""
    with path.open("rb") as file:
        # The vocabulary stands at the start of the file, and a GGUF reader takes seconds over it.
        can_think = b"\7\0\0\0\0\0\0\0<think>" in file.read(10_000_000)
    return chat_template(can_think=can_think)


def _converted_path(source: str, cache: Path) -> Path:
    folder = Path(source or DEFAULT_MODEL).expanduser()
    identity = digest(str(folder.resolve()) if folder.is_dir() else source or DEFAULT_MODEL)[:8]
    return cache / f"{re.sub(r'[^A-Za-z0-9.-]', '_', folder.name)}-llama-{identity}.gguf"


def _convert_once(checkpoint: Path, target: Path, source: str) -> Path:
    """Convert a checkpoint. The file appears only when whole, so a kill leaves no broken one."""
    from react_agent.models.embedded.convert import convert

    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f"{target.name}.lock")):
        if not target.exists():
            draft = target.with_name(f"{target.name}.draft{os.getpid()}")
            try:
                with progress_bar(f"Converting {Path(source).name}, once") as progress:
                    convert(checkpoint, draft, progress)
                draft.rename(target)
            except (ValueError, LookupError) as error:
                raise UsageError(f"Cannot quantise {source}: {error}") from None
            finally:
                for leftover in target.parent.glob(f"{target.name}.draft*"):
                    leftover.unlink()
    return target


def chat_template(*, can_think: bool) -> str:
    template = Path(__file__).with_name("chat.jinja").read_text("utf-8")
    return f"{{%- set can_think = {str(can_think).lower()} -%}}\n{template}"
