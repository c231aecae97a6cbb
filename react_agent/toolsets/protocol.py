"""The interface through which every kind of tool reaches the agent."""

from collections.abc import Sequence
from typing import Protocol

from react_agent.core.run import Grounding, Run
from react_agent.core.tool import ReadyTool
from react_agent.engines.checks.given import Sources
from react_agent.toolsets.environment import ToolEnvironment


class Toolset(Protocol):
    """A source of tools. Only `load` is required."""

    kinds: Sequence[str] = ()  # These are what a user can write in --tools for it.

    def load(self, item: object, environment: ToolEnvironment) -> list[ReadyTool] | None:
        """Return the tools of one item of `tools`, or None if another toolset owns the item."""
        ...

    def add_subject(self, run: Run) -> Run:
        """Return the run with what its question is about, as far as this toolset can tell."""
        return run

    def check(self, run: Run, sources: Sources) -> Grounding | None:
        """Check the run's answer, or return None to leave it to the general check."""
        return None

    def measures(self, run: Run) -> dict[str, bool | None]:
        """Return figures about a run for the lab, with None where one does not apply."""
        return {}

    def canonical(self, text: str) -> str:
        """Rewrite the values that it knows, such as ISBNs, in one spelling."""
        return text
