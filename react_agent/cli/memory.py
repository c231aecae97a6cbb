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
    _show(open_notes(name, EnvVars.load(env_file)).all(), as_json)


@memory.command()
def search(name: str, query: str, as_json: AsJson = False, env_file: EnvFile = None) -> None:
    """Find notes as the agent does, best first."""
    _show(open_notes(name, EnvVars.load(env_file)).search(query, _RESULTS), as_json)


@memory.command()
def forget(
    name: str, note_id: Annotated[str, Argument(metavar="ID")], env_file: EnvFile = None
) -> None:
    """Delete one note."""
    open_notes(name, EnvVars.load(env_file)).forget(note_id)
    say("Forgotten.")


def _show(notes: Sequence["Note"], as_json: bool) -> None:
    if as_json:
        print(to_json([note._asdict() for note in notes]))
    elif notes:
        show("\n".join(f"{note.id}  {one_line(note.content)}" for note in notes))
    else:
        say("No notes.")
