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
        if prompts.format_template:
            # A LangChain template is an object of the caller's, which no file can hold.
            found.append(None)
        else:
            found.append(names[key])
    return found


def write_prompt_files(
    folder: Path, variants: Sequence[Variant], earlier: Sequence[StoredVariant]
) -> None:
    """Write the files, and remove those of `earlier` variants that nobody has edited."""
    in_use = {Path(variant.agent.setup.prompts.ref).resolve() for variant in variants}
    wanted = dict(zip(prompt_file_names(variants), variants, strict=True))
    for name, variant in wanted.items():
        if not name:
            continue
        path = folder / name
        if path.resolve() in in_use:
            continue
        setup = variant.agent.setup
        text = setup.mask(editable_copy(setup.prompts))
        is_up_to_date = path.is_file() and path.read_bytes() == text.encode()
        if not is_up_to_date:
            Output(path, ANY_FILE, source=folder).write(text)

    earlier_names = {variant.prompt_file for variant in earlier}
    for name in earlier_names - wanted.keys():
        path = folder / FOLDER / Path(name or "").name
        is_unused = path.is_file() and path.resolve() not in in_use
        if is_unused and not Output(path, ANY_FILE).is_changed:
            path.unlink()


def _unused_name(wording: str, taken: Sequence[str]) -> str:
    """Make a file's name from a wording, with a number if that name is taken."""
    slug = re.sub(r"\W+", "-", wording)
    stem = slug[:_LONGEST_NAME].strip("-") or "variant"
    lower_case = {name.lower() for name in taken}  # Some file systems ignore case.
    name = f"{FOLDER}/{stem}.toml"
    number = 1
    while name.lower() in lower_case:
        number += 1
        name = f"{FOLDER}/{stem}-{number}.toml"
    return name
