"""What the lab's commands share: the gates' flags, progress, and printing the results."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from react_agent.cli.output import show, show_table
from react_agent.files.output import Output
from react_agent.lab.baseline import copy_baseline_runs
from react_agent.lab.folder import REPORT
from react_agent.lab.report import tables
from react_agent.lab.report.junit import write_junit
from react_agent.lab.report.page import write_report
from react_agent.lab.scoring.figures import ModelFigures, Summary
from react_agent.lab.scoring.gates import Gate
from react_agent.lab.scoring.results import score_folder
from react_agent.support.progress import Progress, progress_bar, say

_JUNIT_MARK = b'<testsuites name="react-agent"'

_gate_flag = partial(Option, rich_help_panel="The gate, for CI")

FailIfWorse = Annotated[
    bool, _gate_flag("--fail-if-worse", help="Exit 1 if a variant is significantly worse.")
]
MaxDrop = Annotated[
    float | None, _gate_flag(metavar="X", min=0, max=1, help="Exit 1 if one tool falls by more.")
]
MinAccuracy = Annotated[
    float | None, _gate_flag(metavar="X", min=0, max=1, help="Exit 1 if a variant scores less.")
]
Baseline = Annotated[
    Path | None, _gate_flag(metavar="DIR", help="Compare with the scores saved in that folder.")
]


def _check_junit(path: Path | None) -> Path | None:
    """Refuse someone else's file before any run is paid for."""
    if path:
        Output(path, _JUNIT_MARK)
    return path


Junit = Annotated[
    Path | None, _gate_flag(metavar="FILE", callback=_check_junit, help="Write JUnit XML too.")
]


@contextmanager
def resumable(label: str, out: Path) -> Iterator[Progress]:
    """Show a progress bar and, on Ctrl-C, say how to resume."""
    try:
        with redirect_stdout(sys.stderr), progress_bar(label) as progress:
            yield progress
    except KeyboardInterrupt:
        say(f"Stopped. What is finished is in {out}; the same command resumes.")
        raise


def report(folder: Path, gate: Gate, junit: Path | None, baseline: Path | None) -> list[str]:
    """Write the report and print the results. Return the failures, for the caller to print last."""
    if baseline:
        copy_baseline_runs(baseline, gate, folder)
    with redirect_stdout(sys.stderr):  # A user's scorer may print.
        results = score_folder(folder)
        summary = write_report(folder, results, gate)
    _show_summary(summary, is_audit=results.manifest.is_audit)
    _show_winning_prompt_files(summary, folder)
    say(f"Report: {folder / REPORT}")
    if junit:
        output = Output(junit, _JUNIT_MARK, source=folder)
        write_junit(output, results, summary.gates)
    return summary.failures


def exit_status(failures: list[str]) -> int:
    """Print the failures, and return 1 if there are any."""
    for failure in failures:
        say(failure, "red")
    return 1 if failures else 0


def _show_summary(summary: Summary, *, is_audit: bool) -> None:
    for model in summary.models:
        if len(summary.models) > 1:
            show(f"== {model.model}")
        _show_model(model, is_audit=is_audit)
    lines = [
        *tables.shared_confusions(summary),
        summary.advice.finding,
        f"Next: {summary.advice.next}",
        *summary.caveats,
    ]
    show("\n".join(lines))


def _show_model(model: ModelFigures, *, is_audit: bool) -> None:
    first, *others = model.variants
    if is_audit and model.by_tool:
        show_table(tables.tool_rows(model.by_tool))
        notes = tables.tool_notes(model, model.by_tool)
        show("\n".join(["", *notes]))
    if others or not is_audit:
        for rows in (tables.accuracy_rows(model), tables.measure_rows(model)):
            show_table(rows)
            show("")
    if others or first.vs_saved:
        show("\n".join(model.verdicts))


def _show_winning_prompt_files(summary: Summary, folder: Path) -> None:
    shown = set()
    for variant in summary.variants:
        file = variant.prompt_file
        is_winner = variant.wording == summary.advice.winner
        if is_winner and file and file not in shown:
            shown.add(file)
            path = shlex.quote(str(folder / file))
            say(f"Its prompt set: --prompt {path}")
