"""The checks, in order. Each accepts, or objects with a message for the model or for the user.

A prompt set turns a check on by having its message. Those for repeats and approval are always on.
"""

from typing import NamedTuple

from react_agent.core.approval import Refusal, Verdict
from react_agent.core.calls import canonical, is_same_call
from react_agent.core.run import HeldCall, Reason
from react_agent.core.tool import Result, ToolCall
from react_agent.engines.checks import arguments, intent
from react_agent.engines.checks.suppliers import names_sent_as_keys, suppliers_of
from react_agent.engines.settled_calls import settled_calls
from react_agent.engines.setup import MAX_OBSERVATION
from react_agent.engines.transcript import Transcript
from react_agent.schemas.validation import faults_in
from react_agent.support.text import clip


class Objection(NamedTuple):
    """A check's reason for not running a call."""

    kind: str  # The step's error, and the key of the message.
    message: str | None
    missing: tuple[str, ...] = ()  # The arguments whose values nobody gave.
    suppliers: tuple[str, ...] = ()  # The keys of the tools that may give those values.


class NeedsApproval:
    """A call has passed the checks, and only the host's verdict is lacking."""


def check_call(
    call: ToolCall, transcript: Transcript, chances: intent.Chances | None
) -> ToolCall | Objection | NeedsApproval:
    """Return the call to run, or what stands in its way.

    `chances` has the model judge whether the user asked for a write. It is None if the model
    gives no token probabilities, and that check is then skipped.
    """
    if repeat := _repeat(call, transcript):
        return repeat
    # No tool runs if only the choice of tool is wanted, if the arguments are unusable, or if a
    # recording has this write's result. There is then nothing to guard against.
    if transcript.setup.first_call or call.fault or transcript.recorded_write(call):
        return call
    is_trusted = call.tool.built_in or intent.is_confirmed(call, transcript)
    if not is_trusted:
        if missing := _missing_value(call, transcript):
            return missing
        if unasked := _unasked(call, transcript, chances):
            return unasked
    if call.tool.may_write and transcript.setup.approve:
        return _before_approval(call, transcript)
    return call


def _before_approval(
    call: ToolCall, transcript: Transcript
) -> ToolCall | Objection | NeedsApproval:
    """Ask for approval, unless the call cannot run or has been refused already."""
    if not call.tool.loose_input:  # Such a tool takes any text, so no schema applies.
        faults = faults_in(call.arguments, call.tool.parameters)
        if faults:
            return call._replace(fault=Result.wrong_arguments(*faults))
    for step in transcript.steps:
        refused = step.refused
        if refused and is_same_call(call, refused.tool_key, refused.arguments):
            return Objection(Reason.DECLINED, step.observation)
    return NeedsApproval()


def after_approval(
    call: ToolCall, transcript: Transcript, verdict: Verdict
) -> ToolCall | Objection:
    """Return the call if the host's verdict is True, or else an objection with any reason given."""
    if verdict is True:
        return call
    setup = transcript.setup
    if isinstance(verdict, Refusal):
        verdict = setup.correction("users_reason", verdict.reason)
    message = setup.correction(Reason.DECLINED, setup.names[call.tool.key])
    if verdict:
        message = f"{message} {verdict}"
    return Objection(Reason.DECLINED, message)


def _repeat(call: ToolCall, transcript: Transcript) -> Objection | None:
    """Object to a call that has been made already, and quote its result."""
    settled = settled_calls(call.tool, transcript)
    earlier = settled.get(canonical(call.tool, call.arguments))
    if not earlier:
        return None
    # Compare the raw input too, because every unparsable input has empty arguments.
    if call.fault and earlier.input != call.input:
        return None
    result = clip(transcript.result_of(earlier), MAX_OBSERVATION // 4)
    message = transcript.setup.correction(Reason.REPEATED, result)
    return Objection(Reason.REPEATED, message)


def _missing_value(call: ToolCall, transcript: Transcript) -> Objection | None:
    """Object to a call with a value that nobody gave, and name the tools that may give it."""
    setup = transcript.setup
    if not setup.prompts.has_message(Reason.MISSING_VALUE):
        return None
    missing = arguments.not_given(call, transcript)
    message_lists_suppliers = setup.prompts.uses(Reason.MISSING_VALUE, "suppliers")
    if message_lists_suppliers:
        missing += names_sent_as_keys(call, transcript)
        missing = list(dict.fromkeys(missing))
    if not missing:
        return None
    # A model that was told, and sends the value again, may know it: Apple is AAPL.
    # One under a grammar (`guide`), as the small embedded model is, gets no such trust.
    if not setup.guide and _was_held_before(call, missing, transcript):
        return None

    suppliers = _untried_suppliers(call, missing, transcript) if message_lists_suppliers else {}
    message = setup.prompts.message(
        Reason.MISSING_VALUE,
        language=transcript.language,
        detail=", ".join(missing),
        suppliers=list(suppliers.values()),
    )
    return Objection(
        Reason.MISSING_VALUE, message, missing=tuple(missing), suppliers=tuple(suppliers)
    )


def _was_held_before(call: ToolCall, missing: list[str], transcript: Transcript) -> bool:
    """Tell whether an earlier reply's call to this tool was held with the same missing values."""
    for step in transcript.steps:
        is_earlier = step.call < transcript.current_call
        if is_earlier and step.held and _has_same_values(step.held, call, missing):
            return True
    return False


def _has_same_values(held: HeldCall, call: ToolCall, names: list[str]) -> bool:
    if held.tool_key != call.tool.key:
        return False
    return all(held.arguments.get(name) == call.arguments[name] for name in names)


def _untried_suppliers(
    call: ToolCall, missing: list[str], transcript: Transcript
) -> dict[str, str]:
    """Return the tools that may give the values and have not been tried, as names by key."""
    tried = set()
    for step in transcript.steps:
        if step.tool_key:
            tried.add(step.tool_key)
        elif step.held:
            tried.add(step.held.tool_key)
    suppliers = {}
    for argument in missing:
        for listing in suppliers_of(call, argument, transcript):
            if listing.tool.key not in tried:
                suppliers[listing.tool.key] = listing.name
    return suppliers


def _unasked(
    call: ToolCall, transcript: Transcript, score_replies: intent.Chances | None
) -> Objection | None:
    """Object to a write that the user may not have asked for, with a question for the user."""
    setup = transcript.setup
    if not score_replies or not setup.prompts.has_message(Reason.UNASKED):
        return None
    if not intent.is_in_doubt(call, transcript, score_replies):
        return None
    message = setup.prompts.message(
        Reason.UNASKED,
        tool=setup.names[call.tool.key],
        input=call.input,
        language=transcript.language,
    )
    return Objection(Reason.UNASKED, message)
