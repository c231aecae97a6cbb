"""The checks, in order. Each accepts, or objects with a message for the model or for the user.

A prompt set turns a check on by having its message. Those for repeats and consent are always on.
"""

from collections.abc import Callable
from typing import NamedTuple

from react_agent.core.calls import canonical
from react_agent.core.run import DECLINED, FAILED_ANSWER, MISSING_VALUE, REPEATED, UNASKED, Run
from react_agent.core.tool import ToolCall
from react_agent.engines.checks import intent, values
from react_agent.engines.setup import MAX_OBSERVATION
from react_agent.engines.transcript import Transcript
from react_agent.support.language import language_of
from react_agent.support.text import clip


class Objection(NamedTuple):
    kind: str  # This is the step's error, and the key of the message.
    message: str
    missing: tuple[str, ...] = ()


class Advisers(NamedTuple):
    """Whom a check may ask. None means that nobody of that kind is there."""

    model: intent.Chances | None = None
    user: Callable[[ToolCall], bool] | None = None


CallCheck = Callable[[ToolCall, Transcript, Advisers], Objection | None]


def check_call(call: ToolCall, transcript: Transcript, advisers: Advisers) -> Objection | None:
    checks: list[CallCheck] = [_is_no_repeat]
    is_judged_as_it_is = transcript.setup.first_call or call.tool.built_in or call.fault
    if not is_judged_as_it_is and not intent.is_confirmed(call, transcript):
        checks += [_has_its_values, _was_asked_for, _has_consent]
    return next(filter(None, (check(call, transcript, advisers) for check in checks)), None)


def check_answer(draft: Run, transcript: Transcript) -> Objection | None:
    """Object to an unsupported claim, a field that is left out, or the wrong language."""
    setup, asked_in = transcript.setup, transcript.language
    if setup.first_call or not setup.prompts.has_message(FAILED_ANSWER):
        return None
    run = setup.check_answer(draft)
    is_other_language = asked_in and language_of(run.answer or "") not in (None, asked_in)
    if not (run.unsupported or run.omitted or is_other_language):
        return None
    message = setup.prompts.message(
        FAILED_ANSWER, unsupported=run.unsupported, omitted=run.omitted, language=asked_in
    )
    return Objection(FAILED_ANSWER, message)


def _is_no_repeat(call: ToolCall, transcript: Transcript, _: Advisers) -> Objection | None:
    same = transcript.settled_calls(call.tool).get(canonical(call.tool, call.arguments))
    # Two inputs that could not be read have the same arguments, none, and are still two inputs.
    if not same or (call.fault and same.input != call.input):
        return None
    result = clip(same.observation or "", MAX_OBSERVATION // 4)
    return Objection(REPEATED, transcript.setup.correction(REPEATED, result))


def _has_its_values(call: ToolCall, transcript: Transcript, _: Advisers) -> Objection | None:
    if not transcript.setup.prompts.has_message(MISSING_VALUE):
        return None
    missing = values.not_given(call, transcript)
    # A model that was told, and sends the value again, may know it: Apple is AAPL.
    was_told = any(
        step.held.tool_key == call.tool.key
        and all(step.held.arguments.get(name) == call.arguments[name] for name in missing)
        for step in transcript.steps
        if step.held and step.call < transcript.current_call
    )
    if not missing or was_told:
        return None
    message = transcript.setup.prompts.message(
        MISSING_VALUE, detail=", ".join(missing), language=transcript.language
    )
    return Objection(MISSING_VALUE, message, tuple(missing))


def _was_asked_for(call: ToolCall, transcript: Transcript, advisers: Advisers) -> Objection | None:
    setup = transcript.setup
    if not (advisers.model and setup.prompts.has_message(UNASKED)):
        return None
    if not intent.is_in_doubt(call, transcript, advisers.model):
        return None
    question = setup.prompts.message(
        UNASKED, tool=setup.names[call.tool.key], input=call.input, language=transcript.language
    )
    return Objection(UNASKED, question)


def _has_consent(call: ToolCall, transcript: Transcript, advisers: Advisers) -> Objection | None:
    name = transcript.setup.names[call.tool.key]
    if not (call.tool.may_write and advisers.user) or advisers.user(call):
        return None
    return Objection(DECLINED, transcript.setup.correction(DECLINED, name))
