"""What the workbench keeps between starts: the text being typed, and the last runs of Ask."""

import json
import threading
from pathlib import Path
from typing import Any

from react_agent.core.run import Run
from react_agent.support.errors import UsageError
from react_agent.support.files import check_format, read_bytes, write_json

FORMAT = 1
_KEPT_RUNS = 2  # The page shows a run and its continuation side by side.


class Notebook:
    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        try:
            saved: dict[str, Any] = json.loads(read_bytes(path)) if path.exists() else {}
        except ValueError:
            raise UsageError(f"{path} is damaged. Move it aside.") from None
        check_format(saved.get("format", FORMAT), FORMAT, path)
        self.drafts: dict[str, str] = saved.get("drafts", {})
        self.runs = [Run.from_dict(run) for run in saved.get("runs", ())]

    def set_draft(self, field: str, text: str | None) -> None:
        with self._lock:
            others = {name: draft for name, draft in self.drafts.items() if name != field}
            self.drafts = others if text is None else others | {field: text}
            self._save()

    def set_runs(self, runs: list[Run]) -> None:
        with self._lock:
            self.runs = runs[-_KEPT_RUNS:]
            self._save()

    def _save(self) -> None:
        runs = [run.to_dict() for run in self.runs]
        write_json(self._path, {"format": FORMAT, "drafts": self.drafts, "runs": runs})
