"""The `batch` command."""

import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from react_agent.cli import agent_options
from react_agent.cli.agent_options import Encoding, Given, with_agent_options
from react_agent.cli.output import show_notices
from react_agent.cli.records import Fields
from react_agent.support.progress import progress_bar, say

if TYPE_CHECKING:
    from react_agent.core.run import Run


@with_agent_options
def batch(
    given: Given,
    file: Annotated[
        Path, Argument(help="A question a line; or CSV, xlsx or JSON Lines with `question`.")
    ],
    out: Annotated[
        Path,
        Option(
            metavar="FILE", help="Gets a Run a line, in input order; or a table, if .csv or .xlsx."
        ),
    ],
    concurrency: Annotated[int, Option(metavar="N", help="Questions at once.")] = 4,
    fresh: Annotated[bool, Option("--fresh", help="Run everything again.")] = False,
    fields: Fields = None,
    encoding: Encoding = None,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Show what MCP servers say.")] = False,
) -> None:
    """Answer a file of questions. The same command resumes."""
    from react_agent.batch.questions import read_questions
    from react_agent.batch.running import run_batch
    from react_agent.books.fields import read_fields

    show_notices(verbose=verbose)
    names = read_fields(fields)
    columns = {name: partial(_cell, name) for name in (*names, "source") if names}
    questions = read_questions(file, encoding)
    try:
        with redirect_stdout(sys.stderr), progress_bar("Asking") as progress:
            parts = agent_options.build_parts(given)
            agent_options.announce_model(parts)
            summary = run_batch(
                parts,
                questions,
                file,
                out,
                concurrency=concurrency,
                fresh=fresh,
                columns=columns,
                progress=progress,
            )
    except KeyboardInterrupt:
        say("Stopped. Finished runs are kept; the same command resumes.")
        raise
    counts = ", ".join(f"{count} {status}" for status, count in summary.statuses.most_common())
    say(f"{len(questions)} runs in {out}: {counts}; {summary.reused} reused.")
    if summary.outages:
        say(f"{len(summary.outages)} had an outage; the same command tries them again.", "yellow")
        say(f"The first: {summary.outages[0]}", "yellow")
    if summary.stuck:
        say(
            f"{summary.stuck} have a call that may have written and gave no result, so they are "
            "not tried again. Check whether it happened. A row that you reword runs anew.",
            "yellow",
        )
    if summary.writes:
        say(f"The runs hold {summary.writes} calls that may have written, marked `may_write`.")
    if summary.doubted:
        say(f"{summary.doubted} of the answers are not grounded. Check those.", "yellow")
    if summary.moved_aside:
        say(f"{summary.moved_aside} runs of removed rows were moved to {summary.aside_path}.")
    all_answered = summary.statuses["answered"] == len(questions)
    raise Exit(0 if all_answered and not (summary.outages or summary.stuck) else 1)


def _cell(field: str, run: "Run") -> object:
    """Copy a value from the record, so that no model can have miscopied it."""
    from react_agent.books.fields import cells

    return cells(run.book).get(field)
