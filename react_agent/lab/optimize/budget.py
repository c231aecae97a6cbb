"""The model calls that an optimisation may make in all."""

from react_agent.core.run import Run
from react_agent.support.errors import UsageError
from react_agent.support.progress import Progress


class Budget:
    """Counts model calls. A stored one costs as a new one, so a resumed command takes one path."""

    def __init__(self, calls: int, most_a_run: int, progress: Progress) -> None:
        self.calls, self.spent, self._most, self._progress = calls, 0, most_a_run, progress
        self._counted: set[str | None] = set()

    @property
    def left(self) -> int:
        return self.calls - self.spent

    def admit(self, keys: list[str]) -> int:
        """Return how many of these runs may start now, even if each takes every step."""
        if self._counted.issuperset(keys):
            return len(keys)
        if (room := self.left // self._most) < 1:
            raise UsageError(f"--budget {self.calls} ran out. Raise it and run again.")
        return room

    def count(self, run: Run) -> None:
        if run.key not in self._counted:
            self._counted.add(run.key)
            self.spent += run.usage.model_calls
            self._progress(self.spent, self.calls)
