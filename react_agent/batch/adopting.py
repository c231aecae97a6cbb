"""Taking over the runs of a release that recorded no fingerprint, when their journal is opened."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from react_agent.agent.parts import AgentParts
from react_agent.batch.jobs import Job
from react_agent.batch.journal import Journal
from react_agent.support.migrations import legacy_fingerprint


def adopt_older_runs(jobs: Iterable[Job], journal: Journal, parts: AgentParts) -> None:
    """Give today's key and fingerprint to each older run that was made for one of the jobs."""
    older = defaultdict(list)
    for key in [key for key, entry in journal.entries.items() if not entry.fingerprint]:
        run = journal.read(key)
        fingerprint = legacy_fingerprint(run.model, run.prompt_set.sha256, run.settings)
        older[fingerprint, run.question, str(run.meta.get("repeat"))].append(key)
    for job in jobs if older else ():
        keys = older[
            legacy_fingerprint_of(parts, job.tools), job.question, str(job.meta.get("repeat"))
        ]
        entry = journal.entries.get(job.key)
        if keys and not job.reverse and not (entry and entry.fingerprint):
            keys.remove(key := job.key if job.key in keys else keys[0])
            run = journal.read(key)
            del journal.entries[key]
            added: dict[str, Any] = {"fingerprint": parts.fingerprint}
            if parts.options.short_records:
                added["short_records"] = True
            journal.add(replace(run, key=job.key, settings=run.settings | added))


def legacy_fingerprint_of(parts: AgentParts, tools: object = None) -> str:
    setup = parts.setup_for(tools)
    settings = parts.recorded_settings(setup)
    return legacy_fingerprint(parts.model_name, setup.prompts.sha256, settings)
