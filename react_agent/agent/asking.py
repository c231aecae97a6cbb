"""Taking a question through an engine, and making its Run."""

from dataclasses import replace
from typing import Any

from react_agent.agent.options import checked_question
from react_agent.agent.parts import AgentParts
from react_agent.core.history import History, read_history
from react_agent.core.run import Run, Status
from react_agent.engines.session import Ending, OnStep, Session
from react_agent.engines.setup import Setup
from react_agent.engines.transcript import Transcript
from react_agent.models.protocol import Model, Request
from react_agent.support.errors import ModelFailure, UsageError
from react_agent.support.text import clip
from react_agent.support.threads import Cancellation, Cancelled, Deadline, OutOfTime


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a question. `run` holds its steps so far."""

    def __init__(self, run: Run) -> None:
        self.run = run


def ask(
    parts: AgentParts,
    question: str,
    *,
    history: History = (),
    on_step: OnStep | None = None,
    timeout: float | None = None,
    config: Any = None,
    cancellation: Cancellation | None = None,
) -> Run:
    parts.refresh_tools()
    parts.settings.check_no_key_in(question := checked_question(question))
    turns, instructions = read_history(history, parts.setup.mask)
    setup = replace(parts.with_instructions(instructions), timeout=timeout or parts.setup.timeout)
    model = ready_model(parts, setup, cancellation)
    return run_session(parts, Session(setup, model, question, turns, on_step, cancellation), config)


def refusal(parts: AgentParts, question: str) -> Run | None:
    """Return a failed run for a bad question, so that it does not stop the others."""
    try:
        parts.settings.check_no_key_in(checked_question(question))
    except UsageError as error:
        session = Session(parts.setup, parts.prepare(), parts.settings.mask(str(question)))
        return to_run(parts, session, Ending(Status.FORMAT_ERROR, error=str(error)))
    return None


def first_prompt(
    parts: AgentParts, question: str, setup: Setup | None = None, history: History = ()
) -> str:
    parts.settings.check_no_key_in(question := checked_question(question))
    turns, instructions = read_history(history, parts.setup.mask)
    if not setup:
        parts.check_prompt_keys()
        setup = parts.with_instructions(instructions)
    return next_request(parts, Transcript(setup, question, turns)).prompt


def next_request(parts: AgentParts, transcript: Transcript, is_last: bool = False) -> Request:
    try:
        request: Request = parts.engine(prompt_only=True).next_request(transcript, is_last)
    except ModelFailure as error:
        raise UsageError(str(error)) from None
    return request


def ready_model(parts: AgentParts, setup: Setup, cancellation: Cancellation | None = None) -> Model:
    """Return the loaded model, with the fixed start of this setup's prompts in its KV cache."""
    model = parts.prepare()
    if parts.capabilities.prefix_cache and not setup.prompts.format_template:
        # Where each question brings its own tools, only what comes before them is fixed.
        is_shared = any(setup.listings[0].tool is tool for tool in parts.toolbox.tools)
        other = setup if is_shared else replace(setup, listings=[])
        pairs = (setup, "Is it?"), (other, "何ですか")
        requests = [next_request(parts, Transcript(*pair)) for pair in pairs]
        deadline = Deadline(None, cancellation)
        try:
            model.load_prefix_cache([replace(request, deadline=deadline) for request in requests])
        except ModelFailure as error:
            raise UsageError(
                f"{error} Offer fewer tools with --only, if they do not fit."
            ) from None
    return model


def run_session(parts: AgentParts, session: Session, config: Any = None) -> Run:
    try:
        ending = parts.engine().run(session, _with_handlers_on_their_loop(config))
    except Cancelled:
        ending = Ending(Status.INTERRUPTED, error="Stopped.")
    except OutOfTime:
        error = f"No answer within {session.setup.timeout:g} seconds. Raise --timeout."
        ending = Ending(Status.TIMEOUT, error=error)
    except ModelFailure as failure:
        status = Status.STEP_LIMIT if session.limit_reached else Status.MODEL_ERROR
        ending = Ending(status, error=clip(session.mask(str(failure)), 600), model_failed=True)
    except KeyboardInterrupt:
        session.deadline.cancellation.cancel()
        ending = Ending(Status.INTERRUPTED, error="Interrupted.")
        raise Interrupted(to_run(parts, session, ending)) from None
    return to_run(parts, session, ending)


def _with_handlers_on_their_loop(config: Any) -> Any:
    from langchain_core.runnables import ensure_config

    from react_agent.engines.handlers import on_callers_loop
    from react_agent.support.event_loops import callers_loop

    if not callers_loop.get():
        return config
    return {**(config or {}), "callbacks": on_callers_loop(ensure_config(config).get("callbacks"))}


def to_run(parts: AgentParts, session: Session, ending: Ending) -> Run:
    origin = {"fingerprint": parts.fingerprint, "address": parts.address}
    settings = parts.recorded_settings(session.setup) | origin
    return replace(session.to_run(ending), model=parts.model_name, settings=settings)
