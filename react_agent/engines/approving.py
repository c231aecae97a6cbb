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
    """Return the next step's call as the host is shown it. `reply` has its fellow calls."""
    calls = [each for each in reply if isinstance(each, ToolCall)]
    writes = [each for each in calls if each.tool.may_write and not each.fault] or [call]
    masked = map_strings(call.arguments, transcript.mask)
    arguments = with_defaults(as_meant(masked, call.tool.parameters), call.tool.parameters)
    return Call(
        transcript.setup.names[call.tool.key],
        deepcopy(arguments),
        call.tool.effect,
        has_consent=call.tool.built_in or intent.is_confirmed(call, transcript),
        number=next(place for place, each in enumerate(writes, 1) if each is call),
        total=len(writes),
        id=transcript.call_id(len(transcript.steps), call),
    )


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
    return verdict if isinstance(verdict, str | Refusal) else verdict is True
