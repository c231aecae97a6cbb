"""Downloading and quantising the embedded model, once."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from rich.console import Console

from react_agent.support.errors import UsageError
from react_agent.support.text import clip, digest, one_line

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
QUANTISATION = "Q4K"

_QUANTISE = """
import sys
from mistralrs import ModelDType, Runner, Which
model = Which.Plain(model_id=sys.argv[1], write_uqff=sys.argv[2], dtype=ModelDType.BF16)
Runner(which=model, in_situ_quant=sys.argv[3])
"""
# One layer at a time, in one heap: that takes the peak from 10 GB to under 7.
_FRUGAL = {"MISTRALRS_ISQ_SINGLETHREAD": "1", "MALLOC_ARENA_MAX": "1", "RUST_LOG": "off"}


def folder_for(source: str, models: Path) -> Path:
    """`source` is a folder, a name on the Hub, or empty for the default model."""
    own = Path(source or DEFAULT_MODEL).expanduser()
    identity = digest(str(own.resolve()) if own.is_dir() else source or DEFAULT_MODEL)[:8]
    return models / f"{re.sub(r'[^A-Za-z0-9.-]', '_', own.name)}-{QUANTISATION}-{identity}"


def quantised_folder(source: str, models: Path) -> Path:
    """The folder appears only when it is whole, so an interrupted run leaves nothing broken."""
    source = source or DEFAULT_MODEL
    folder, own = folder_for(source, models), Path(source).expanduser()
    if not folder.exists():
        models.mkdir(parents=True, exist_ok=True)
        with FileLock(models / f"{folder.name}.lock"):
            if not folder.exists():
                _quantise(own if own.is_dir() else _download(source), folder)
    return folder


def _download(hub_id: str) -> Path:
    from huggingface_hub import snapshot_download

    Console(stderr=True).print(
        f"Fetching {hub_id}. This happens once.", markup=False, highlight=False
    )
    try:
        return Path(snapshot_download(hub_id, allow_patterns=["*.json", "model*.safetensors"]))
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        raise UsageError(
            f"Cannot fetch the model {hub_id} ({type(error).__name__}). "
            "Check its name and the connection, or give a folder: --model local:FOLDER."
        ) from None


def _quantise(weights: Path, folder: Path) -> None:
    for abandoned in folder.parent.glob(f"{folder.name}.draft*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    # Named for this process, since the child of a killed one may still be writing its own.
    draft = folder.with_name(f"{folder.name}.draft{os.getpid()}")
    draft.mkdir()
    arguments = [str(weights), str(draft / "model.uqff"), QUANTISATION]
    console = Console(stderr=True)
    console.print("Quantising. This happens once, and takes a minute or two.")
    # In a child, so that its memory goes back to the system and Ctrl-C can stop it.
    with console.status("Quantising"):
        child = subprocess.run(
            [sys.executable, "-P", "-c", _QUANTISE, *arguments],
            env=os.environ | _FRUGAL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    if child.returncode:
        shutil.rmtree(draft)
        last_words = (
            child.stderr.strip().rpartition("\n")[2] or "it was killed; is 8 GB of memory free?"
        )
        raise UsageError(f"Cannot quantise {weights}: {clip(one_line(last_words), 300)}")
    draft.rename(folder)
