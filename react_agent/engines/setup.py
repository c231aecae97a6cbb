"""What stays the same from one question to the next, and how a tool call becomes an observation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from react_agent.core.approval import ApproveOption
from react_agent.core.output import OutputType
from react_agent.core.tool import Evidence, Observation, ReadyTool, Result, ToolCall
from react_agent.engines.grounding.answer_checks import AnswerChecks
from react_agent.models.protocol import Capabilities
from react_agent.prompting.listing import Listing
from react_agent.prompting.prompt_set import PromptSet
from react_agent.support.errors import NotSent, Unavailable
from react_agent.support.logs import log_exception
from react_agent.support.secrets import Secrets
from react_agent.support.text import clip, encodable, one_line, without_escapes
from react_agent.support.threads import OutOfTime

MAX_OBSERVATION = 4000


def run_directly(call: ToolCall, evidence: Evidence) -> Result:
    return call.tool.run(call.arguments)


@dataclass(frozen=True)
class EngineSetup:
    """What an engine needs besides the model: the prompt set, the tools and the limits."""

    prompts: PromptSet
    listings: Sequence[Listing]
    secrets: Secrets
    engine: Literal["react", "graph", "probability"] = "react"
    max_steps: int = 8
    timeout: float | None = None
    guide: bool = False
    parser: str = "tolerant"
    temperature: float | None = None
    first_call: bool = False
    context_window: int | None = None
    run_tool: Callable[[ToolCall, Evidence], Result] = run_directly
    instructions: str = ""
    approve: ApproveOption | None = None
    raises_tool_errors: bool = False  # Otherwise a tool's exception is an observation.
    capabilities: Capabilities = field(default_factory=Capabilities)
    output_type: OutputType | None = None
    asks_which_records: bool = True  # An experiment need not, unless its scores use the book.
    answer_checks: AnswerChecks = field(default_factory=AnswerChecks)

    @cached_property
    def tools(self) -> dict[str, ReadyTool]:
        return {listing.tool.key: listing.tool for listing in self.listings}

    @cached_property
    def names(self) -> dict[str, str]:
        """The name under which the model knows each tool, by the tool's key."""
        return {listing.tool.key: listing.name for listing in self.listings}

    @property
    def gives_books(self) -> bool:
        return any(listing.tool.gives_books for listing in self.listings)

    def mask(self, text: str, question: str = "") -> str:
        """Make text safe to record. What the user wrote in the question is no secret."""
        return self.secrets.mask(encodable(text), public=question)

    def listing_of(self, tool: ReadyTool) -> Listing:
        return next(listing for listing in self.listings if listing.tool is tool)

    def correction(self, fault: str, detail: str = "") -> str:
        """Word what the model is told about a reply that was not used."""
        return self.prompts.message(fault, detail=detail, tool_names=", ".join(self.names.values()))

    def shorten(self, observation: str, length: int) -> str:
        if len(observation) <= length:
            return observation
        return observation[:length] + self.prompts.message("cut", detail=len(observation) - length)

    def observe(self, call: ToolCall, evidence: Evidence) -> Observation:
        """Run a call. A failure becomes text for the model."""
        try:
            result = call.fault or self.run_tool(call, evidence)
        except Unavailable as error:
            was_sent = not isinstance(error, NotSent)
            result = Result(str(error), "unavailable", "tool_unavailable", was_sent=was_sent)
        except OutOfTime:
            raise
        except (Exception, SystemExit) as error:
            if self.raises_tool_errors and not call.tool.built_in:
                raise
            log_exception(f"The tool {call.tool.key} raised {type(error).__name__}.", self.mask)
            result = Result(f"{type(error).__name__}: {error}", "failed", "tool_failed")
        result = replace(result, text=without_escapes(result.text))
        text = self.mask(self.prompts.observation(result), evidence.question)
        cause = None
        if result.outcome in ("failed", "unavailable"):
            cause = clip(one_line(self.mask(result.text, evidence.question)), 500)
        cut_at = MAX_OBSERVATION if len(text) > MAX_OBSERVATION else None
        return Observation.of(self.shorten(text, MAX_OBSERVATION), result, cause, cut_at)
