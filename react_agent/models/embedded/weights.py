"""Finding, fetching or converting the GGUF file that follows `local:`."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from filelock import FileLock

from react_agent.support.errors import UsageError
from react_agent.support.progress import progress_bar, say
from react_agent.support.text import digest

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
_CONFIGURATION = ["*.json"]
_CHECKPOINT = [*_CONFIGURATION, "model*.safetensors"]
_CONVERTED_NAME = re.compile(r".*-llama-[0-9a-f]{8}\.gguf")

_REFERENCE = re.compile(r"(?P<repo>\w[\w.-]*(?:/[\w.-]+)?)(?:[/:](?P<file>.+))?")
_SHARD = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_USUAL = ("Q4_K_M", "Q4_0")
_ANNOUNCED_BYTES = 50_000_000


def find_gguf(source: str, cache: Path) -> Path | None:
    """Return the GGUF file, if it needs no download or conversion."""
    path = Path(source or DEFAULT_MODEL).expanduser()
    if path.is_file():
        return path.resolve()
    if path.is_dir() and (files := sorted(map(str, path.glob("*.gguf")))):
        return Path(choose_gguf(files, "", source)[0]).resolve()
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
        return folder if folder.is_dir() else download(source, patterns)

    if not folder.is_dir() and (gguf := download_gguf(source)):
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


def download_gguf(source: str) -> Path | None:
    """Download OWNER/REPO/FILE.gguf, OWNER/REPO:QUANTISATION, or a repository's one GGUF."""
    from huggingface_hub import list_repo_files, snapshot_download

    named = _REFERENCE.fullmatch(source)
    if not named or named["repo"].lower().endswith(".gguf"):
        raise UsageError(f"There is no file or folder {source}. Check --model.")
    repo, wanted = named["repo"], named["file"] or ""
    with suppress(OSError, ValueError):  # what was fetched before needs no network
        folder = Path(snapshot_download(repo, allow_patterns=["*.gguf"], local_files_only=True))
        kept = [path.relative_to(folder).as_posix() for path in folder.rglob("*.gguf")]
        files = choose_gguf(kept, wanted, source)
        if not (shard := _SHARD.search(files[0])) or len(files) == int(shard[0][-5:]):
            return folder / files[0]
    try:
        listed = list_repo_files(repo)
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        if wanted:
            raise _unreachable(source, error) from None
        return None
    offered = [name for name in listed if name.endswith(".gguf")]
    if not wanted and (not offered or any(name.endswith(".safetensors") for name in listed)):
        return None
    files = choose_gguf(offered, wanted, source)
    return download(repo, files) / files[0]


def choose_gguf(names: Sequence[str], wanted: str, source: str) -> list[str]:
    """Return the file that is meant, or its shards in order."""
    names = sorted(name for name in names if "mmproj" not in name)  # those are for pictures
    for part in [wanted] if wanted else [*_USUAL, ""]:
        ending = _SHARD.sub("", part).lower().removesuffix(".gguf") + ".gguf"
        files = [name for name in names if _SHARD.sub("", name).lower().endswith(ending)]
        if len({_SHARD.sub("", name) for name in files}) == 1:
            return files
    raise UsageError(f"{source} does not name one GGUF file. It has: {', '.join(names) or 'none'}.")


def download(repo: str, patterns: list[str]) -> Path:
    """Download the files that match the patterns, and return the folder that holds them."""
    from huggingface_hub import RepoFile, hf_hub_download, list_repo_tree, try_to_load_from_cache

    try:
        files = {
            entry.path: entry.size
            for entry in list_repo_tree(repo, recursive=True)
            if isinstance(entry, RepoFile) and any(fnmatch(entry.path, glob) for glob in patterns)
        }
        size = sum(size for name, size in files.items() if not try_to_load_from_cache(repo, name))
        if size > _ANNOUNCED_BYTES:
            say(f"Fetching {repo}: {size / 1e9:.1f} GB. This happens once.")
        # One at a time on this thread, because Ctrl-C would wait for a snapshot's own threads.
        folders = [Path(hf_hub_download(repo, name)).parents[name.count("/")] for name in files]
        return folders[0]
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise _unreachable(repo, error) from None


def _unreachable(source: str, error: Exception) -> UsageError:
    cause = getattr(error, "strerror", None) or type(error).__name__
    return UsageError(
        f"Cannot fetch the model {source} ({cause}). "
        "Check its name and the connection, or give a path: --model local:FILE.gguf."
    )
