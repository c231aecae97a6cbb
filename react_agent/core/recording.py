"""Loading and saving a run."""

import json
from contextlib import suppress
from pathlib import Path

from react_agent.core.run import Run, Status
from react_agent.core.shared_texts import unpacked
from react_agent.files.output import Output
from react_agent.files.reading import decode_utf8, read_bytes
from react_agent.support.errors import UsageError, warn

# One Run, where a batch has a Run on each line.
RECORDING_MARK = rb'\A\W*"format": ?\d+,\s+"question"(?!(?s:.*)\n\{"format")'


def save_run(run: Run, output: Output) -> None:
    """Save a recording. A run that failed goes beside a good one, and does not replace it."""
    with suppress(UsageError):
        if not run.ok and run.status != Status.NEEDS_INPUT and load_run(output.path).ok:
            good = output.path
            output = Output(good.with_suffix(f".failed{good.suffix}"), RECORDING_MARK, good)
            warn(f"This run failed, so {good} stays as it was. The run is in {output.path}.")
    output.write(run.to_json() + "\n")


def load_run(path: Path, question: str | None = None) -> Run:
    """Load the one run in a file or, from a batch, the run of this question."""
    text = decode_utf8(read_bytes(path), path)
    try:
        try:
            saved = [json.loads(text)]
        except json.JSONDecodeError:
            saved = [json.loads(line) for line in text.split("\n") if line.strip()]
        runs = [Run.from_dict(unpacked(data, path)) for data in saved]
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a recording. {error}") from None
    if len(runs) != 1:
        runs = [run for run in runs if run.question == (question or "").strip()]
    if not runs:
        raise UsageError(f"{path} holds {len(saved)} runs. Give the question of the one to replay.")
    return runs[0]
