"""Tool results kept in a file, so that a changing world is not taken for an effect."""

import json
import threading
from dataclasses import asdict, replace
from pathlib import Path

from react_agent.core.tool import Evidence, ReadyTool, Result, ToolCall
from react_agent.engines.setup import EngineSetup, run_directly
from react_agent.files.databases import open_database
from react_agent.older_releases.records import with_current_books
from react_agent.support.checking import checked
from react_agent.support.text import digest

_FORMATS = (
    "CREATE TABLE IF NOT EXISTS results (call TEXT PRIMARY KEY, result TEXT NOT NULL)",
    "CREATE TABLE IF NOT EXISTS first_revisions (tool TEXT PRIMARY KEY, revision TEXT NOT NULL)",
)


class FrozenResults:
    """Runs a call, or gives the result that the same call had before."""

    def __init__(self, path: Path, setup: EngineSetup) -> None:
        self._database = open_database(path, *_FORMATS)
        self._mask = setup.secrets.mask
        self._has_writers = any(tool.may_write for tool in setup.tools.values())
        self._lock = threading.Lock()

    def run(self, call: ToolCall, evidence: Evidence) -> Result:
        tool = call.tool
        if not tool.freezable:
            return run_directly(call, evidence)
        same = [tool.key, tool.identity, call.input]
        calls = [(step.tool_key, step.input) for step in evidence.steps if step.tool]
        revision = self._later_revision(tool)
        shared = digest([*same, *revision])
        # Where state may change, a result serves only the same question after the same calls.
        own = digest([*same, digest([evidence.question, calls]), *revision])
        is_polled = calls.count((tool.key, call.input)) > 1
        key = shared if tool.built_in or not (self._has_writers or is_polled) else own
        if frozen := self._get(own) or self._get(key):
            return frozen
        result = run_directly(call, evidence)
        if result.outcome in ("failed", "unavailable"):
            return result
        saved = json.dumps(asdict(replace(result, text=self._mask(result.text), value=None)))
        self._execute("INSERT OR IGNORE INTO results VALUES (?, ?)", key, saved)
        return self._get(key) or result  # Of two calls that raced, both get the first result.

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _later_revision(self, tool: ReadyTool) -> list[str]:
        """Return a key suffix for the tool's revision. The first has none, as in format 1."""
        name = digest([tool.key, tool.identity])
        revision = digest([tool.revision, tool.credentials])
        self._execute("INSERT OR IGNORE INTO first_revisions VALUES (?, ?)", name, revision)
        first = self._execute("SELECT revision FROM first_revisions WHERE tool = ?", name)
        return [] if first == revision else [revision]

    def _get(self, key: str) -> Result | None:
        if not (text := self._execute("SELECT result FROM results WHERE call = ?", key)):
            return None
        return checked(with_current_books(json.loads(text)), Result)

    def _execute(self, statement: str, *values: str) -> str | None:
        with self._lock:
            row = self._database.execute(statement, values).fetchone()
        return str(row[0]) if row else None
