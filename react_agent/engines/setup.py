"""What stays the same from one question to the next, and how a tool call becomes an observation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from react_agent.core.tool import Evidence, Observation, Result, ToolCall, wrong_arguments
from react_agent.prompting.listing import Listing
from react_agent.prompting.prompt_set import PromptSet
from react_agent.support.errors import Unavailable
from react_agent.support.secrets import Secrets
from react_agent.support.text import clip, encodable, one_line

MAX_OBSERVATION = 4000

# Given a tool's name and its input, this asks a person whether the call may run.
Confirm = Callable[[str, str], bool]


def _run_directly(call: ToolCall, _: Evidence) -> Result:
    return call.tool.run(call.arguments)


@dataclass(frozen=True)
class Setup:
    prompts: PromptSet
    listings: Sequence[Listing]
    secrets: Secrets
    max_steps: int = 8
    timeout: float | None = None
    guide: bool = False
    parser: str = "tolerant"
    temperature: float | None = None
    first_call: bool = False
    context_window: int | None = None
    run_tool: Callable[[ToolCall, Evidence], Result] = _run_directly
    confirm: Confirm | None = None

    @property
    def names(self) -> dict[str, str]:
        """The name under which the model knows each tool, by the tool's key."""
        return {listing.tool.key: listing.name for listing in self.listings}

    def mask(self, text: str, question: str = "") -> str:
        """Make text safe to record. What the user wrote in the question is no secret."""
        return self.secrets.mask(encodable(text), public=question)

    def shorten(self, observation: str, length: int) -> str:
        if len(observation) <= length:
            return observation
        return observation[:length] + self.prompts.message("cut", detail=len(observation) - length)

    def observe(self, call: ToolCall, evidence: Evidence) -> Observation:
        """Run a call. A failure becomes text for the model, and is never raised."""
        try:
            result = wrong_arguments([call.fault]) if call.fault else self.run_tool(call, evidence)
        except Unavailable as error:
            result = Result(str(error), "unavailable", "tool_unavailable")
        except (Exception, SystemExit) as error:
            result = Result(f"{type(error).__name__}: {error}", "failed", "tool_failed")
        text = self.mask(self.prompts.observation(result), evidence.question)
        cause = None
        if result.outcome in ("failed", "unavailable"):
            cause = clip(one_line(self.mask(result.text, evidence.question)), 500)
        return Observation.of(self.shorten(text, MAX_OBSERVATION), result, cause)
