"""Sending a closing request, and asking for a typed result with one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from react_agent.core.output import InvalidOutput, OutputType
from react_agent.core.run import ClosingKind, ClosingRequest
from react_agent.engines.closing.prompt import closing_request, typed_result_message
from react_agent.engines.ending import Ending
from react_agent.engines.session import Session
from react_agent.models.messages import without_thinking
from react_agent.support.errors import ModelFailure
from react_agent.support.text import clip
from react_agent.support.threads import Cancelled, OutOfTime

_TRIES = 2


def ask_closing(
    session: Session,
    kind: ClosingKind,
    answer: str,
    turns: Sequence[str],
    callbacks: Any,
    **reply_form: Any,
) -> ClosingRequest:
    """Send the request and record it. A failure is only noted there, since the answer stands.

    `reply_form` has the fields of a Request that hold the reply to a form.
    """
    prompt = completion = ""
    error = None
    try:
        request = closing_request(session, answer, turns, session.model.context_window)
        prompt = request.prompt
        if session.setup.guide or not session.setup.capabilities.grammar:
            request = replace(request, **reply_form)
        reply = session.ask_model(session.model.complete, request, callbacks)
        completion = session.mask(without_thinking(reply.text) or "")
        if reply.truncated:
            error = "The reply was cut off."
    except Cancelled:
        error = "Stopped."
    except OutOfTime:
        error = "The time limit was reached. Raise --timeout."
    except ModelFailure as failure:
        error = clip(session.mask(str(failure)), 600)
    session.closing.append(call := ClosingRequest(kind, prompt, completion, error))
    return call


def with_output(session: Session, ending: Ending, wanted: OutputType, callbacks: Any) -> Ending:
    """Ask for the answer in the caller's type. An invalid reply goes back once, with its error."""
    prompts = session.setup.prompts
    turns = [typed_result_message(prompts, wanted)]
    for _ in range(_TRIES):
        answer = ending.answer or ""
        call = ask_closing(session, "output", answer, turns, callbacks, json_schema=wanted.schema)
        if call.error:
            cause = call.error
            break
        try:
            return replace(ending, output=wanted.read(call.completion))
        except InvalidOutput as invalid:
            fault = clip(session.mask(prompts.cause(invalid.cause, str(invalid))), 1000)
            turns += [
                call.completion or session.setup.correction("empty_completion"),
                prompts.message("invalid_result", detail=fault),
            ]
            cause = f"The model's JSON did not fit the type. {fault}"
    errors = [ending.error, f"There is no typed result. {cause}"]
    return replace(ending, error=" ".join(filter(None, errors)))
