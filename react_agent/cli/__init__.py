"""The `react-agent` command. Each command imports what it needs only when it runs."""

import io
import logging
import sys
import warnings

import typer

from react_agent.cli import (
    ask,
    batch,
    chat,
    doctor,
    dump_prompt,
    experiment,
    lookup,
    memory,
    prompts,
)
from react_agent.cli.output import say
from react_agent.support.errors import ReplayMismatch, UsageError
from react_agent.support.text import one_line

app = typer.Typer(
    help="A ReAct agent for book questions, and a bench for measuring tool descriptions.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks can show keys among the locals
    rich_markup_mode=None,
)
app.command()(ask.ask)
app.command()(batch.batch)
app.command()(chat.chat)
app.command()(dump_prompt.dump_prompt)
app.command()(lookup.lookup)
app.command()(doctor.doctor)
app.add_typer(prompts.app, name="prompts")
app.add_typer(experiment.app, name="experiment")
app.add_typer(memory.app, name="memory")


def main() -> None:
    warnings.simplefilter("ignore")
    logging.disable()
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    try:
        app(arguments, prog_name="react-agent")
    except SystemExit as done:
        return int(done.code or 0)
    except UsageError as error:
        say(f"Error: {one_line(str(error))}")
        return 2
    except ReplayMismatch as error:
        say(str(error))
        return 1
    except OSError as error:
        say(f"Error: {error.filename or 'A file'} cannot be used: {error.strerror}.")
        return 2
    return 0
