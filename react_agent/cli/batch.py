"""The `batch` command."""

import sys
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from react_agent.agent.loaded import LoadedAgent
from react_agent.batch import columns, table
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
from react_agent.core.usage import Usage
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
    field_names = read_fields(fields)
    if field_names and not is_table(out):
        raise UsageError(
            "--fields adds columns, so --out must end in .csv or .xlsx. "
            "In JSON Lines, each run has the whole record as `book`."
        )
    source = QuestionFile(file, encoding=encoding, column=column, sheet=sheet)
    agent = agent_options.load_agent(given)
    gives_books = agent.setup.gives_books
    if field_names and not gives_books:
        raise UsageError(
            "--fields copies from a book's record, and none of these tools gives one. Add the tool "
            "`book`, or annotate your own function as returning a Book."
        )
    typed = columns.output_columns(agent.setup.output_type, taken=[*field_names, *_BOOK_COLUMNS])
    found = columns.find_answers(source, further=(*FIELDS, *_BOOK_COLUMNS, *typed))
    job = Batch(
        questions=source.questions(found),
        source=file,
        out=out,
        concurrency=concurrency,
        fresh=fresh,
        retry=retry,
    )
    answers = None
    if is_table(out):
        for name in found.places:
            is_book_field = name in FIELDS and name not in typed
            if is_book_field and name not in field_names:
                field_names.append(name)
        environment = agent.toolbox.environment
        environment.fields = field_names
        books = BookCells(field_names, environment.book_sources, has_match=gives_books)
        answers = table.AnswerSheet(source, found, out, typed=typed, books=books)
    agent_options.announce_model(agent)
    try:
        with redirect_stdout(sys.stderr), progress_bar("Asking") as progress:
            outcome = run_batch(job, agent, answers, progress)
    except KeyboardInterrupt:
        say("Stopped. Finished runs are kept; the same command resumes.")
        raise
    totals = _count_runs(job, agent, answers, outcome)
    _show_totals(totals, job.out, outcome.reused)
    _show_warnings(totals)
    _show_usage(outcome.usage)
    raise Exit(0 if totals.is_complete else 1)


@dataclass
class _Totals:
    """How a batch's runs ended."""

    statuses: Counter[str] = field(default_factory=Counter)
    matches: Counter[str] = field(default_factory=Counter)
    outages: list[str] = field(default_factory=list)  # The cause of each.
    stuck: int = 0
    ungrounded: int = 0
    untyped: int = 0
    writes: int = 0

    @property
    def is_complete(self) -> bool:
        if self.outages or self.stuck or self.untyped:
            return False
        return self.statuses.keys() == {"answered"}


def _count_runs(
    job: Batch, agent: LoadedAgent, sheet: table.AnswerSheet | None, outcome: Outcome
) -> _Totals:
    totals = _Totals()
    for run in outcome.failed_retries:
        cause = run.outage_cause or run.error
        totals.outages.append(str(cause))
    for run in read_runs(job.runs_path):
        totals.statuses[run.status] += 1
        if run.match:
            totals.matches[run.match] += 1
        if doubts(run):
            totals.ungrounded += 1
        totals.writes += len(run.writes)
        if run.status == "answered" and run.error:
            totals.untyped += 1
        if is_stuck(run, agent):
            totals.stuck += 1
        elif run.outage:
            totals.outages.append(str(run.outage_cause))
    if sheet:  # A row may have been settled, or may have come without its run.
        totals.statuses = sheet.statuses
        totals.matches = sheet.matches
    return totals


def _show_totals(totals: _Totals, out: Path, reused: int) -> None:
    count = totals.statuses.total()
    by_status = tally(totals.statuses)
    say(f"{count} runs in {out}: {by_status}; {reused} reused.")
    if totals.matches:
        say(f"Books: {tally(totals.matches)}.")


def _show_warnings(totals: _Totals) -> None:
    if outages := totals.outages:
        say(f"{len(outages)} had an outage; the same command tries them again.", "yellow")
        say(f"The first: {outages[0]}", "yellow")
    if totals.stuck:
        say(
            f"{totals.stuck} have a call that may have written and gave no result, so they are "
            "not tried again. Check whether it happened. A row that you reword runs anew.",
            "yellow",
        )
    if totals.untyped:
        say(f"{totals.untyped} have no typed result. Add --retry to ask again.", "yellow")
    if writes := totals.writes:
        say(f"The runs hold {writes} calls that may have written, each with its `write_result`.")
    if totals.ungrounded:
        say(f"{totals.ungrounded} of the answers are not grounded. Check those.", "yellow")


def _show_usage(usage: Usage) -> None:
    if usage.model_calls:
        say(
            f"Tokens: {usage.input_tokens:,} in ({usage.cache_read_tokens:,} cached), "
            f"{usage.output_tokens:,} out ({usage.reasoning_tokens:,} reasoning), "
            f"in {counted(usage.model_calls, 'model call')}."
        )
