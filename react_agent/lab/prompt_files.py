"""Each variant's whole prompt set, as a file in the folder that `--prompt` takes."""

import re
from collections.abc import Sequence
from pathlib import Path

from react_agent.files.output import ANY_FILE, Output
from react_agent.lab.manifest import StoredVariant
from react_agent.lab.variants import Variant
from react_agent.prompting.loading import editable_copy

FOLDER = "prompts"
_LONGEST_NAME = 60


def prompt_file_names(variants: Sequence[Variant]) -> list[str | None]:
    """Return each variant's file. A wording has one for all models that are told the same."""
    names: dict[tuple[str, str], str] = {}
    found: list[str | None] = []
    for variant in variants:
        prompts = variant.agent.setup.prompts
        key = variant.wording, prompts.sha256
        if key not in names:
            names[key] = _unused_name(variant.wording, taken=list(names.values()))
        # A LangChain template is an object of the caller's, which no file can hold.
        found.append(None if prompts.format_template else names[key])
    return found


def write_prompt_files(
    folder: Path, variants: Sequence[Variant], earlier: Sequence[StoredVariant]
) -> None:
    """Write the files, and remove those of `earlier` variants that nobody has edited."""
    in_use = {Path(variant.agent.setup.prompts.ref).resolve() for variant in variants}
    wanted = dict(zip(prompt_file_names(variants), variants, strict=True))
    for name, variant in wanted.items():
        if name and (folder / name).resolve() not in in_use:
            text = variant.agent.setup.mask(editable_copy(variant.agent.setup.prompts))
            path = folder / name
            if not path.is_file() or path.read_bytes() != text.encode():
                Output(path, ANY_FILE, folder).write(text)
    for name in {variant.prompt_file for variant in earlier} - wanted.keys():
        path = folder / FOLDER / Path(name or "").name
        if (
            path.is_file()
            and path.resolve() not in in_use
            and not Output(path, ANY_FILE).is_changed
        ):
            path.unlink()


def _unused_name(wording: str, taken: Sequence[str]) -> str:
    stem = re.sub(r"\W+", "-", wording)[:_LONGEST_NAME].strip("-") or "variant"
    lower_case = {name.lower() for name in taken}  # Some file systems ignore case.
    name = f"{FOLDER}/{stem}.toml"
    number = 1
    while name.lower() in lower_case:
        number += 1
        name = f"{FOLDER}/{stem}-{number}.toml"
    return name
