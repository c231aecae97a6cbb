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
    """Run the tool itself. This is the default `run_tool`, which needs no evidence."""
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
    guide: bool = False  # Constrain the model's replies with a grammar.
    parser: str = "tolerant"
    temperature: float | None = None
    first_call: bool = False  # Stop after the first reply, and record its calls but run none.
    context_window: int | None = None
    run_tool: Callable[[ToolCall, Evidence], Result] = run_directly
    instructions: str = ""
    approve: ApproveOption | None = None
    raises_tool_errors: bool = False  # Otherwise a tool's exception is an observation.
    capabilities: Capabilities = field(default_factory=Capabilities)
    output_type: OutputType | None = None
    asks_which_records: bool = True  # An experiment need not, unless its scores use the book.
    stays_offline: bool = False  # An offline experiment does. A batch may go online later.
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
        """Word what the model is told about a reply that was not used.

        `fault` is the key of a message in the prompt set, such as `unknown_tool`.
        """
        tool_names = ", ".join(self.names.values())
        return self.prompts.message(fault, detail=detail, tool_names=tool_names)

    def shorten(self, observation: str, length: int) -> str:
        """Cut an observation to a length, with a mark that says how much was left out."""
        if len(observation) <= length:
            return observation
        mark = self.prompts.message("cut", detail=len(observation) - length)
        return observation[:length] + mark

    def observe(self, call: ToolCall, evidence: Evidence) -> Observation:
        """Run a call. A failure becomes text for the model."""
        result = self._result_of(call, evidence)
        result = replace(result, text=without_escapes(result.text))
        text = self.mask(self.prompts.observation(result), evidence.question)
        error = None
        if result.outcome in ("failed", "unavailable"):
            cause = self.mask(result.text, evidence.question)
            error = clip(one_line(cause), 500)
        cut_at = MAX_OBSERVATION if len(text) > MAX_OBSERVATION else None
        shown = self.shorten(text, MAX_OBSERVATION)
        return Observation.of(shown, result, error=error, cut_at=cut_at)

    def _result_of(self, call: ToolCall, evidence: Evidence) -> Result:
        """Run the tool, and turn what it raises into a result."""
        if call.fault:  # The arguments are unusable, and this result tells the model why.
            return call.fault
        try:
            return self.run_tool(call, evidence)
        except Unavailable as error:
            was_sent = not isinstance(error, NotSent)
            return Result(
                str(error), outcome="unavailable", message="tool_unavailable", was_sent=was_sent
            )
        except OutOfTime:
            raise
        except (Exception, SystemExit) as error:
            if self.raises_tool_errors and not call.tool.built_in:
                raise
            error_name = type(error).__name__
            log_exception(f"The tool {call.tool.key} raised {error_name}.", self.mask)
            return Result(f"{error_name}: {error}", outcome="failed", message="tool_failed")
