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
_USUAL_QUANTISATIONS = ("Q4_K_M", "Q4_0")
_COMPANION = re.compile(r"mmproj|(?:^|/)mtp-")  # These files read pictures, or draft tokens.


def find_gguf(source: str, models: Path) -> Path | None:
    """Return the GGUF file, if it needs no download or conversion."""
    source = source or BASE_MODEL
    path = Path(source).expanduser()
    if path.is_file():
        return path.resolve()
    if path.is_dir():
        names = _ggufs_in(path, "*.gguf")
        if names:
            files = choose_gguf(names, wanted="", source=source)
            return path.resolve() / files[0]
    converted = _converted_path(source, models)
    if converted.exists():
        return converted
    reference = _REFERENCE.fullmatch(source)
    if path.is_dir() or not reference:
        return None
    repository = Repository(reference["repo"], token=None)
    return _fetched_gguf(repository, reference["file"] or "", models)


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
    # The empty name fits any file, so it finds a lone one.
    names_to_try = [wanted] if wanted else [*_USUAL_QUANTISATIONS, ""]
    for part in names_to_try:
        files = _files_called(part, sorted(names))
        unsharded_names = {_SHARD.sub("", name) for name in files}
        if len(unsharded_names) == 1:
            return files
    listed = ", ".join(sorted(names)) or "none"
    raise UsageError(f"{source} does not name one GGUF file. It has: {listed}.")


def _files_called(part: str, names: Sequence[str]) -> list[str]:
    """Return the files with exactly this name, or else those that end in it as a whole word."""
    wanted = _plain(part)
    same_path = [name for name in names if _plain(name) == wanted]
    if same_path:
        return same_path
    same_name = [name for name in names if _plain(PurePosixPath(name).name) == wanted]
    if same_name:
        return same_name
    model_files = [name for name in names if not _COMPANION.search(name)]
    if not wanted:
        return model_files
    ending = re.compile(rf"(?<![a-z\d]){re.escape(wanted)}$")
    return [name for name in model_files if ending.search(_plain(name))]


def _plain(name: str) -> str:
    """Return a file's name in lower case, without its shard's number and its suffix."""
    return _SHARD.sub("", name).lower().removesuffix(".gguf")


def _ggufs_in(folder: Path, pattern: str) -> list[str]:
    files = [path for path in folder.glob(pattern) if path.is_file()]
    return [file.relative_to(folder).as_posix() for file in files]


def _fetched_gguf(repository: Repository, wanted: str, models: Path) -> Path | None:
    """Return a GGUF file that we or the hub's own client have fetched whole."""
    for folder in [models / "hub" / repository.name, *repository.cached_folders()]:
        with suppress(UsageError):
            names = _ggufs_in(folder, "**/*.gguf")
            files = choose_gguf(names, wanted, repository.name)
            shard = _SHARD.search(files[0])
            if not shard or len(files) == int(shard[1]):
                return folder / files[0]
    return None


def _make_gguf(source: str, models: Path, token: str | None, scratch: Path) -> Path:
    """Download or convert in `scratch`, so that a file appears in `models` only when whole."""
    folder = Path(source).expanduser()
    if folder.is_dir():
        return _convert(folder, source, models, scratch)
    reference = _REFERENCE.fullmatch(source)
    if not reference or reference["repo"].lower().endswith(".gguf"):
        raise UsageError(f"There is no file or folder {source}. Check --model.")
    repository = Repository(reference["repo"], token)
    wanted = reference["file"] or ""
    cached = _cached_checkpoint(repository)
    if cached and not wanted:
        return _convert(cached, source, models, scratch)

    sizes = repository.list_files()

    def download(names: Sequence[str]) -> None:
        size = sum(sizes[name] for name in names)
        repository.download(names, size, scratch)

    ggufs = [name for name in sizes if name.endswith(".gguf")]
    shards = [name for name in sizes if fnmatch(name, "model*.safetensors")]
    if wanted or (ggufs and not shards):
        names = choose_gguf(ggufs, wanted, source)
        download(names)
        destination = models / "hub" / repository.name
        _move_files(names, scratch, destination)
        return destination / names[0]
    download([name for name in _CONFIGURATION if name in sizes])
    _check_convertible(scratch, source)
    download(shards)
    return _convert(scratch, source, models, scratch)


def _move_files(names: Sequence[str], origin: Path, destination: Path) -> None:
    for name in names:
        target = destination / name
        target.parent.mkdir(parents=True, exist_ok=True)
        (origin / name).replace(target)


def _cached_checkpoint(repository: Repository) -> Path | None:
    """Return the newest checkpoint that the hub's own client has fetched whole."""
    for folder in repository.cached_folders():
        if _is_whole_checkpoint(folder):
            return folder
    return None


def _is_whole_checkpoint(folder: Path) -> bool:
    needed = [*_CONFIGURATION, *_shard_names(folder)]
    return all((folder / name).is_file() for name in needed)


def _shard_names(folder: Path) -> list[str]:
    """Return the files that a checkpoint's tensors should be in, going by the first one's name."""
    first = next(folder.glob("model-00001-of-*.safetensors"), None)
    if not first:
        return ["model.safetensors"]
    _, _, count = first.stem.rpartition("-")
    numbers = range(1, int(count) + 1)
    return [first.name.replace("00001", f"{number:05}", 1) for number in numbers]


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
    origin = str(folder.resolve()) if folder.is_dir() else source
    identity = digest(origin)[:8]
    safe_name = re.sub(r"[^A-Za-z0-9.-]", "_", folder.name)
    return models / f"{safe_name}-llama-{identity}.gguf"
