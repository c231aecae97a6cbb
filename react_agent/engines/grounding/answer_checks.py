"""What is done with a run's answer. Tools that give records bring their own way of doing it."""

from typing import TYPE_CHECKING, NamedTuple

from react_agent.core.run import Grounding, Run
from react_agent.engines.grounding.answer import check_values
from react_agent.engines.grounding.given import TrustedTexts

if TYPE_CHECKING:
    from react_agent.engines.transcript import Transcript


class RecordsQuestion(NamedTuple):
    """A closing request's message, and the records' identifiers that its reply may give."""

    message: str
    choices: list[str]


class AnswerChecks:
    """The checks for tools that give no records."""

    def records_question(self, transcript: "Transcript") -> RecordsQuestion | None:
        """Return what to ask the model about the records that it has read, if anything."""
        return None

    def with_subject(self, run: Run) -> Run:
        """Return the run with the records that its question is about."""
        return run

    def check_grounding(self, run: Run, sources: TrustedTexts) -> Grounding:
        """Check that what the answer states has a source."""
        return check_values(run, sources)
