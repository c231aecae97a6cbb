"""What is asked of the model after its answer: which record it was about, and a typed result."""

from typing import Any

from react_agent.core.run import Status
from react_agent.engines.closing.asking import ask_closing, with_output
from react_agent.engines.closing.prompt import closing_request, typed_result_message
from react_agent.engines.ending import Ending
from react_agent.engines.session import Session
from react_agent.engines.transcript import Transcript


def close(session: Session, ending: Ending, config: Any) -> Ending:
    """Send the closing requests that this run needs."""
    if not ending.answer or ending.status == Status.NEEDS_INPUT:
        return ending
    callbacks = config.get("callbacks") if config else None
    # The caller's own request goes first, in case time runs out.
    if session.setup.output_type:
        ending = with_output(session, ending, session.setup.output_type, callbacks)
    if question := session.setup.answer_checks.records_question(session):
        answer = ending.answer or ""
        turns = [question.message]
        ask_closing(session, "records", answer, turns, callbacks, choices=question.choices)
    return ending


def closing_prompts(transcript: Transcript, answer: str) -> list[str]:
    """Return the prompts of the requests that `close` would begin with, with no model."""
    messages = []
    if wanted := transcript.setup.output_type:
        messages.append(typed_result_message(transcript.setup.prompts, wanted))
    if question := transcript.setup.answer_checks.records_question(transcript):
        messages.append(question.message)
    return [closing_request(transcript, answer, [message]).prompt for message in messages]
