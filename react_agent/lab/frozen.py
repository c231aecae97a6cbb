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
        if not call.tool.freezable:
            return run_directly(call, evidence)
        own_key, key = self._keys_of(call, evidence)
        frozen = self._get(own_key) or self._get(key)
        if frozen:
            return frozen
        result = run_directly(call, evidence)
        if result.outcome in ("failed", "unavailable"):
            return result
        self._put(key, result)
        return self._get(key) or result  # Of two calls that raced, both get the first result.

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _keys_of(self, call: ToolCall, evidence: Evidence) -> tuple[str, str]:
        """Return the call's key within this run's history, and the key to store it under."""
        tool = call.tool
        same_call = [tool.key, tool.identity, call.input]
        calls = [(step.tool_key, step.input) for step in evidence.steps if step.tool]
        revision = self._later_revision(tool)
        history = digest([evidence.question, calls])
        own_key = digest([*same_call, history, *revision])

        # Where state may change, a result serves only the same question after the same calls.
        is_polled = calls.count((tool.key, call.input)) > 1
        state_may_change = self._has_writers or is_polled
        if state_may_change and not tool.built_in:
            return own_key, own_key
        shared_key = digest([*same_call, *revision])
        return own_key, shared_key

    def _later_revision(self, tool: ReadyTool) -> list[str]:
        """Return a key suffix for the tool's revision. The first has none, as in format 1."""
        name = digest([tool.key, tool.identity])
        revision = digest([tool.revision, tool.credentials])
        self._execute("INSERT OR IGNORE INTO first_revisions VALUES (?, ?)", name, revision)
        first = self._execute("SELECT revision FROM first_revisions WHERE tool = ?", name)
        return [] if first == revision else [revision]

    def _get(self, key: str) -> Result | None:
        text = self._execute("SELECT result FROM results WHERE call = ?", key)
        if not text:
            return None
        stored = with_current_books(json.loads(text))
        return checked(stored, Result)

    def _put(self, key: str, result: Result) -> None:
        masked = replace(result, text=self._mask(result.text), value=None)
        text = json.dumps(asdict(masked))
        self._execute("INSERT OR IGNORE INTO results VALUES (?, ?)", key, text)

    def _execute(self, statement: str, *values: str) -> str | None:
        with self._lock:
            row = self._database.execute(statement, values).fetchone()
        return str(row[0]) if row else None
