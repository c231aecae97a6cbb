"""Models on the Hugging Face Hub."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from react_agent.support.errors import UsageError
from react_agent.support.progress import say

_REFERENCE = re.compile(r"(?P<repo>\w[\w.-]*(?:/[\w.-]+)?)(?:[/:](?P<file>.+))?")
_SHARD = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_USUAL = ("Q4_K_M", "Q4_0")
_ANNOUNCED_BYTES = 50_000_000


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
