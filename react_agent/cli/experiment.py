import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from react_agent.cli.output import progress_bar, say, show, show_table
from react_agent.support.errors import UsageError, require_extra

app = Typer(help="Measure what a description does.", no_args_is_help=True)

FailIfWorse = Annotated[
    bool, Option("--fail-if-worse", help="Exit 1 if a variant is significantly worse.")
]


@app.command()
def run(
    spec_file: Annotated[Path, Argument(metavar="SPEC")],
    out: Annotated[Path | None, Option(metavar="DIR", help="The experiment's folder.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the prompts and count the runs.")
    ] = False,
    fail_if_worse: FailIfWorse = False,
) -> None:
    """Run an experiment and report on it. The same command resumes."""
    from react_agent.lab import experiment
    from react_agent.lab.spec import load_spec

    spec = load_spec(spec_file)
    if dry_run:
        show("\n".join(experiment.dry_run(spec)))
        return
    if not out:
        raise UsageError("Name a folder for the results with --out DIR.")
    try:
        with redirect_stdout(sys.stderr), progress_bar("Running") as progress:
            counts = experiment.run_experiment(spec, out, progress)
    except KeyboardInterrupt:
        say(f"Stopped. Finished runs are in {out}; the same command resumes.")
        raise
    say(f"{counts.total} runs, {counts.reused} reused.")
    report(out, fail_if_worse)


@app.command()
def report(
    folder: Annotated[Path, Argument(metavar="DIR")], fail_if_worse: FailIfWorse = False
) -> None:
    """Score an experiment's runs again, with no model."""
    require_extra("lab")
    from react_agent.lab.report import REPORT, write_report
    from react_agent.lab.table import tables

    summary = write_report(folder)
    for rows in tables(summary):
        show_table(rows)
    show("\n".join(summary["verdicts"]))
    say(f"Report: {folder / REPORT}")
    variants = summary["variants"]
    if outages := sum(variant["outages"] for variant in variants):
        say(f"{outages} runs had an outage and are not scored. Run again to retry them.", "yellow")
    worse = any(v["vs_baseline"] and v["vs_baseline"]["verdict"] == "worse" for v in variants)
    raise Exit(1 if outages or (worse and fail_if_worse) else 0)
