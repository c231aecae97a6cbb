"""The model calls that an optimisation may make in all."""

from react_agent.support.errors import UsageError


class Budget:
    """Counts model calls. A stored one costs as a new one, so a resumed command takes one path."""

    def __init__(self, calls: int, most_a_run: int) -> None:
        self.calls, self.spent, self._most = calls, 0, most_a_run

    @property
    def left(self) -> int:
        return self.calls - self.spent

    def admit(self, calls_made: int, runs: int) -> int:
        """Return how many of these runs may start now, even if each takes every step."""
        self.spent += calls_made
        if (room := self.left // self._most) < 1 and runs:
            raise UsageError(f"--budget {self.calls} ran out. Raise it and run again.")
        return min(runs, room)
