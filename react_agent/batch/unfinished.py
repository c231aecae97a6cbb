"""Notes in the data folder about batches that have not written their sheet yet.

A killed batch has its writes only in its journal. If the sheet is then copied or renamed, such a
note leads from the sheet's refs back to that journal.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from react_agent.batch.journal import is_in_a_sheet, read_runs
from react_agent.core.run import Run
from react_agent.files.reading import check_format, read_json
from react_agent.files.writing import PRIVATE, write_json
from react_agent.support.text import digest

FORMAT = 1


class Unfinished:
    """The notes about one sheet, which is known by the runs that its refs name."""

    def __init__(self, home: Path, run_ids: set[str], journal: Path) -> None:
        self._run_ids = run_ids
        self._journal = journal.resolve()
        name = digest(str(self._journal))[:32]
        self._own = home / "unfinished" / f"{name}.json"
        self._others = dict(self._under_other_names())

    def writes(self) -> Iterator[Run]:
        """Yield the runs with writes that were made for this sheet under another name."""
        for journal in self._others.values():
            if not journal.is_file():
                continue
            latest = {run.key: run for run in read_runs(journal)}
            for run in latest.values():
                if run.writes and not is_in_a_sheet(run):
                    yield run

    def begin(self) -> None:
        """Leave a note that leads from the sheet's refs to this journal."""
        note = {
            "format": FORMAT,
            "journal": str(self._journal),
            "runs": sorted(self._run_ids),
        }
        with suppress(OSError):  # With no data folder, the batch still resumes under its own name.
            write_json(self._own, note, PRIVATE)

    def end(self) -> None:
        """Remove the notes, since the sheet now has every write that they led to."""
        for file in (self._own, *self._others):
            with suppress(OSError):
                file.unlink()

    def _under_other_names(self) -> Iterator[tuple[Path, Path]]:
        """Yield each other note that names one of this sheet's runs, with its journal."""
        files = set(self._own.parent.glob("*.json"))
        for file in sorted(files - {self._own}):
            note = read_json(file, "Delete it.")
            check_format(note.get("format"), FORMAT, file)
            if self._run_ids & set(note["runs"]):
                yield file, Path(note["journal"])
