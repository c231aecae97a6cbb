"""The `batch` command."""

import sys
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from react_agent.agent.loaded import LoadedAgent
from react_agent.batch import table
from react_agent.batch.jobs import is_stuck
from react_agent.batch.journal import read_runs
from react_agent.batch.questions import QuestionFile
from react_agent.batch.running import Batch, run_batch
from react_agent.books.book import FIELDS, read_fields
from react_agent.cli import agent_options, flags
from react_agent.cli.agent_options import Given, with_agent_options
from react_agent.cli.output import tally
from react_agent.core.outcome import doubts
from react_agent.older_releases.journals import move_runs_out_of
from react_agent.support.errors import UsageError
from react_agent.support.progress import progress_bar, say
from react_agent.toolsets.books.subject import is_miss, sheet_cells
from react_agent.toolsets.registry import has_book_tools


@with_agent_options()
def batch(
    given: Given,
    file: Annotated[
        Path,
        Argument(help="One question on each line; or CSV, xlsx or JSON Lines with `question`."),
    ],
    out: Annotated[Path, Option(metavar="FILE", help="A sheet (.csv, .xlsx), or else JSON Lines.")],
    concurrency: Annotated[int, Option(metavar="N", help="Questions at once.")] = 4,
    fresh: flags.Fresh = False,
    retry: Annotated[
        bool, Option("--retry", help="Ask again where the book was ambiguous or not found.")
    ] = False,
    fields: flags.Fields = None,
    column: Annotated[
        str | None, Option(metavar="NAME", help="The question column's heading or number.")
    ] = None,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    verbose: flags.Verbose = False,
) -> None:
    """Answer a file of questions, and write the answers as a sheet.

    The same command resumes, and a result sheet can be the next input.
    """
    if (names := read_fields(fields)) and not table.is_table(out):
        raise UsageError(
            "--fields adds columns, so --out must end in .csv or .xlsx. "
            "In JSON Lines, each run has the whole record as `book`."
        )
    source = QuestionFile(file, encoding, column, sheet)
    found = table.find_answers(source, (*FIELDS, "source", "match", "message"))
    job = Batch(source.questions(found), file, out, concurrency, fresh, is_miss if retry else None)
    try:
        with redirect_stdout(sys.stderr), progress_bar("Asking") as progress:
            agent = agent_options.load_agent(given)
            is_of_books, answers = has_book_tools(agent.toolbox.tools) or bool(names), None
            if table.is_table(out):
                move_runs_out_of(out, job.runs_path)
                further = [*names, *["source"] * bool(names), *["match", "message"] * is_of_books]
                answers = table.AnswerSheet(source, found, further, out)
                names = [name for name in answers.block.places if name in FIELDS]
            agent_options.announce_model(agent)
            reused = run_batch(job, agent, progress)
    except KeyboardInterrupt:
        say("Stopped. Finished runs are kept; the same command resumes.")
        raise
    book_sources = agent.toolbox.environment.book_sources
    books = list(sheet_cells(read_runs(job.runs_path), names, book_sources))
    if answers:
        rows = zip(job.questions, read_runs(job.runs_path), books, strict=True)
        answers.write((index, book | table.answer_cells(run)) for index, run, book in rows)
    is_complete = _report(job, agent, reused)
    if is_of_books:
        say(f"Books: {tally(Counter(str(book['match']) for book in books))}.")
    raise Exit(0 if is_complete else 1)


def _report(job: Batch, agent: LoadedAgent, reused: int) -> bool:
    """Say how the runs ended, and return whether every one was answered."""
    statuses, outages = Counter[str](), list[str]()
    stuck = doubted = writes = 0
    for run in read_runs(job.runs_path):
        statuses[run.status] += 1
        doubted, writes = doubted + bool(doubts(run)), writes + len(run.writes)
        if is_stuck(run, agent):
            stuck += 1
        elif run.outage:
            outages.append(str(run.outage_cause))
    say(f"{statuses.total()} runs in {job.out}: {tally(statuses)}; {reused} reused.")
    if outages:
        say(f"{len(outages)} had an outage; the same command tries them again.", "yellow")
        say(f"The first: {outages[0]}", "yellow")
    if stuck:
        say(
            f"{stuck} have a call that may have written and gave no result, so they are not tried "
            "again. Check whether it happened. A row that you reword runs anew.",
            "yellow",
        )
    if writes:
        say(f"The runs hold {writes} calls that may have written, marked `may_write`.")
    if doubted:
        say(f"{doubted} of the answers are not grounded. Check those.", "yellow")
    return statuses.keys() == {"answered"} and not (outages or stuck)
