"""The checks, in order. Each accepts, or objects with a message for the model or for the user.

A prompt set turns a check on by having its message. Those for repeats and approval are always on.
"""

from typing import NamedTuple

from react_agent.core.approval import Refusal, Verdict
from react_agent.core.calls import canonical, is_same_call
from react_agent.core.run import Reason
from react_agent.core.tool import Result, ToolCall
from react_agent.engines.checks import arguments, intent
from react_agent.engines.checks.arguments import names_sent_as_keys, suppliers_of
from react_agent.engines.setup import MAX_OBSERVATION
from react_agent.engines.transcript import Transcript
from react_agent.schemas.validation import faults_in
from react_agent.support.text import clip


class Objection(NamedTuple):
    """A check's reason for not running a call."""

    kind: str  # This is the step's error, and the key of the message.
    message: str | None
    missing: tuple[str, ...] = ()
    suppliers: tuple[str, ...] = ()


class NeedsApproval:
    """A call has passed the checks, and only the host's verdict is lacking."""


def check_call(
    call: ToolCall, transcript: Transcript, chances: intent.Chances | None
) -> ToolCall | Objection | NeedsApproval:
    """Return the call to run, or what stands in its way."""
    if repeat := _repeat(call, transcript):
        return repeat
    if transcript.setup.first_call or call.fault or transcript.recorded_write(call):
        return call
    needs_checks = not (call.tool.built_in or intent.is_confirmed(call, transcript))
    if needs_checks and (held := _missing_value(call, transcript)):
        return held
    if needs_checks and chances and (held := _unasked(call, transcript, chances)):
        return held
    if not (call.tool.may_write and transcript.setup.approve):
        return call
    if not call.tool.loose_input and (faults := faults_in(call.arguments, call.tool.parameters)):
        # Nobody is asked about a call that cannot run.
        return call._replace(fault=Result.wrong_arguments(*faults))
    for step in transcript.steps:
        if step.refused and is_same_call(call, step.refused.tool_key, step.refused.arguments):
            return Objection(Reason.DECLINED, step.observation)
    return NeedsApproval()


def after_approval(
    call: ToolCall, transcript: Transcript, verdict: Verdict
) -> ToolCall | Objection:
    """Return the call if the verdict is True. A text is the reason for a refusal."""
    if verdict is True:
        return call
    if isinstance(verdict, Refusal):
        verdict = transcript.setup.correction("users_reason", verdict.reason)
    message = transcript.setup.correction(Reason.DECLINED, transcript.setup.names[call.tool.key])
    return Objection(Reason.DECLINED, f"{message} {verdict}" if verdict else message)


def _repeat(call: ToolCall, transcript: Transcript) -> Objection | None:
    same = transcript.settled_calls(call.tool).get(canonical(call.tool, call.arguments))
    # Two inputs that could not be read have the same arguments, none, and are still two inputs.
    if not same or (call.fault and same.input != call.input):
        return None
    result = clip(transcript.result_of(same), MAX_OBSERVATION // 4)
    return Objection(Reason.REPEATED, transcript.setup.correction(Reason.REPEATED, result))


def _missing_value(call: ToolCall, transcript: Transcript) -> Objection | None:
    setup = transcript.setup
    if not setup.prompts.has_message(Reason.MISSING_VALUE):
        return None
    missing = arguments.not_given(call, transcript)
    can_point = setup.prompts.uses(Reason.MISSING_VALUE, "suppliers")
    if can_point:
        missing = list(dict.fromkeys([*missing, *names_sent_as_keys(call, transcript)]))
    # A model that was told, and sends the value again, may know it: Apple is AAPL.
    was_told = not setup.guide and any(
        step.held.tool_key == call.tool.key
        and all(step.held.arguments.get(name) == call.arguments[name] for name in missing)
        for step in transcript.steps
        if step.held and step.call < transcript.current_call
    )
    if not missing or was_told:
        return None
    tried = {step.tool_key or (step.held and step.held.tool_key) for step in transcript.steps}
    suppliers = {
        listing.tool.key: listing.name
        for name in missing * can_point
        for listing in suppliers_of(call, name, transcript)
        if listing.tool.key not in tried
    }
    values = {"detail": ", ".join(missing), "suppliers": list(suppliers.values())}
    message = setup.prompts.message(Reason.MISSING_VALUE, language=transcript.language, **values)
    return Objection(Reason.MISSING_VALUE, message, tuple(missing), tuple(suppliers))


def _unasked(call: ToolCall, transcript: Transcript, chances: intent.Chances) -> Objection | None:
    prompts, tool = transcript.setup.prompts, transcript.setup.names[call.tool.key]
    if not (prompts.has_message(Reason.UNASKED) and intent.is_in_doubt(call, transcript, chances)):
        return None
    values = {"tool": tool, "input": call.input, "language": transcript.language}
    return Objection(Reason.UNASKED, prompts.message(Reason.UNASKED, **values))
