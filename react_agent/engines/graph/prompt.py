"""The messages and tool schemas of the next request. Asking and dumping both come through here."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from react_agent.core.model import Request
from react_agent.core.run import Step
from react_agent.engines.session import Session, Setup
from react_agent.prompting.prompt_set import Listing
from react_agent.support.text import to_json

Message = dict[str, Any]


def functions(listings: Sequence[Listing]) -> dict[str, Listing]:
    """The tools, by names that the API accepts."""
    named: dict[str, Listing] = {}
    for number, listing in enumerate(listings, 1):
        spellings = (valid_name(listing.name), valid_name(listing.tool.key), f"tool_{number}")
        named[next(name for name in spellings if name and name not in named)] = listing
    return named


def valid_name(name: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_-]+", "_", name).strip("_")[:64]


def next_request(session: Session, context: int | None = None) -> Request:
    setup = session.setup
    schemas = [
        {
            "type": "function",
            "function": {
                "name": name,
                "description": listing.description,
                "parameters": listing.parameters,
            },
        }
        for name, listing in functions(setup.listings).items()
    ]

    def render(steps: Sequence[Step]) -> str:
        messages = [_said("system", setup.prompts.message("system"))]
        for run in session.history:
            messages += [_said("user", run.question), _said("assistant", run.answer or "")]
        messages.append(_said("user", session.question))
        for _, of_one_reply in groupby(steps, key=lambda step: step.call):
            messages += _exchange(list(of_one_reply), setup)
        if session.limit_reached:
            messages.append(_said("user", setup.prompts.message("last_call_with_tools")))
        return to_json({"messages": messages, "tools": schemas}, indent=2)

    return Request(session.fit(render, context), session.deadline)


def _exchange(steps: list[Step], setup: Setup) -> Iterator[Message]:
    if not steps[0].call_id:
        yield _said("user", steps[0].observation or "")
        return
    names = {listing.tool.key: name for name, listing in functions(setup.listings).items()}
    reply = json.loads(steps[0].completion)
    calls = [
        {
            "id": step.call_id,
            "type": "function",
            "function": {
                "name": names.get(step.tool_key or "")
                or valid_name(call["name"] or "")
                or "unknown",
                "arguments": to_json(
                    call["arguments"] if isinstance(call["arguments"], dict) else {}
                ),
            },
        }
        | call.get("extra", {})
        for step, call in zip(steps, reply["tool_calls"], strict=False)
    ]
    said = {"role": "assistant", "content": reply["content"] or None, "tool_calls": calls}
    yield said | reply.get("extra", {})
    for step in steps:
        yield _said("tool", step.observation or "") | {"tool_call_id": step.call_id}


def _said(role: str, content: str) -> Message:
    return {"role": role, "content": content}
