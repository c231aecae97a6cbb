"""The graph engine's messages and tool schemas. Asking and dumping both come through here."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from react_agent.core.run import Step
from react_agent.core.schema import for_tool_calling, with_null_types
from react_agent.engines.transcript import Transcript
from react_agent.models.messages import Message, Reply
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


def next_request(
    transcript: Transcript, is_last: bool = False, window: int | None = None
) -> Request:
    prompts, listings = transcript.setup.prompts, transcript.setup.listings
    functions = by_function_name(listings)
    names = {listing.tool.key: name for name, listing in functions.items()}
    tools: list[dict[str, Any]] = []
    for name, listing in functions.items():
        function = listing.to_schema() | {"name": name}
        if prompts.is_on("show_every_description"):
            function["parameters"] = for_tool_calling(with_null_types(listing.parameters))
        tools.append({"type": "function", "function": function})
    system = "\n".join([prompts.message("system"), *prompts.instructions(listings)])

    def render(steps: Sequence[Step]) -> Request:
        messages = [Message("system", system)]
        for run in transcript.history:
            messages += [Message("user", run.question), Message("assistant", run.answer or "")]
        messages.append(Message("user", transcript.question))
        for _, of_one_reply in groupby(steps, key=lambda step: step.call):
            messages += _messages_of(list(of_one_reply), names)
        if is_last:
            messages.append(Message("user", prompts.message("last_call_with_tools")))
        sent = {"messages": [message.to_openai() for message in messages], "tools": tools}
        return Request(to_json(sent, indent=2), messages, tools=tools)

    return transcript.fit(render, window)


def _messages_of(steps: list[Step], names: dict[str, str]) -> Iterator[Message]:
    """Yield one reply of the model, and what it was told in return."""
    if not steps[0].call_id:
        yield Message("user", steps[0].observation or "")
        return
    reply = Reply.from_record(steps[0].completion)
    calls = [
        replace(
            call,
            id=step.call_id,
            name=names.get(step.tool_key or "") or _valid_name(call.name or "") or "unknown",
            arguments=call.arguments if isinstance(call.arguments, dict) else {},
        )
        for step, call in zip(steps, reply.calls, strict=False)
    ]
    yield Message("assistant", reply.text, calls, extra=reply.extra)
    for step in steps:
        yield Message("tool", step.observation or "", call_id=step.call_id)


def _valid_name(name: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]+", "_", name).strip("_")[:64]
