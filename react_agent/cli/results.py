"""What the lab's commands share: the gates' flags, progress, and printing the results."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from react_agent.cli.output import show, show_table
from react_agent.support.errors import require_extra
from react_agent.support.progress import Progress, progress_bar, say

if TYPE_CHECKING:
    from react_agent.lab.scoring.gates import Gate, Gates

_JUNIT_MARK = b'<testsuites name="react-agent"'

FailIfWorse = Annotated[
    bool, Option("--fail-if-worse", help="Exit 1 if a variant is significantly worse.")
]
MaxDrop = Annotated[
    float | None,
    Option(metavar="X", min=0, max=1, help="Exit 1 if any one tool's score falls by more."),
]
MinAccuracy = Annotated[
    float | None, Option(metavar="X", min=0, max=1, help="Exit 1 if a variant scores less.")
]
Baseline = Annotated[
    Path | None, Option(metavar="DIR", help="Compare each variant with its namesake saved there.")
]


def _check_junit(path: Path | None) -> Path | None:
    """Refuse someone else's file before any run is paid for."""
    if path:
        from react_agent.support.output import Output

        Output(path, _JUNIT_MARK)
    return path


Junit = Annotated[
    Path | None,
    Option(metavar="FILE", callback=_check_junit, help="Write the results as JUnit XML."),
]


@contextmanager
def resumable(label: str, out: Path) -> Iterator[Progress]:
    try:
        with redirect_stdout(sys.stderr), progress_bar(label) as progress:
            yield progress
    except KeyboardInterrupt:
        say(f"Stopped. What is finished is in {out}; the same command resumes.")
        raise


def report_and_gate(
    folder: Path,
    gates: "Gates",
    baseline: Path | None,
    junit: Path | None,
    also_checked: "Sequence[Gate]" = (),
) -> list[str]:
    """Write the report and print the results. Return the failures, for the caller to print last."""
    require_extra("lab")
    from react_agent.lab.baseline import load_baseline
    from react_agent.lab.folder import REPORT
    from react_agent.lab.report.junit import write_junit
    from react_agent.lab.report.page import write_report
    from react_agent.lab.scoring.across_models import full_summary
    from react_agent.lab.scoring.results import score_folder
    from react_agent.support.output import Output

    with redirect_stdout(sys.stderr):  # A user's scorer may print.
        results = score_folder(folder)
        saved = load_baseline(baseline, results.manifest["variants"]) if baseline else None
        summary = full_summary(results, saved, gates, also_checked)
        write_report(folder, results, saved, summary)
    _show_summary(summary, is_audit=bool(results.manifest.get("audit")))
    say(f"Report: {folder / REPORT}")
    if junit:
        write_junit(Output(junit, _JUNIT_MARK, folder), results, summary["gates"])
    return list(summary["failures"])


def exit_status(failures: list[str]) -> int:
    for failure in failures:
        say(failure, "red")
    return 1 if failures else 0


def _show_summary(summary: dict[str, Any], *, is_audit: bool) -> None:
    from react_agent.lab.report import tables

    first, *others = summary["variants"]
    if is_audit and "tools" in summary:
        show_table(tables.tool_rows(summary))
        show("\n".join(["", *tables.tool_notes(summary)]))
        if first["n"]:
            score = f"{first['model']} scores {first['accuracy']:.0%} on {first['n']} questions"
            show(f"{score}; word overlap alone, {tables.number(summary['word_overlap'], '.0%')}.")
    if others or not is_audit:
        for rows in (tables.accuracy_rows(summary), tables.measure_rows(summary)):
            show_table(rows)
            show("")
    if others or "vs_saved" in first:
        show("\n".join(summary["verdicts"]))
    show("\n".join([summary["finding"], f"Next: {summary['next']}", *summary["caveats"]]))
