"""How a run ends. Every status is decided here, from what the session has recorded."""

from dataclasses import dataclass, field
from typing import Any

from react_agent.core.approval import Call
from react_agent.core.run import NO_ANSWER, Reason, Run, Status
from react_agent.engines.transcript import MAX_FAULTS, Transcript
from react_agent.support.errors import ModelFailure, UsageError
from react_agent.support.text import clip
from react_agent.support.threads import Cancelled, OutOfTime


@dataclass(frozen=True)
class Ending:
    """The status and the answer with which a run ends."""

    status: Status
    answer: str | None = None
    error: str | None = None
    model_failed: bool = False
    missing: list[str] = field(default_factory=list)
    chances: dict[str, float] | None = None  # The probability engine's score of each tool.
    output: Any = None
    pending: Call | None = None


@dataclass
class LastReply:
    """What is known of the model's latest reply, beyond its steps."""

    reason_for_final_call: str | None = None  # The limit that allows no reply after this one.
    finish_reason: str | None = None  # What the service said, if it cut the reply off.
    answer: str | None = None
    pending: Call | None = None  # The call in it that waits for `resume`.
    chances: dict[str, float] | None = None  # Only the probability engine sets this.


def ending_of(transcript: Transcript, reply: LastReply) -> Ending | None:
    """Return how the run has ended, or None if the model is to be called again."""
    if ending := ending_by_last_step(transcript, reply):
        return ending
    if transcript.direct_answer is not None:
        return Ending(Status.ANSWERED, answer=transcript.direct_answer)
    if not _has_a_new_step(transcript):
        return None
    was_scored_by_probability = reply.chances is not None
    if was_scored_by_probability:
        return Ending(Status.CALLED, chances=reply.chances)
    # With `first_call`, only the choice of tool is wanted, so the run ends before the tool runs.
    if transcript.setup.first_call and any(step.tool for step in transcript.steps):
        return Ending(Status.CALLED)
    return _ending_by_unusable_replies(transcript, reply)


def ending_by_last_step(transcript: Transcript, reply: LastReply) -> Ending | None:
    """Return the ending that the last step makes at once, whatever else its reply holds."""
    if reply.answer is not None:
        return _ending_with_answer(transcript, reply)
    if reply.pending:
        error = f"{reply.pending.tool} waits for approval."
        return Ending(Status.NEEDS_APPROVAL, error=error, pending=reply.pending)
    if not _has_a_new_step(transcript):
        return None
    last = transcript.steps[-1]
    if last.error == NO_ANSWER:
        return Ending(Status.STEP_LIMIT, error=reply.reason_for_final_call)
    if last.error == Reason.UNASKED:  # The observation asks the user to confirm a write.
        return Ending(Status.NEEDS_INPUT, answer=last.observation)
    return None


def ending_after(error: OutOfTime | ModelFailure | UsageError, transcript: Transcript) -> Ending:
    """Return the ending of a run that an exception has stopped."""
    if isinstance(error, Cancelled):
        return interrupted("Stopped.")
    if isinstance(error, OutOfTime):
        cause = f"No answer within {transcript.setup.timeout:g} seconds. Raise --timeout."
        return Ending(Status.TIMEOUT, error=cause)
    if isinstance(error, ModelFailure):
        # If only the last request for an answer failed, the limit is what ended the run.
        status = Status.STEP_LIMIT if transcript.limit_reached else Status.MODEL_ERROR
        cause = clip(transcript.mask(str(error)), 600)
        return Ending(status, error=cause, model_failed=True)
    return Ending(Status.FORMAT_ERROR, error=str(error))  # The question itself was refused.


def interrupted(cause: str) -> Ending:
    """Return the ending of a run that was stopped from outside."""
    return Ending(Status.INTERRUPTED, error=cause)


def recorded_ending(run: Run) -> Ending:
    """Return the ending that a saved run had."""
    return Ending(
        status=run.status,
        answer=run.answer,
        error=run.error,
        model_failed=run.outage,
        missing=run.missing,
        chances=run.chances,
        pending=run.pending,
    )


def _has_a_new_step(transcript: Transcript) -> bool:
    """Tell whether the last step was made in this run, and not kept from a recording."""
    return bool(transcript.steps) and not transcript.steps[-1].kept


def _ending_with_answer(transcript: Transcript, reply: LastReply) -> Ending:
    """Return the ending of a reply that is an answer.

    If a call is still held back for a missing value, the answer is taken to ask the user for it.
    """
    if held_calls := transcript.held_calls:
        names: list[str] = []
        for call in held_calls:
            names += call.missing
        missing = list(dict.fromkeys(names))
        return Ending(Status.NEEDS_INPUT, answer=reply.answer, missing=missing)
    if reply.reason_for_final_call:
        return Ending(Status.STEP_LIMIT, answer=reply.answer, error=reply.reason_for_final_call)
    return Ending(Status.ANSWERED, answer=reply.answer)


def _ending_by_unusable_replies(transcript: Transcript, reply: LastReply) -> Ending | None:
    """Return a format error, if the model has no more tries at a reply that can be used."""
    last = transcript.steps[-1]
    if transcript.setup.parser == "stock" and last.error == "unreadable":
        error = "The stock parser could not read the completion, as in 2023."
        return Ending(Status.FORMAT_ERROR, error=error)

    allowed = 1 if transcript.setup.first_call else MAX_FAULTS  # `first_call` has no retry.
    unusable = transcript.streak(lambda step: step.is_format_error)
    if unusable < allowed:
        return None

    replies = "The reply" if allowed == 1 else f"{allowed} replies in a row"
    causes = [cause for cause in (last.error, reply.finish_reason) if cause]
    detail = clip(transcript.mask(": ".join(causes)), 300)
    return Ending(Status.FORMAT_ERROR, error=f"{replies} could not be used ({detail}).")
