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

    `turns` alternate between our messages and the model's replies. `reply_form` has the fields of
    a Request that constrain the reply, such as `json_schema` or `choices`.
    """
    prompt = ""
    completion = ""
    error = None
    try:
        request = closing_request(session, answer, turns, session.model.context_window)
        prompt = request.prompt
        is_grammar_turned_off = session.setup.capabilities.grammar and not session.setup.guide
        if not is_grammar_turned_off:
            request = replace(request, **reply_form)
        reply = session.ask_model(session.model.complete, request, callbacks)
        text = without_thinking(reply.text) or ""
        completion = session.mask(text)
        if reply.truncated:
            error = "The reply was cut off."
    except Cancelled:
        error = "Stopped."
    except OutOfTime:
        error = "The time limit was reached. Raise --timeout."
    except ModelFailure as failure:
        error = clip(session.mask(str(failure)), 600)
    record = ClosingRequest(kind, prompt, completion, error=error)
    session.closing.append(record)
    return record


def with_output(session: Session, ending: Ending, wanted: OutputType, callbacks: Any) -> Ending:
    """Ask for the answer in the caller's type. An invalid reply goes back once, with its error."""
    prompts = session.setup.prompts
    answer = ending.answer or ""
    turns = [typed_result_message(prompts, wanted)]
    for _ in range(_TRIES):
        asked = ask_closing(session, "output", answer, turns, callbacks, json_schema=wanted.schema)
        if asked.error:
            cause = asked.error
            break
        try:
            return replace(ending, output=wanted.read(asked.completion))
        except InvalidOutput as invalid:
            worded = prompts.cause(invalid.cause, str(invalid))
            fault = clip(session.mask(worded), 1000)
            turns.append(asked.completion or session.setup.correction("empty_completion"))
            turns.append(prompts.message("invalid_result", detail=fault))
            cause = f"The model's JSON did not fit the type. {fault}"

    error = f"There is no typed result. {cause}"
    if ending.error:
        error = f"{ending.error} {error}"
    return replace(ending, error=error)
