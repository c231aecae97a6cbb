"""The `audit` command."""

import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from react_agent.agent.options import as_list
from react_agent.cli import agent_options, results
from react_agent.cli.agent_options import Given, with_agent_options
from react_agent.cli.flags import Fresh
from react_agent.cli.output import show
from react_agent.files.paths import relative_path
from react_agent.lab.audit import hidden_names
from react_agent.lab.audit.audit import Audit
from react_agent.lab.scoring.gates import Gate
from react_agent.support.errors import UsageError, require_extra
from react_agent.support.progress import say

DEFAULT_MAX_DROP = 0.25


@with_agent_options(without=("max_steps", "allow_writes", "output_schema"))
def audit(
    given: Given,
    out: Annotated[Path, Option(metavar="DIR", help="The audit's folder.")],
    files: agent_options.Tools = None,
    questions: Annotated[
        Path | None, Option(metavar="FILE", help="Your own questions, in place of written ones.")
    ] = None,
    model: Annotated[
        list[str] | None, Option(metavar="NAME", help="As in ask. Repeat it for several models.")
    ] = None,
    each: Annotated[int, Option(metavar="N", min=1, max=50, help="Questions for each tool.")] = 4,
    writer: Annotated[
        str | None, Option(metavar="MODEL", help="Writes the questions. Default: --model.")
    ] = None,
    fresh: Fresh = False,
    baseline: results.Baseline = None,
    max_drop: results.MaxDrop = None,
    fail_if_worse: results.FailIfWorse = False,
    min_accuracy: results.MinAccuracy = None,
    junit: results.Junit = None,
) -> None:
    """Write questions for your tools, and find which a model mixes up.

    It calls no tool, and the same command resumes.
    """
    require_extra("lab")
    given = given | agent_options.as_tools(files)
    if "tools" not in given:
        raise UsageError("Name the tools to audit, as in: react-agent audit servers.json --out DIR")
    with redirect_stdout(sys.stderr):
        job = Audit(
            given=given | {"model": model},
            folder=out,
            questions=questions,
            baseline=baseline,
            each=each,
            writer=writer,
            fresh=fresh,
        )
    models = " and ".join(job.models)
    say(f"Auditing with the model {models}: {job.time_needed()}")
    with results.resumable("Writing questions", out) as progress:
        job.write_questions(progress)
    with results.resumable("Scoring", out) as progress:
        spec = job.score(progress)
    gate = Gate(
        fail_if_worse=fail_if_worse,
        max_drop=max_drop,
        min_accuracy=min_accuracy,
        wordings=[spec.variants[0].wording],
        saved=job.saved,
    )
    if baseline:
        if max_drop is None:
            gate.max_drop = DEFAULT_MAX_DROP
        with results.resumable("Scoring with the names hidden", out) as progress:
            folder = out / hidden_names.FOLDER
            gate.names_hidden = hidden_names.gate_changed_descriptions(spec, gate, folder, progress)
    failures = results.report(out, gate, junit, baseline)
    if len(job.models) <= 1:
        command = _command_for_another_model(given, out, spec.questions_path)
        show("To put the same questions to the model that you deploy:")
        show(f"  {command}")
    raise Exit(results.exit_status(failures))


def _command_for_another_model(given: Given, out: Path, questions: Path | None) -> str:
    words = ["react-agent", "audit", *as_list(given["tools"])]
    for name, value in given.items():
        if name in ("tools", "model", "guide"):
            continue
        words.append("--" + name.replace("_", "-"))
        if value is not True:
            words.append(value)
    if questions:
        words += ["--questions", relative_path(questions, Path.cwd())]
    words += ["--model", "PROVIDER:NAME"]
    words += ["--out", f"{out}-deployed"]
    return shlex.join(str(word) for word in words)
