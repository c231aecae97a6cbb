"""Finding, fetching or converting the GGUF file that follows `local:`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from filelock import FileLock

from react_agent.models.embedded.adapter import BASE_MODEL
from react_agent.models.embedded.hub import Repository, scratch_folder
from react_agent.models.embedded.template import chat_template
from react_agent.support.errors import UsageError
from react_agent.support.progress import progress_bar
from react_agent.support.text import digest

_CONFIGURATION = ("config.json", "tokenizer.json")
_CONVERTED_NAME = re.compile(r".*-llama-[0-9a-f]{8}\.gguf")
_REFERENCE = re.compile(r"(?P<repo>\w[\w.-]*(?:/\w[\w.-]*)?)(?:[/:](?P<file>.+))?")
_SHARD = re.compile(r"-\d{5}-of-(\d{5})(?=\.gguf$)")
_USUAL = ("Q4_K_M", "Q4_0")
_COMPANION = re.compile(r"mmproj|(?:^|/)mtp-")  # These files read pictures, or draft tokens.


def find_gguf(source: str, models: Path) -> Path | None:
    """Return the GGUF file, if it needs no download or conversion."""
    source = source or BASE_MODEL
    path = Path(source).expanduser()
    if path.is_file():
        return path.resolve()
    if path.is_dir() and (names := _ggufs_in(path, "*.gguf")):
        return path.resolve() / choose_gguf(names, "", source)[0]
    if (converted := _converted_path(source, models)).exists():
        return converted
    if not path.is_dir() and (named := _REFERENCE.fullmatch(source)):
        return _fetched_gguf(Repository(named["repo"], None), named["file"] or "", models)
    return None


def prepare_gguf(source: str, models: Path, token: str | None = None) -> Path:
    """Return the GGUF file, after downloading or converting it if that is needed."""
    source = source or BASE_MODEL
    if found := find_gguf(source, models):
        return found
    models.mkdir(parents=True, exist_ok=True)
    with FileLock(models / "fetching.lock"):
        if found := find_gguf(source, models):  # Another process has just made it.
            return found
        with scratch_folder(models) as scratch:
            return _make_gguf(source, models, token, scratch)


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


def choose_gguf(names: Sequence[str], wanted: str, source: str) -> list[str]:
    """Return the file that is meant, or its shards in order."""
    for part in [wanted] if wanted else [*_USUAL, ""]:
        files = _files_called(part, sorted(names))
        if len({_SHARD.sub("", name) for name in files}) == 1:
            return files
    listed = ", ".join(sorted(names)) or "none"
    raise UsageError(f"{source} does not name one GGUF file. It has: {listed}.")


def _files_called(part: str, names: Sequence[str]) -> list[str]:
    """Return the files with exactly this name, or else those that end in it as a whole word."""

    def plain(name: str) -> str:
        return _SHARD.sub("", name).lower().removesuffix(".gguf")

    wanted = plain(part)
    exact = [name for name in names if plain(name) == wanted]
    exact = exact or [name for name in names if plain(PurePosixPath(name).name) == wanted]
    ending = re.compile(rf"(?<![a-z\d]){re.escape(wanted)}$" if wanted else "")
    return exact or [name for name in names if ending.search(plain(name)) and _is_model(name)]


def _is_model(name: str) -> bool:
    return not _COMPANION.search(name)


def _ggufs_in(folder: Path, pattern: str) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in folder.glob(pattern) if path.is_file()]


def _fetched_gguf(repository: Repository, wanted: str, models: Path) -> Path | None:
    """Return a GGUF file that we or the hub's own client have fetched whole."""
    for folder in [models / "hub" / repository.name, *repository.cached_folders()]:
        with suppress(UsageError):
            files = choose_gguf(_ggufs_in(folder, "**/*.gguf"), wanted, repository.name)
            shard = _SHARD.search(files[0])
            if not shard or len(files) == int(shard[1]):
                return folder / files[0]
    return None


def _make_gguf(source: str, models: Path, token: str | None, scratch: Path) -> Path:
    """Download or convert in `scratch`, so that a file appears in `models` only when whole."""
    if (folder := Path(source).expanduser()).is_dir():
        return _convert(folder, source, models, scratch)
    named = _REFERENCE.fullmatch(source)
    if not named or named["repo"].lower().endswith(".gguf"):
        raise UsageError(f"There is no file or folder {source}. Check --model.")
    repository = Repository(named["repo"], token)
    cached = next(filter(_is_whole_checkpoint, repository.cached_folders()), None)
    if cached and not named["file"]:
        return _convert(cached, source, models, scratch)

    sizes = repository.list_files()

    def download(names: Sequence[str]) -> None:
        repository.download(names, sum(sizes[name] for name in names), scratch)

    ggufs = [name for name in sizes if name.endswith(".gguf")]
    shards = [name for name in sizes if fnmatch(name, "model*.safetensors")]
    if named["file"] or (ggufs and not shards):
        download(names := choose_gguf(ggufs, named["file"] or "", source))
        for name in names:
            target = models / "hub" / repository.name / name
            target.parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(target)
        return models / "hub" / repository.name / names[0]
    download([name for name in _CONFIGURATION if name in sizes])
    _check_convertible(scratch, source)
    download(shards)
    return _convert(scratch, source, models, scratch)


def _is_whole_checkpoint(folder: Path) -> bool:
    shards = ["model.safetensors"]
    if first := next(folder.glob("model-00001-of-*.safetensors"), None):
        count = int(first.stem.rpartition("-")[2])
        shards = [first.name.replace("00001", f"{n:05}", 1) for n in range(1, count + 1)]
    return all((folder / name).is_file() for name in (*_CONFIGURATION, *shards))


def _check_convertible(checkpoint: Path, source: str) -> None:
    from react_agent.models.embedded.convert import can_convert

    if not can_convert(checkpoint):
        raise UsageError(
            f"{source} has no GGUF file, and only SmolLM checkpoints are converted. Name a GGUF "
            "build of it, as in --model local:OWNER/REPO-GGUF or local:FILE.gguf."
        )


def _convert(checkpoint: Path, source: str, models: Path, scratch: Path) -> Path:
    from react_agent.models.embedded.convert import convert

    _check_convertible(checkpoint, source)
    draft = scratch / "converted.gguf"
    try:
        with progress_bar(f"Converting {Path(source).name}, once") as progress:
            convert(checkpoint, draft, progress)
    except (ValueError, LookupError) as error:
        raise UsageError(f"Cannot quantise {source}: {error}") from None
    return draft.replace(_converted_path(source, models))


def _converted_path(source: str, models: Path) -> Path:
    folder = Path(source).expanduser()
    identity = digest(str(folder.resolve()) if folder.is_dir() else source)[:8]
    return models / f"{re.sub(r'[^A-Za-z0-9.-]', '_', folder.name)}-llama-{identity}.gguf"
