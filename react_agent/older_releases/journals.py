"""Files of runs from releases that recorded no fingerprint of their settings."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from react_agent.agent.loaded import LoadedAgent
from react_agent.batch.jobs import Job
from react_agent.batch.journal import Journal, read_runs
from react_agent.older_releases.records import legacy_fingerprint


def adopt_older_runs(jobs: Iterable[Job], journal: Journal, agent: LoadedAgent) -> None:
    """Give today's key and fingerprint to each older run that was made for one of the jobs."""
    older = defaultdict(list)
    for key in [key for key, entry in journal.entries.items() if not entry.fingerprint]:
        run = journal.read(key)
        fingerprint = legacy_fingerprint(run.model, run.prompt_set.sha256, run.settings)
        older[fingerprint, run.question, str(run.meta.get("repeat"))].append(key)
    for job in jobs if older else ():
        fingerprint = _legacy_fingerprint_of(agent, job.tools)
        keys = older[fingerprint, job.question, str(job.meta.get("repeat"))]
        entry = journal.entries.get(job.key)
        if keys and not job.reverse and not (entry and entry.fingerprint):
            keys.remove(key := job.key if job.key in keys else keys[0])
            run = journal.read(key)
            del journal.entries[key]
            added: dict[str, Any] = {"fingerprint": agent.fingerprint}
            if agent.options.short_records:
                added["short_records"] = True
            journal.add(replace(run, key=job.key, settings=run.settings | added))


def foreign_fingerprints(journal: Journal, agent: LoadedAgent) -> set[str]:
    """Return the fingerprints of the older runs that were made with other settings than these."""
    runs = (journal.read(key) for key, entry in journal.entries.items() if not entry.fingerprint)
    found = {legacy_fingerprint(run.model, run.prompt_set.sha256, run.settings) for run in runs}
    return found and found - {_legacy_fingerprint_of(agent)}


def move_runs_out_of(table: Path, runs_path: Path) -> None:
    """Make way for a table, since an earlier release wrote runs under any name."""
    if table.is_file() and not runs_path.exists() and next(read_runs(table), None):
        table.rename(runs_path)


def _legacy_fingerprint_of(agent: LoadedAgent, tools: object = None) -> str:
    setup = agent.setup_for(tools)
    settings = agent.recorded_settings(setup)
    return legacy_fingerprint(agent.model_name, setup.prompts.sha256, settings)
