"""Repeating a saved run with no model, or going on live from one of its steps."""

from dataclasses import replace

from react_agent.agent.asking import next_request, ready_model, run_session
from react_agent.agent.options import checked_question
from react_agent.agent.parts import AgentParts
from react_agent.core.run import Run
from react_agent.engines.replay import Replay
from react_agent.engines.session import OnStep, Session
from react_agent.engines.transcript import Transcript
from react_agent.models.messages import Reply
from react_agent.support.errors import UsageError
from react_agent.support.threads import Cancellation


def replay(
    parts: AgentParts, saved: Run, question: str | None = None, on_step: OnStep | None = None
) -> Run:
    session = Replay(parts.setup, saved, checked_question(question or saved.question), on_step)
    run = run_session(parts, session)
    return replace(
        run, model=saved.model, usage=saved.usage, settings=saved.settings, meta=saved.meta
    )


def continue_from(
    parts: AgentParts,
    saved: Run,
    step: int,
    on_step: OnStep | None = None,
    cancellation: Cancellation | None = None,
) -> Run:
    """Keep the steps before `step`, which counts from 1, and go on with the model."""
    _check_step(parts, saved, step)
    model = ready_model(parts, parts.setup, cancellation)
    session = Session(parts.setup, model, saved.question, saved.history, on_step, cancellation)
    keep_steps_before(step, saved, session, parts)
    return run_session(parts, session)


def prompt_at(parts: AgentParts, saved: Run, step: int) -> str:
    _check_step(parts, saved, step)
    parts.check_prompt_keys()
    transcript = Transcript(parts.setup, saved.question, saved.history)
    keep_steps_before(step, saved, transcript, parts)
    return next_request(parts, transcript, bool(transcript.limit_reached)).prompt


def keep_steps_before(step: int, saved: Run, transcript: Transcript, parts: AgentParts) -> None:
    transcript.keep(saved, step - 1)
    for kept in transcript.steps:
        if kept.call_id and saved.model != parts.model_name:
            kept.completion = Reply.from_record(kept.completion).without_extras().to_record()


def first_unfinished_step(run: Run) -> int:
    """Return the number of the last step from which the run can go on."""
    unfinished = (number for number, step in enumerate(run.steps, 1) if step.observation is None)
    return next(unfinished, len(run.steps) + 1)


def _check_step(parts: AgentParts, saved: Run, step: int) -> None:
    if not 1 <= step <= (last := first_unfinished_step(saved)):
        raise UsageError(f"--from-step must be from 1 to {last} for this recording.")
    if step > 1 and saved.settings.get("engine", parts.options.engine) != parts.options.engine:
        raise UsageError("A recording can be continued only on the engine that made it.")
