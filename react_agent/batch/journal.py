"""A file of runs that survives a kill: appended to while working, put in order at the end."""

import json
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, NamedTuple

from filelock import FileLock, Timeout

from react_agent.core import recording
from react_agent.core.run import FORMAT, PACKED_FORMAT, Run, Status
from react_agent.files.reading import check_format
from react_agent.files.writing import create, replacing
from react_agent.support.errors import Outage, UsageError
from react_agent.support.text import json_or_text, to_json

_OPENING = f'{{"format": {FORMAT}, "question": "'.encode()


class Entry(NamedTuple):
    """What is kept in memory about a stored run."""

    offset: int
    fingerprint: str | None
    status: Status
    outage: bool
    timeout: float
    address: str | None
    is_in_a_sheet: bool


class Journal:
    """An open file of runs, indexed by their keys."""

    def __init__(self, path: Path, file: IO[bytes], *, is_ours: bool, shares_texts: bool) -> None:
        self.path = path
        self._file = file
        self._is_ours = is_ours
        self._shares_texts = shares_texts
        self.entries: dict[str, Entry] = {}
        self._lock = threading.Lock()
        self._load()

    @property
    def aside_path(self) -> Path:
        return aside_of(self.path)

    def add(self, run: Run) -> None:
        with self._lock:
            offset = self._file.seek(0, os.SEEK_END)
            try:
                self._write_whole(self._line(run))
            except OSError as error:
                self._file.truncate(offset)  # Half a line would tell of a write that never began.
                cause = f"{self.path} cannot be written: {error.strerror}."
                raise Outage(f"{cause} Mend that, and the same command resumes.") from None
            self._index(run, offset)

    def clear(self) -> None:
        self._file.truncate(0)
        self.entries.clear()

    def finish(
        self, wanted: Iterable[tuple[str, dict[str, Any], str]], *, marks_runs: bool = False
    ) -> int:
        """Leave a line for each (key, meta, address), in order. The rest are moved aside.

        A run that does not say where its model was is from now on taken to be of that address.
        With `marks_runs`, each is marked as having been written into a sheet.
        """
        unwanted = dict.fromkeys(self.entries)
        with replacing(self.path) as ordered:
            for key, meta, address in wanted:
                del unwanted[key]
                ordered.write(self._final_line(key, meta, address, marks_run=marks_runs))
            if unwanted:
                self._move_aside(unwanted)
            self._file.close()  # Windows cannot replace an open file
        return len(unwanted)

    def read(self, key: str) -> Run:
        data = json.loads(self._read_line(key))
        return Run.from_dict(recording.unpacked(data, self.path))

    def _final_line(
        self, key: str, meta: dict[str, Any], address: str, *, marks_run: bool
    ) -> bytes:
        """Return a run's line as `finish` leaves it. One that needs no change is not rebuilt."""
        line = self._read_line(key)
        stored_meta = json.loads(line)["meta"]
        has_this_meta = to_json(stored_meta) == to_json(meta)
        if has_this_meta and self.entries[key].address and not marks_run:
            return line
        run = self.read(key)
        settings = dict(run.settings)
        settings.setdefault("address", address)
        run = replace(run, meta=meta, settings=settings)
        if marks_run:
            run = in_a_sheet(run)
        return self._line(run)

    def _move_aside(self, keys: Iterable[str]) -> None:
        create(self.aside_path, self.path)
        with self.aside_path.open("ab") as aside:
            for key in keys:
                aside.write(self._line(self.read(key)))

    def _read_line(self, key: str) -> bytes:
        with self._lock:
            self._file.seek(self.entries[key].offset)
            return self._file.readline()

    def _write_whole(self, line: bytes) -> None:
        """Write past the file's buffer, which would keep what failed and try it again later."""
        while line:
            written = os.write(self._file.fileno(), line)
            line = line[written:]

    def _line(self, run: Run) -> bytes:
        data = run.to_dict()
        if self._shares_texts:
            data = recording.packed(data, self.path)
        return to_json(data).encode() + b"\n"

    def _index(self, run: Run, offset: int) -> None:
        fingerprint = sys.intern(run.settings.get("fingerprint", ""))
        address = sys.intern(run.settings.get("address", ""))
        self.entries[str(run.key)] = Entry(
            offset=offset,
            fingerprint=fingerprint or None,
            status=run.status,
            outage=run.outage,
            timeout=run.settings["timeout"],
            address=address or None,
            is_in_a_sheet=is_in_a_sheet(run),
        )

    def _load(self) -> None:
        """Index the file's runs, and mend a last line that a kill cut short."""
        offset = self._file.seek(0)
        for line in iter(self._file.readline, b""):
            if run := _own_run(line, self.path):
                self._index(run, offset)
                if not line.endswith(b"\n"):
                    self._write_whole(b"\n")
            elif _is_torn(line, alone=not self.entries):
                self._file.truncate(offset)
            elif line.strip() and not self._is_ours:
                raise UsageError(
                    f"{self.path} exists and was not written by this command. Choose another --out."
                )
            offset += len(line)


def aside_of(journal: Path) -> Path:
    """Return where the runs of removed rows go."""
    return journal.with_name(f"{journal.stem}.removed.jsonl")


def in_a_sheet(run: Run) -> Run:
    """Return the run, marked as having been written into a sheet."""
    return replace(run, settings=run.settings | {"in_a_sheet": True})


def is_in_a_sheet(run: Run) -> bool:
    return bool(run.settings.get("in_a_sheet"))


@contextmanager
def open_journal(
    path: Path, *, is_ours: bool = False, shares_texts: bool = False, source: Path | None = None
) -> Iterator[Journal]:
    """Lock and open a journal. If it is known to be ours, a damaged line is passed over."""
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not a file. Choose another --out.")
    if path.is_symlink():
        path = path.resolve()
    if not path.exists():
        create(path, source)
    with lock_journal(path), path.open("a+b") as file:
        yield Journal(path, file, is_ours=is_ours, shares_texts=shares_texts)


def lock_journal(path: Path) -> AbstractContextManager[object]:
    lock_path = path.with_name(f".{path.name}.lock")
    try:
        return FileLock(lock_path).acquire(timeout=0)
    except Timeout:
        raise UsageError(f"Another process is writing {path}. Wait for it to finish.") from None


def read_runs(path: Path) -> Iterator[Run]:
    with path.open("rb") as file:
        for line in file:
            if run := _own_run(line, path):
                yield run


def find_run(path: Path, key: str) -> Run | None:
    """Return the latest run with this key, without parsing the others."""
    mark = f'"key": {to_json(key)}'.encode()
    with path.open("rb") as file:
        runs = [_own_run(line, path) for line in file if mark in line]
    for run in reversed(runs):
        if run and run.key == key:
            return run
    return None


def _own_run(line: bytes, path: Path) -> Run | None:
    """Return the run on a line, or None if no journal wrote that line."""
    data = json_or_text(line)
    if not isinstance(data, dict):
        return None
    if not data.get("key") or "steps" not in data:
        return None
    check_format(data.get("format"), PACKED_FORMAT, path)
    return Run.from_dict(recording.unpacked(data, path))


def _is_torn(line: bytes, *, alone: bool) -> bool:
    """Tell whether a kill cut this last line short. A Run from `ask --json` is not ours."""
    if line.endswith(b"\n") or line.endswith(b'"key": null}'):
        return False
    if not alone:
        return True
    return line.startswith(_OPENING) or _OPENING.startswith(line)
