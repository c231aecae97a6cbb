"""The `workbench` command."""

import sys
import webbrowser
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from react_agent.cli.agent_options import Given, with_agent_options
from react_agent.support.errors import require_extra
from react_agent.support.progress import say
from react_agent.support.threads import start


@with_agent_options(without=["output_schema"])
def workbench(
    given: Given,
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="An audit's or an experiment's folder.")
    ] = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="Default: any free one.")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Try descriptions and questions in your browser."""
    require_extra("lab")
    from react_agent.serve.workbench.app import Workbench, serve

    stdout = sys.stdout

    def announce(address: str) -> None:
        print(address, file=stdout, flush=True)
        say("The workbench is running. Ctrl-C stops it.", "dim")
        if not no_browser:
            start(webbrowser.open, address)

    with redirect_stdout(sys.stderr), suppress(KeyboardInterrupt):
        serve(Workbench(given, folder), port, announce)
