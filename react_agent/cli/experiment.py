import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from react_agent.cli.output import show, show_notices, show_table
from react_agent.support.errors import UsageError, require_extra
from react_agent.support.progress import Progress, progress_bar, say

app = Typer(help="Measure what a description does.", no_args_is_help=True)

SpecFile = Annotated[Path, Argument(metavar="SPEC")]
FailIfWorse = Annotated[
    bool, Option("--fail-if-worse", help="Exit 1 if a variant is significantly worse.")
]
Baseline = Annotated[
    Path | None, Option(metavar="DIR", help="Compare each variant with its namesake saved there.")
]
MinAccuracy = Annotated[
    float | None, Option(metavar="X", min=0, max=1, help="Exit 1 if a variant is less often right.")
]
Junit = Annotated[Path | None, Option(metavar="FILE", help="Write the results as JUnit XML.")]


@app.command()
def run(
    spec_file: SpecFile,
    out: Annotated[Path | None, Option(metavar="DIR", help="The experiment's folder.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the prompts, and what it would cost and could show.")
    ] = False,
    fresh: Annotated[bool, Option("--fresh", help="Run everything again.")] = False,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Show what MCP servers say.")] = False,
    fail_if_worse: FailIfWorse = False,
    baseline: Baseline = None,
    min_accuracy: MinAccuracy = None,
    junit: Junit = None,
) -> None:
    """Run an experiment and report on it. The same command resumes."""
    from react_agent.lab import experiment
    from react_agent.lab.folder import read_manifest
    from react_agent.lab.spec import load_spec

    show_notices(verbose=verbose)
    with redirect_stdout(sys.stderr):
        spec = load_spec(spec_file)
    if dry_run:
        show("\n".join(experiment.dry_run(spec)))
        return
    if not out:
        raise UsageError("Name a folder for the results with --out DIR.")
    if baseline:
        saved = {variant["name"] for variant in read_manifest(baseline)["variants"]}
        if baseline.resolve() == out.resolve() or not saved & {v.name for v in spec.variants}:
            raise UsageError(
                "--baseline must be another folder than --out, with a variant of the same name. "
                f"It has: {', '.join(saved)}."
            )
    with _resumable("Running", out) as progress:
        counts = experiment.run_spec(spec, out, progress, fresh=fresh)
    say(f"{counts.total} runs, {counts.reused} reused.")
    if counts.reused:
        say(
            "A change in what a tool imports, or in the service behind it, is not noticed. "
            "--fresh runs everything again.",
            "dim",
        )
    report(out, fail_if_worse, baseline, min_accuracy, junit)


@app.command()
def optimize(
    spec_file: SpecFile,
    out: Annotated[Path, Option(metavar="DIR", help="Gets best.toml, and its test.")],
    budget: Annotated[int, Option(metavar="N", help="Model calls in all.")],
    rewriter: Annotated[
        str | None, Option(metavar="MODEL", help="Default: the agent's own.")
    ] = None,
) -> None:
    """Improve the first variant's descriptions. The same command resumes."""
    require_extra("lab")
    from react_agent.lab import optimize
    from react_agent.lab.spec import load_spec

    with _resumable("Optimising", out) as progress:
        changes, calls = optimize.optimize(load_spec(spec_file), out, budget, rewriter, progress)
    show(changes or "Nothing better was found, so the descriptions stay as they were.")
    say(f"{calls} of {budget} model calls. The descriptions are in {out / optimize.BEST}.")
    report(out)


@app.command()
def report(
    folder: Annotated[Path, Argument(metavar="DIR")],
    fail_if_worse: FailIfWorse = False,
    baseline: Baseline = None,
    min_accuracy: MinAccuracy = None,
    junit: Junit = None,
) -> None:
    """Score an experiment's runs again, with no model."""
    require_extra("lab")
    from react_agent.lab import gates
    from react_agent.lab.folder import REPORT
    from react_agent.lab.report import write_report
    from react_agent.lab.results import score_folder
    from react_agent.lab.table import tables

    with redirect_stdout(sys.stderr):
        results = score_folder(folder)
        summary = write_report(folder, results, score_folder(baseline) if baseline else None)
    for rows in tables(summary):
        show_table(rows)
        show("")
    show("\n".join(summary["verdicts"]))
    say(f"Report: {folder / REPORT}")
    checked = list(gates.gates(summary, fail_if_worse=fail_if_worse, min_accuracy=min_accuracy))
    if junit:
        gates.write_junit(junit, results, checked)
    failures = [gate.failure for gate in checked if gate.failure]
    if outages := sum(variant["outages"] for variant in summary["variants"]):
        failures.append(
            f"{outages} runs had an outage and are not scored. Run again to retry them."
        )
    for failure in failures:
        say(failure, "red")
    raise Exit(1 if failures else 0)


@contextmanager
def _resumable(label: str, out: Path) -> Iterator[Progress]:
    try:
        with redirect_stdout(sys.stderr), progress_bar(label) as progress:
            yield progress
    except KeyboardInterrupt:
        say(f"Stopped. Finished runs are in {out}; the same command resumes.")
        raise
