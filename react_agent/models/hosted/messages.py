"""Messages with tool calls, on their way from a service and back to it."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from langchain_core.messages import AIMessage

from react_agent.models.hosted.refusals import Adjustment
from react_agent.models.replies import reply_with_calls

_PLAIN_BLOCKS = ("text", "tool_use", "tool_call", "function_call")
_NOT_EXTRA = ("tool_calls", "function_call", "refusal", "parsed")


def received(reply: AIMessage) -> str:
    sent = reply.response_metadata.get("as_sent", {})
    calls = [
        {"id": call["id"], "name": call["name"], "arguments": call["args"]}
        | ({"extra": extra} if (extra := sent.get("by_call", {}).get(call["id"])) else {})
        for call in (*reply.tool_calls, *reply.invalid_tool_calls)
    ]
    kept = {
        name: value for name, value in reply.additional_kwargs.items() if name not in _NOT_EXTRA
    }
    extra = json.loads(json.dumps(kept | sent.get("extra", {}), default=str))
    if any(
        isinstance(block, dict) and block.get("type") not in _PLAIN_BLOCKS
        for block in reply.content
    ):
        extra["content"] = reply.content  # signed thinking, which must come back as it was
    return reply_with_calls(reply.text, calls, extra if calls else None)


def to_send(messages: list[dict[str, Any]], made: Collection[Adjustment]) -> list[dict[str, Any]]:
    def only(fields: Mapping[str, Any], *names: str) -> dict[str, Any]:
        return {name: fields[name] for name in names}

    adjusted: list[dict[str, Any]] = []
    for message in messages:
        if Adjustment.NO_EXTRAS in made and message.get("tool_calls"):
            calls = [only(call, "id", "type", "function") for call in message["tool_calls"]]
            message = only(message, "role", "content") | {"tool_calls": calls}
        follows_tool = adjusted and (adjusted[-1]["role"], message["role"]) == ("tool", "user")
        if Adjustment.NO_USER_AFTER_TOOL in made and follows_tool:
            adjusted[-1]["content"] += f"\n\n{message['content']}"
        else:
            adjusted.append(message)
    return adjusted
