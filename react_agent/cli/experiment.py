"""The `experiment` commands."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from react_agent.cli import results
from react_agent.cli.flags import Fresh, GroupedCommand, Verbose, use_env_file
from react_agent.cli.output import show
from react_agent.lab.baseline import load_baseline
from react_agent.lab.dry_run import describe_plan
from react_agent.lab.folder import CHANGES, read_manifest
from react_agent.lab.manifest import StoredVariant
from react_agent.lab.optimize import optimizer
from react_agent.lab.running import run_spec
from react_agent.lab.scoring.gates import Gate, read_gate
from react_agent.lab.spec import Spec, check_expected_tools, load_spec
from react_agent.lab.variants import Variant
from react_agent.support.errors import UsageError, require_extra
from react_agent.support.progress import say
from react_agent.support.text import counted

experiment = Typer()

SpecFile = Annotated[Path, Argument(metavar="SPEC")]


@experiment.command(cls=GroupedCommand)
def run(
    spec_file: SpecFile,
    out: Annotated[Path | None, Option(metavar="DIR", help="The experiment's folder.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the prompts and the cost.")] = False,
    fresh: Fresh = False,
    verbose: Verbose = False,
    fail_if_worse: results.FailIfWorse = False,
    max_drop: results.MaxDrop = None,
    baseline: results.Baseline = None,
    min_accuracy: results.MinAccuracy = None,
    junit: results.Junit = None,
) -> None:
    """Run an experiment and report on it. The same command resumes."""
    spec = _load(spec_file)
    if dry_run:
        show("\n".join(describe_plan(spec)))
        return
    if not out:
        raise UsageError("Name a folder for the results with --out DIR.")
    gate = _gate(
        spec.variants,
        out,
        baseline,
        fail_if_worse=fail_if_worse,
        max_drop=max_drop,
        min_accuracy=min_accuracy,
    )
    with results.resumable("Running", out) as progress:
        total, reused = run_spec(spec, out, progress, fresh=fresh)
    say(f"{counted(total, 'run')}, {reused} reused.")
    failures = results.report(out, gate, junit, baseline)
    raise Exit(results.exit_status(failures))


@experiment.command()
def optimize(
    spec_file: SpecFile,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the changes and their test.")],
    budget: Annotated[int, Option(metavar="N", help="The most model calls to make.")],
    rewriter: Annotated[
        str | None, Option(metavar="MODEL", help="Rewords them. Default: the agent's model.")
    ] = None,
) -> None:
    """Improve the first variant's descriptions. The same command resumes."""
    require_extra("lab")
    with results.resumable("Optimising", out) as progress:
        spec = _load(spec_file)
        found = optimizer.optimize(spec, out, budget, rewriter, progress)
    show(found.diff or "No rewrite won its test, so the descriptions stay as they were.")
    if found.left_alone:
        names = ", ".join(found.left_alone)
        show(f"Left alone, as no question expects them: {names}.")
    say(f"{found.calls} of {budget} model calls. The changes are in {out / CHANGES}.")
    report(out)


@experiment.command(cls=GroupedCommand)
def report(
    folder: Annotated[Path, Argument(metavar="DIR")],
    fail_if_worse: results.FailIfWorse = False,
    max_drop: results.MaxDrop = None,
    baseline: results.Baseline = None,
    min_accuracy: results.MinAccuracy = None,
    junit: results.Junit = None,
) -> None:
    """Score the stored runs again, with no model.

    With no flag of a gate, the folder's last gate holds.
    """
    require_extra("lab")
    has_limit = max_drop is not None or min_accuracy is not None
    if baseline or fail_if_worse or has_limit:
        manifest = read_manifest(folder)
        variants = [variant for variant in manifest.variants if variant.is_compared]
        gate = _gate(
            variants,
            folder,
            baseline,
            fail_if_worse=fail_if_worse,
            max_drop=max_drop,
            min_accuracy=min_accuracy,
        )
    else:
        gate = read_gate(folder)
    failures = results.report(folder, gate, junit, baseline)
    raise Exit(results.exit_status(failures))


def _gate(
    variants: Sequence[Variant | StoredVariant],
    out: Path,
    baseline: Path | None,
    *,
    fail_if_worse: bool,
    max_drop: float | None,
    min_accuracy: float | None,
) -> Gate:
    require_extra("lab")
    saved = None
    if baseline:
        with redirect_stdout(sys.stderr):  # A user's scorer may print.
            saved = load_baseline(baseline, variants, out)
    distinct_wordings = dict.fromkeys(variant.wording for variant in variants)
    return Gate(
        fail_if_worse=fail_if_worse,
        max_drop=max_drop,
        min_accuracy=min_accuracy,
        wordings=list(distinct_wordings),
        saved=saved,
    )


def _load(path: Path) -> Spec:
    with redirect_stdout(sys.stderr):  # A user's file may print as it loads.
        spec = load_spec(path)
    check_expected_tools(spec)
    options = spec.variants[0].agent.options
    use_env_file(options.env_file)
    return spec
