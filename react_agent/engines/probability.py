"""Judging the first call by token probabilities, with nothing generated."""

from dataclasses import replace
from typing import Any

from react_agent.core.run import NO_TOOL, Step
from react_agent.core.usage import Usage
from react_agent.engines.react.keywords import escape_keywords
from react_agent.engines.session import Session
from react_agent.engines.transcript import Transcript
from react_agent.models.messages import Message
from react_agent.models.protocol import Request


def next_request(transcript: Transcript, window: int | None = None) -> Request:
    """Render the prompt that asks which tool to call. Its last line is the prefill."""
    setup = transcript.setup
    prompt = setup.prompts.message(
        "choice",
        tools=setup.prompts.tool_list(setup.listings),
        tool_names=", ".join(setup.names.values()),
        instructions=escape_keywords(setup.instructions),
        question=escape_keywords(transcript.question),
    )
    asked, _, prefill = prompt.rpartition("\n")
    request = Request(prompt, [Message("user", asked)], prefill=prefill)
    # There are no steps to shorten, so this only checks the length and masks secrets.
    return transcript.fit(lambda steps: request, window)


def run(session: Session, config: Any) -> None:
    """Score each tool's name as the reply, and record the likeliest as the run's one step."""
    model = session.model
    request = next_request(session, model.context_window)
    request = replace(request, deadline=session.deadline)
    key_by_name = {name: key for key, name in session.setup.names.items()}
    options = [*key_by_name, NO_TOOL]
    probabilities, tokens = session.deadline.run(lambda: model.chances(request, options))
    session.usage = Usage(model_calls=1, input_tokens=tokens)

    rounded = [round(probability, 10) for probability in probabilities]
    chances = dict(zip(options, rounded, strict=True))
    likeliest = max(options, key=lambda option: chances[option])
    step = Step(request.prompt, completion="", call=1, input_tokens=tokens)
    step.seconds = round(session.deadline.elapsed, 3)
    if likeliest != NO_TOOL:
        step.tool = likeliest
        step.tool_key = key_by_name[likeliest]
    session.record(step)
    session.last_reply.chances = chances
