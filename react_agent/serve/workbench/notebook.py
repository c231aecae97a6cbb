"""What the workbench keeps between starts: the text being typed, and the runs of Ask.

Each run is a recording in a file of its own, so two workbenches can share a folder.
"""

import re
import time
from pathlib import Path
from typing import Any

from filelock import FileLock

from react_agent.core.recording import load_run
from react_agent.core.run import Run
from react_agent.files.reading import check_format, read_json
from react_agent.files.writing import PRIVATE, write_json
from react_agent.lab.folder import ASKED, DRAFTS
from react_agent.support.errors import UsageError

FORMAT = 2


def new_run_id() -> str:
    return str(time.time_ns())


class Notebook:
    def __init__(self, folder: Path) -> None:
        self._path = folder / DRAFTS
        self._runs = folder / ASKED
        self._lock = FileLock(folder / ".workbench.lock")
        with self._lock:
            saved = self._read()
            if "runs" in saved:  # Format 1 kept the last two runs in this file.
                for run in saved.pop("runs"):
                    self.add_run(Run.from_dict(run), new_run_id())
                self._write(saved)

    @property
    def drafts(self) -> dict[str, str]:
        return dict(self._read().get("drafts", {}))

    def set_draft(self, field: str, text: str | None) -> None:
        with self._lock:
            drafts = self.drafts
            drafts.pop(field, None)
            if text is not None:
                drafts[field] = text
            self._write({"drafts": drafts})

    def run_ids(self) -> list[str]:
        """Return the ids of the runs, oldest first."""
        return sorted(file.stem for file in self._runs.glob("[0-9]*.json") if file.stem.isdecimal())

    def run(self, run_id: str) -> Run:
        return load_run(self._file_of(run_id))

    def add_run(self, run: Run, run_id: str) -> None:
        self._runs.mkdir(PRIVATE, exist_ok=True)
        write_json(self._runs / f"{run_id}.json", run.to_dict(), PRIVATE)

    def delete_run(self, run_id: str) -> None:
        self._file_of(run_id).unlink()

    def _file_of(self, run_id: str) -> Path:
        file = self._runs / f"{run_id}.json"
        if not (re.fullmatch(r"[0-9]{1,30}", run_id) and file.exists()):
            raise UsageError("That run has been deleted. Reload the page.")
        return file

    def _read(self) -> dict[str, Any]:
        saved = read_json(self._path, "Move it aside.")
        check_format(saved.get("format", FORMAT), FORMAT, self._path)
        return saved

    def _write(self, content: dict[str, Any]) -> None:
        write_json(self._path, content | {"format": FORMAT}, PRIVATE)
