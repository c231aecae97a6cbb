"""The `prompts` commands."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from react_agent.cli.output import show
from react_agent.files.output import ANY_FILE, Output
from react_agent.models.loading import capabilities_of
from react_agent.prompting.loading import (
    built_in_ref,
    default_ref,
    editable_copy,
    load,
    locked_hashes,
    to_toml,
)
from react_agent.support.errors import UsageError
from react_agent.support.progress import say
from react_agent.support.text import difference

prompts = Typer()

# What the list adds to "default" for each kind of model.
_MODEL_NOTES = {"": "", "local": " for local", "local:FILE": " for another GGUF"}


@prompts.command("list")
def list_sets() -> None:
    """List the built-in sets and their hashes, with the current versions first."""
    notes = _notes_on_defaults()
    hashes = locked_hashes()
    for ref in sorted(hashes, key=_place_in_list):
        short_hash = hashes[ref][:12]
        note = notes.get(ref, "")
        show(f"{ref:<16} {short_hash}{note}")


def _notes_on_defaults() -> dict[str, str]:
    """Return a note for each set that is a default, which says for what model and tools."""
    notes = {}
    for model, model_note in _MODEL_NOTES.items():
        capabilities = capabilities_of(model)
        for has_book_tools in (True, False):
            ref = default_ref(
                has_book_tools=has_book_tools,
                has_users_tools=not has_book_tools,
                needs_examples=capabilities.needs_examples,
                has_adapter=capabilities.has_adapter,
            )
            tools_note = "" if has_book_tools else " with your own tools"
            notes[ref] = f"  (default{model_note}{tools_note})"
    return notes


def _place_in_list(ref: str) -> tuple[bool, str, int]:
    name, _, version = ref.partition("@")
    is_superseded = built_in_ref(name) != ref
    return is_superseded, name, -int(version)


@prompts.command()
def diff(a: str, b: str) -> None:
    """Show how two sets differ, with `extends` resolved."""
    first = to_toml(load(a).content)
    second = to_toml(load(b).content)
    if text := difference(first, second, a, b):
        show(text)
    else:
        say("The two sets are the same.")


@prompts.command()
def new(
    name: Annotated[str, Argument(help="The file is NAME.toml.")],
    source: Annotated[str, Option("--from", metavar="REF", help="The set to copy.")] = "books",
) -> None:
    """Write a set to edit, which --prompt then takes. Prints its path."""
    if not re.search(r"\w", Path(name).name):
        raise UsageError("Give the new set a name, as in: prompts new mine")
    path = Path(name.removesuffix(".toml") + ".toml")
    text = editable_copy(load(source))
    if path.exists():  # A set may be in use, edited or not.
        raise UsageError(f"{path} exists already. Choose another name.")
    Output(path, ANY_FILE).write(text)
    show(str(path))
