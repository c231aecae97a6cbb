"""The graph engine's messages and tool schemas. Asking and dumping both come through here."""

import re
from collections.abc import Iterator, Sequence
from itertools import count, groupby
from typing import Any

from react_agent.core.run import Step
from react_agent.engines.transcript import Transcript
from react_agent.models.messages import FunctionCall, Message, Reply
from react_agent.models.protocol import Request
from react_agent.prompting.listing import Listing
from react_agent.support.text import to_json


def by_function_name(listings: Sequence[Listing]) -> dict[str, Listing]:
    """Key the tools by names that the API accepts."""
    named: dict[str, Listing] = {}
    for number, listing in enumerate(listings, 1):
        spellings = (_valid_name(listing.name), _valid_name(listing.tool.key), f"tool_{number}")
        named[next(name for name in spellings if name and name not in named)] = listing
    return named


def next_request(transcript: Transcript, window: int | None = None) -> Request:
    prompts, listings = transcript.setup.prompts, transcript.setup.listings
    functions = by_function_name(listings)
    names = {listing.tool.key: name for name, listing in functions.items()}
    tools: list[dict[str, Any]] = []
    for name, listing in functions.items():
        parameters = prompts.renderer.function_parameters(listing.parameters)
        function = listing.to_schema() | {"name": name, "parameters": parameters}
        tools.append({"type": "function", "function": function})
    system = prompts.message("system", instructions=transcript.setup.instructions)
    system = "\n".join([system, *prompts.server_instructions(listings)])

    def render(steps: Sequence[Step]) -> Request:
        messages = [Message("system", system)]
        messages += _earlier_messages(transcript, names)
        messages.append(Message("user", transcript.question))
        for _, of_one_reply in groupby(steps, key=lambda step: step.call):
            messages += _messages_of(list(of_one_reply), names)
        if transcript.limit_reached:
            messages.append(Message("user", prompts.message("last_call_with_tools")))
        sent = {"messages": [message.to_openai() for message in messages], "tools": tools}
        return Request(to_json(sent, indent=2), messages, tools=tools)

    return transcript.fit(render, window)


def _earlier_messages(transcript: Transcript, names: dict[str, str]) -> Iterator[Message]:
    numbers = count()
    for turn in transcript.shown_history:
        yield Message("user", turn.question)
        for step in turn.steps:
            call_id = f"past{next(numbers):05}"  # Mistral takes only nine letters and digits.
            name = names.get(step.tool_key or "") or _valid_name(step.tool or "") or "unknown"
            yield Message("assistant", "", [FunctionCall(call_id, name, step.arguments or {})])
            yield Message("tool", step.observation or "", call_id=call_id)
        yield Message("assistant", turn.answer)


def _messages_of(steps: list[Step], names: dict[str, str]) -> Iterator[Message]:
    """Yield one reply of the model, and what it was told in return."""
    if steps[0].answer:
        yield Message("assistant", steps[0].answer)
    if not steps[0].call_id:
        yield Message("user", steps[0].observation or "")
        return
    reply = Reply.from_record(steps[0].completion)
    calls = []
    for step, call in zip(steps, reply.calls, strict=False):
        name = names.get(step.tool_key or "") or _valid_name(call.name or "") or "unknown"
        arguments = call.arguments if isinstance(call.arguments, dict) else {}
        calls.append(FunctionCall(step.call_id, name, arguments, call.extra))
    yield Message("assistant", reply.text, calls, extra=reply.extra)
    for step in steps:
        yield Message("tool", step.observation or "", call_id=step.call_id)


def _valid_name(name: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]+", "_", name).strip("_")[:64]
