"""Tool results kept in a file, so that a changing world is not taken for an effect."""

import json
import threading
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

from react_agent.core.tool import Evidence, Result, ToolCall
from react_agent.support.checking import checked
from react_agent.support.files import open_database
from react_agent.support.text import digest

_SCHEMA = "CREATE TABLE IF NOT EXISTS results (call TEXT PRIMARY KEY, result TEXT NOT NULL)"


class Freezer:
    def __init__(self, path: Path, redact: Callable[[str], str]) -> None:
        self._database = open_database(path, _SCHEMA)
        self._redact = redact
        self._lock = threading.Lock()

    def run(self, call: ToolCall, evidence: Evidence) -> Result:
        tool = call.tool
        if tool.stateful and not tool.own:
            return tool.run(call.arguments)
        same = [tool.key, tool.identity, call.input]
        if tool.stateful:
            # It may keep state, so a result serves only the same question after the same calls.
            calls = [(step.tool_key, step.input) for step in evidence.steps if step.tool]
            same.append(digest([evidence.question, calls]))
        key = digest(same)
        if frozen := self._get(key):
            return frozen
        result = tool.run(call.arguments)
        if result.outcome in ("failed", "unavailable"):
            return result
        saved = json.dumps(asdict(replace(result, text=self._redact(result.text))))
        with self._lock:
            self._database.execute("INSERT OR IGNORE INTO results VALUES (?, ?)", (key, saved))
        return self._get(key) or result  # of two that raced, both get the first

    def _get(self, key: str) -> Result | None:
        with self._lock:
            query = self._database.execute("SELECT result FROM results WHERE call = ?", [key])
            row = query.fetchone()
        return checked(json.loads(row[0]), Result) if row else None
