"""Loading a saved run."""

import json
from pathlib import Path

from react_agent.core.run import Run
from react_agent.support.errors import UsageError
from react_agent.support.files import decode, read_bytes


def load_run(path: Path, question: str | None = None) -> Run:
    """Load the one run in a file or, from a batch, the run of this question."""
    text = decode(read_bytes(path), str(path))
    try:
        try:
            saved = [json.loads(text)]
        except json.JSONDecodeError:
            saved = [json.loads(line) for line in text.split("\n") if line.strip()]
        runs = [Run.from_dict(data) for data in saved]
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a recording. {error}") from None
    if len(runs) != 1:
        runs = [run for run in runs if run.question == (question or "").strip()]
    if not runs:
        raise UsageError(f"{path} holds {len(saved)} runs. Give the question of the one to replay.")
    return runs[0]
