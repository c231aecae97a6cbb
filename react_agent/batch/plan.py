"""What a batch is to ask, and which of its rows need a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from react_agent.agent.loaded import LoadedAgent
from react_agent.batch.jobs import Job
from react_agent.batch.questions import Question


class Batch(NamedTuple):
    """What to ask, and where the runs go."""

    questions: Mapping[int, Question]  # By the index of their row.
    source: Path
    out: Path
    concurrency: int = 4
    fresh: bool = False
    retry: bool = False

    @property
    def runs_path(self) -> Path:
        """Return where the runs are kept. A table cannot hold them, so it gets a file beside it."""
        if is_table(self.out):
            return beside(self.out)
        return self.out


class Plan(NamedTuple):
    """Each row's job, those of them that are to run, and the agent that runs them."""

    jobs: Mapping[int, Job]
    waiting: list[Job]
    agent: LoadedAgent
    retried: set[str]  # The keys of the jobs whose old result stays, if the new run fails.


def is_table(out: Path) -> bool:
    return out.suffix.lower() in (".csv", ".xlsx", ".xlsm")


def beside(table: Path) -> Path:
    """Return the path of the journal that is kept beside a sheet."""
    return table.with_name(f"{table.name}.jsonl")


def falls_short(status: str, match: str | None, error: str | None) -> bool:
    """Tell whether --retry asks a question again."""
    if status != "answered" or error:
        return True
    return match in ("ambiguous", "not_found")
