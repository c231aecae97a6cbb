"""The model calls that an optimisation may make in all, with enough kept back for its test."""

import math

from react_agent.core.run import Run
from react_agent.support.errors import UsageError

_USUAL_CALLS = 3
_MARGIN = 1.5


class Stop(BaseException):
    """Ends the search. GEPA would catch an Exception, and go on."""


class Budget:
    """Counts model calls. A stored run costs as a new one, so a resumed search takes one path."""

    def __init__(self, calls: int, most_a_run: int, test_runs: int) -> None:
        self.calls, self.spent = calls, 0
        self._most, self._test_runs = most_a_run, test_runs
        self._charged: dict[str | None, int] = {}

    def least(self, search_runs: int) -> int:
        return search_runs * min(self._most, _USUAL_CALLS) + 1 + self._kept_back

    def admit(self, runs: int) -> int:
        """Return how many of these runs may start now, even if each takes every step."""
        if (room := (self.calls - self.spent - self._kept_back) // self._most) < 1:
            raise Stop
        return min(runs, room)

    def admit_to_test(self, calls_made: int, runs: int) -> int:
        self.spent += calls_made
        if (room := (self.calls - self.spent) // self._most) < 1 and runs:
            raise UsageError(
                f"--budget {self.calls} ran out during the test. Raise it and run again."
            )
        return min(runs, room)

    def charge(self, run: Run) -> None:
        self._charged[run.key] = run.usage.model_calls
        self.spent += run.usage.model_calls

    def charge_rewrite(self) -> None:
        self.admit(1)
        self.spent += 1

    @property
    def _kept_back(self) -> int:
        costs = self._charged.values()
        usual = sum(costs) / len(costs) if costs else _USUAL_CALLS / _MARGIN
        return min(
            self._most * self._test_runs, math.ceil(_MARGIN * usual * self._test_runs) + self._most
        )
