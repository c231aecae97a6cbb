"""The entry point: the subcommands, and how errors become exit statuses."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
import threading
import warnings
from contextlib import suppress
from contextvars import copy_context
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from react_agent.cli.flags import GroupedCommand
from react_agent.cli.output import show_notices
from react_agent.support.errors import Outage, ReplayMismatch, UsageError
from react_agent.support.progress import say
from react_agent.support.text import one_line

_COMMANDS = {
    "Ask": {
        "ask": "Answer one question.",
        "batch": "Answer a file of questions, and write the answers as a sheet.",
        "chat": "Hold a conversation. Piped, each line is a turn.",
        "dump-prompt": "Print the exact prompt, with no key or network.",
    },
    "Books, with no model": {
        "lookup": "Look up books by ISBN.",
        "find": "Find books by title or author, best first.",
        "fill": "Add book details to a sheet of ISBNs or titles.",
        "mcp": "Serve the book tools to an MCP client, over stdio.",
    },
    "Experiments": {
        "experiment": "Compare wordings that you wrote, on questions that you wrote.",
        "audit": "Write questions for your tools, and find which a model mixes up.",
        "workbench": "Try descriptions and questions in your browser.",
        "prompts": "List, compare and copy prompt sets.",
    },
    "Set-up": {
        "doctor": "Check the model, the search and each book source.",
        "tools": "List tools with their size, and say which may write.",
        "memory": "List, search and delete the agent's long-term notes.",
    },
}


class _GroupedCommands(TyperGroup):
    """The program, whose help lists its commands in groups."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for group, commands in _COMMANDS.items():
            with formatter.section(group):
                formatter.write_dl(list(commands.items()))


def _build_app(chosen: str | None) -> typer.Typer:
    """Build the program. Only the chosen command is imported, which keeps start-up quick."""
    app = typer.Typer(
        cls=_GroupedCommands,
        callback=_before_any_command,
        help="A ReAct agent for book questions, and a lab for measuring tool descriptions.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # Its tracebacks can show keys among the locals.
        rich_markup_mode=None,
    )
    for commands in _COMMANDS.values():
        for name, summary in commands.items():
            command = _load(name) if name == chosen else lambda: None
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name, help=summary, no_args_is_help=True)
            else:
                app.command(name, cls=GroupedCommand)(command)
    return app


def _load(command: str) -> Any:
    """Import a command, which has the same name as its module."""
    name = command.replace("-", "_")
    module = import_module(f"{__package__}.{name}")
    return getattr(module, name)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"react-agent {version('react-agent')}")
        raise typer.Exit


def _before_any_command(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    show_notices()


def main() -> None:
    gc.set_threshold(100_000)  # A long sheet is a million objects, and none of them is garbage.
    warnings.simplefilter("ignore")
    logging.getLogger().addHandler(logging.NullHandler())  # libraries' logs may hold keys
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    _exit_on_signals()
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


def _exit_on_signals() -> None:
    """Turn SIGTERM and SIGHUP into an orderly exit, which stops the tool servers too."""
    terminal_closed = getattr(signal, "SIGHUP", signal.SIGTERM)  # Windows has no SIGHUP.
    for ending in (signal.SIGTERM, terminal_closed):
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))


def _command_name(arguments: list[str]) -> str | None:
    for word in arguments:
        if not word.startswith("-"):
            return word
    return None


def run(arguments: list[str]) -> int:
    """Run a command line, and return its exit status."""
    try:
        app = _build_app(_command_name(arguments))
        copy_context().run(app, arguments, prog_name="react-agent")
    except SystemExit as done:
        return int(done.code or 0)
    except UsageError as error:
        message = one_line(str(error))
        say(f"Error: {message}")
        return 1 if isinstance(error, Outage) else 2
    except KeyboardInterrupt:
        return 130
    except ReplayMismatch as error:
        say(str(error))
        return 1
    except OSError as error:
        name = error.filename or "A file"
        say(f"Error: {name} cannot be used: {error.strerror}.")
        return 2
    return 0
