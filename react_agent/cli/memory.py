"""The `memory` commands."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from react_agent.cli.flags import EnvFile
from react_agent.cli.output import show
from react_agent.support.env_vars import EnvVars
from react_agent.support.progress import say
from react_agent.support.text import one_line, to_json
from react_agent.toolsets.memory.toolset import open_notes

if TYPE_CHECKING:
    from react_agent.toolsets.memory.notes import Note

memory = Typer()

AsJson = Annotated[bool, Option("--json", help="Print a list of {id, content}.")]
_RESULTS = 10


@memory.command("list")
def list_notes(name: str, as_json: AsJson = False, env_file: EnvFile = None) -> None:
    """List the notes under a name, newest first."""
    notes = open_notes(name, EnvVars.load(env_file))
    _show(notes.all(), as_json=as_json)


@memory.command()
def search(name: str, query: str, as_json: AsJson = False, env_file: EnvFile = None) -> None:
    """Find notes as the agent does, best first."""
    notes = open_notes(name, EnvVars.load(env_file))
    found = notes.search(query, _RESULTS)
    _show(found, as_json=as_json)


@memory.command()
def forget(
    name: str, note_id: Annotated[str, Argument(metavar="ID")], env_file: EnvFile = None
) -> None:
    """Delete one note."""
    notes = open_notes(name, EnvVars.load(env_file))
    notes.forget(note_id)
    say("Forgotten.")


def _show(notes: Sequence["Note"], *, as_json: bool) -> None:
    if as_json:
        entries = [note._asdict() for note in notes]
        print(to_json(entries))
    elif notes:
        lines = [f"{note.id}  {one_line(note.content)}" for note in notes]
        show("\n".join(lines))
    else:
        say("No notes.")
