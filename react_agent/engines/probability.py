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
    setup = transcript.setup
    prompt = setup.prompts.message(
        "choice",
        tools=setup.prompts.tool_list(setup.listings),
        tool_names=", ".join(setup.names.values()),
        instructions=escape_keywords(setup.instructions),
        question=escape_keywords(transcript.question),
    )
    asked, _, prefill = prompt.rpartition("\n")
    request = Request(prompt, [Message("user", asked)], prefill)
    return transcript.fit(lambda steps: request, window)


def run(session: Session, config: Any) -> None:
    model = session.model
    request = replace(next_request(session, model.context_window), deadline=session.deadline)
    keys = {name: key for key, name in session.setup.names.items()}
    options = [*keys, NO_TOOL]
    shares, tokens = session.deadline.run(lambda: model.chances(request, options))
    session.usage = Usage(model_calls=1, input_tokens=tokens)
    chances = dict(zip(options, (round(share, 10) for share in shares), strict=True))
    likeliest = max(options, key=chances.__getitem__)
    step = Step(request.prompt, "", call=1, input_tokens=tokens)
    step.seconds = round(session.deadline.elapsed, 3)
    if likeliest != NO_TOOL:
        step.tool, step.tool_key = likeliest, keys[likeliest]
    session.record(step)
    session.last_reply.chances = chances
