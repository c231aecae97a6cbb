"""Putting a call to the host's `approve`."""

from collections.abc import Callable, Sequence
from copy import deepcopy

from react_agent.core.approval import Approve, Call, Refusal, Verdict
from react_agent.core.calls import Reading
from react_agent.core.tool import ToolCall
from react_agent.engines.checks import intent
from react_agent.engines.transcript import Transcript
from react_agent.schemas.validation import as_meant, with_defaults
from react_agent.support.logs import log_exception
from react_agent.support.text import map_strings
from react_agent.support.threads import OutOfTime


def proposal(call: ToolCall, transcript: Transcript, reply: Sequence[Reading] = ()) -> Call:
    """Return the next step's call as the host is shown it.

    `reply` is all that was read in the same reply, which numbers the call, as in write 2 of 3.
    """
    tool = call.tool
    writes = _writes_in(reply) or [call]
    number = next(place for place, write in enumerate(writes, 1) if write is call)
    masked = map_strings(call.arguments, transcript.mask)
    coerced = as_meant(masked, tool.parameters)
    arguments = with_defaults(coerced, tool.parameters)
    return Call(
        tool=transcript.setup.names[tool.key],
        arguments=deepcopy(arguments),
        effect=tool.effect,
        has_consent=tool.built_in or intent.is_confirmed(call, transcript),
        number=number,
        total=len(writes),
        id=transcript.call_id(len(transcript.steps), call),
    )


def _writes_in(reply: Sequence[Reading]) -> list[ToolCall]:
    """Return the reply's well-formed calls to tools that may write."""
    calls = [reading for reading in reply if isinstance(reading, ToolCall)]
    return [call for call in calls if call.tool.may_write and not call.fault]


def verdict_of(approve: Approve, call: Call, mask: Callable[[str], str]) -> Verdict:
    """Ask `approve`. If that fails, the call is refused, and the run goes on."""
    from react_agent.support.event_loops import call_back

    try:
        verdict = call_back(approve, call)
    except Exception as error:
        from langgraph.errors import GraphBubbleUp  # LangGraph's interrupt() raises it.

        if isinstance(error, OutOfTime | GraphBubbleUp):
            raise
        log_exception(f"approve raised {error!r}, so {call.tool} was not run.", mask)
        return False
    if isinstance(verdict, str | Refusal):
        return verdict
    return verdict is True  # A value that is merely truthy approves nothing.
