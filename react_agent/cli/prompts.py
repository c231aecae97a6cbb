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


@prompts.command("list")
def list_sets() -> None:
    """List the built-in sets and their hashes, with the current versions first."""
    notes = {}
    for model, whose in (("", ""), ("local", " for local"), ("local:FILE", " for another GGUF")):
        capabilities = capabilities_of(model)
        for has_book_tools, which in ((True, ""), (False, " with your own tools")):
            ref = default_ref(
                has_book_tools=has_book_tools,
                has_users_tools=not has_book_tools,
                needs_examples=capabilities.needs_examples,
                has_adapter=capabilities.has_adapter,
            )
            notes[ref] = f"  (default{whose}{which})"
    hashes = locked_hashes()
    for ref in sorted(hashes, key=_place_in_list):
        show(f"{ref:<16} {hashes[ref][:12]}{notes.get(ref, '')}")


def _place_in_list(ref: str) -> tuple[bool, str, int]:
    name, _, version = ref.partition("@")
    is_superseded = built_in_ref(name) != ref
    return is_superseded, name, -int(version)


@prompts.command()
def diff(a: str, b: str) -> None:
    """Show how two sets differ, with `extends` resolved."""
    if text := difference(to_toml(load(a).content), to_toml(load(b).content), a, b):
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
    path, text = Path(name.removesuffix(".toml") + ".toml"), editable_copy(load(source))
    if path.exists():  # A set may be in use, edited or not.
        raise UsageError(f"{path} exists already. Choose another name.")
    Output(path, ANY_FILE).write(text)
    show(str(path))
