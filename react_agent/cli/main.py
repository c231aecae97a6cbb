"""The entry point: the subcommands, and how errors become exit statuses."""

import atexit
import io
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from typing import Annotated

import typer

from react_agent.cli import (
    ask,
    audit,
    batch,
    chat,
    doctor,
    dump_prompt,
    experiment,
    fill,
    find,
    lookup,
    mcp,
    memory,
    prompts,
    tools,
    workbench,
)
from react_agent.cli.help import GroupedCommand, GroupedCommands
from react_agent.cli.output import show_notices
from react_agent.support.errors import Outage, ReplayMismatch, UsageError
from react_agent.support.progress import say
from react_agent.support.text import one_line

app = typer.Typer(
    cls=GroupedCommands,
    help="A ReAct agent for book questions, and a lab for measuring tool descriptions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks can show keys among the locals
    rich_markup_mode=None,
)
_COMMANDS: dict[str, list[Callable[..., None] | typer.Typer]] = {
    "Ask": [ask.ask, batch.batch, chat.chat, dump_prompt.dump_prompt],
    "Books, with no model": [lookup.lookup, find.find, fill.fill, mcp.mcp],
    "Experiments": [experiment.app, audit.audit, workbench.workbench, prompts.app],
    "Set-up": [doctor.doctor, tools.tools, memory.app],
}
for group, commands in _COMMANDS.items():
    for command in commands:
        if isinstance(command, typer.Typer):
            app.add_typer(command, rich_help_panel=group)
        else:
            app.command(cls=GroupedCommand, rich_help_panel=group)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"react-agent {version('react-agent')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    show_notices()


def main() -> None:
    warnings.simplefilter("ignore")
    logging.getLogger().addHandler(logging.NullHandler())  # libraries' logs may hold keys
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    # Leaving in order stops the tool servers too. SIGHUP comes when the terminal is closed.
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    status = 1

    @atexit.register  # the first to be registered is the last to run
    def leave() -> None:
        """Exit at once, because an orderly shutdown can abort while a hung thread runs."""
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        if status and threading.active_count() > 1:
            os._exit(status)

    status = run(sys.argv[1:])
    sys.exit(status)


def run(arguments: list[str]) -> int:
    try:
        copy_context().run(app, arguments, prog_name="react-agent")
    except SystemExit as done:
        return int(done.code or 0)
    except UsageError as error:
        say(f"Error: {one_line(str(error))}")
        return 1 if isinstance(error, Outage) else 2
    except KeyboardInterrupt:
        return 130
    except ReplayMismatch as error:
        say(str(error))
        return 1
    except OSError as error:
        say(f"Error: {error.filename or 'A file'} cannot be used: {error.strerror}.")
        return 2
    return 0
