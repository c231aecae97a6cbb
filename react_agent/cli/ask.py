"""The `ask` command."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from react_agent.cli import agent_options, trace
from react_agent.cli.agent_options import FromStep, Given, Replay, with_agent_options
from react_agent.cli.output import show, show_notices
from react_agent.support.errors import UsageError

if TYPE_CHECKING:
    from react_agent.core.run import Run


@with_agent_options
def ask(
    given: Given,
    question: Annotated[str | None, Argument(help="The question; - reads it from stdin.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the whole Run.")] = False,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Show the loop on stderr.")] = False,
    record: Annotated[Path | None, Option(metavar="FILE", help="Save the Run.")] = None,
    replay: Replay = None,
    from_step: FromStep = None,
) -> None:
    """Answer one question."""
    from react_agent.agent import asking, replaying

    question, saved = agent_options.read_question(question, replay, from_step)
    _check_replaceable(record)
    show_notices(verbose=verbose)
    on_step = trace.show_step if verbose else None
    try:
        with redirect_stdout(sys.stderr):  # a user's own tool may print
            parts = agent_options.build_parts(given, saved)
            if saved and from_step is None:
                run = replaying.replay(parts, saved, question, on_step)
            else:
                parts.check()
                agent_options.announce_model(parts)
                if saved and from_step is not None:
                    run = replaying.continue_from(parts, saved, from_step, on_step)
                else:
                    run = asking.ask(parts, question, on_step=on_step)
    except asking.Interrupted as interrupted:
        if as_json:
            print(interrupted.run.to_json(), flush=True)
        # A run with no step is not worth the recording that it would replace.
        if not saved and (interrupted.run.steps or not (record and record.exists())):
            _save(interrupted.run, record)
        raise
    if as_json:
        print(run.to_json(), flush=True)
    elif run.answer:
        show(run.answer)
    trace.show_outcome(run)
    _save(run, record)
    raise Exit(0 if run.ok else 1)


def _check_replaceable(path: Path | None) -> None:
    from react_agent.core.recording import load_run

    try:
        if path and path.exists() and (not path.is_file() or path.stat().st_size):
            load_run(path)
    except UsageError:
        raise UsageError(
            f"{path} exists and is not a recording. Choose another --record."
        ) from None


def _save(run: "Run", path: Path | None) -> None:
    from react_agent.support.files import replacing

    if path:
        with replacing(path) as file:
            file.write(run.to_json().encode() + b"\n")
