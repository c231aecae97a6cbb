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
from react_agent.batch.plan import Batch, is_table
from react_agent.batch.questions import QuestionFile
from react_agent.batch.running import Outcome, run_batch
from react_agent.books.book import FIELDS, read_fields
from react_agent.cli import agent_options, flags
from react_agent.cli.agent_options import Given, with_agent_options
from react_agent.cli.output import tally
from react_agent.core.outcome import doubts
from react_agent.support.errors import UsageError
from react_agent.support.progress import progress_bar, say
from react_agent.support.text import counted
from react_agent.toolsets.books.cells import BookCells

_BOOK_COLUMNS = ("source", "match", "message")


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
        bool, Option("--retry", help="Ask again where the answer, book or typed result is lacking.")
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
    if (names := read_fields(fields)) and not is_table(out):
        raise UsageError(
            "--fields adds columns, so --out must end in .csv or .xlsx. "
            "In JSON Lines, each run has the whole record as `book`."
        )
    source = QuestionFile(file, encoding, column, sheet)
    agent = agent_options.load_agent(given)
    gives_books = agent.setup.gives_books
    if names and not gives_books:
        raise UsageError(
            "--fields copies from a book's record, and none of these tools gives one. Add the tool "
            "`book`, or annotate your own function as returning a Book."
        )
    typed = table.output_columns(agent.setup.output_type, taken=[*names, *_BOOK_COLUMNS])
    found = table.find_answers(source, (*FIELDS, *_BOOK_COLUMNS, *typed))
    job = Batch(source.questions(found), file, out, concurrency, fresh=fresh, retry=retry)
    answers = None
    if is_table(out):
        names += [name for name in found.places if name in FIELDS and name not in (*names, *typed)]
        environment = agent.toolbox.environment
        environment.fields = names
        books = BookCells(names, environment.book_sources, has_match=gives_books)
        answers = table.AnswerSheet(source, found, out, typed=typed, books=books)
    agent_options.announce_model(agent)
    try:
        with redirect_stdout(sys.stderr), progress_bar("Asking") as progress:
            outcome = run_batch(job, agent, answers, progress)
    except KeyboardInterrupt:
        say("Stopped. Finished runs are kept; the same command resumes.")
        raise
    raise Exit(0 if _report(job, agent, answers, outcome) else 1)


def _report(
    job: Batch, agent: LoadedAgent, sheet: table.AnswerSheet | None, outcome: Outcome
) -> bool:
    """Say how the runs ended, and return whether every one was answered."""
    statuses = Counter[str]()
    matches = Counter[str]()
    outages = [str(run.outage_cause or run.error) for run in outcome.failed_retries]
    stuck = doubted = writes = untyped = 0
    for run in read_runs(job.runs_path):
        statuses[run.status] += 1
        matches.update([run.match] if run.match else [])
        doubted, writes = doubted + bool(doubts(run)), writes + len(run.writes)
        untyped += run.status == "answered" and bool(run.error)
        if is_stuck(run, agent):
            stuck += 1
        elif run.outage:
            outages.append(str(run.outage_cause))
    if sheet:  # A row may have been settled, or may have come without its run.
        statuses = sheet.statuses
        matches = sheet.matches
    say(f"{statuses.total()} runs in {job.out}: {tally(statuses)}; {outcome.reused} reused.")
    if matches:
        say(f"Books: {tally(matches)}.")
    if outages:
        say(f"{len(outages)} had an outage; the same command tries them again.", "yellow")
        say(f"The first: {outages[0]}", "yellow")
    if stuck:
        say(
            f"{stuck} have a call that may have written and gave no result, so they are not tried "
            "again. Check whether it happened. A row that you reword runs anew.",
            "yellow",
        )
    if untyped:
        say(f"{untyped} have no typed result. Add --retry to ask again.", "yellow")
    if writes:
        say(f"The runs hold {writes} calls that may have written, each with its `write_result`.")
    if doubted:
        say(f"{doubted} of the answers are not grounded. Check those.", "yellow")
    if (usage := outcome.usage).model_calls:
        say(
            f"Tokens: {usage.input_tokens:,} in ({usage.cache_read_tokens:,} cached), "
            f"{usage.output_tokens:,} out ({usage.reasoning_tokens:,} reasoning), "
            f"in {counted(usage.model_calls, 'model call')}."
        )
    return statuses.keys() == {"answered"} and not (outages or stuck or untyped)
