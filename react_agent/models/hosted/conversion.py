"""Converting between our messages and replies and LangChain's."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.outputs import LLMResult

from react_agent.core.usage import Usage
from react_agent.models.hosted.openai_protocol import Exchange, other_fields
from react_agent.models.hosted.refusals import Adjustment, Adjustments
from react_agent.models.messages import FunctionCall, Message, Reply
from react_agent.models.protocol import Request

_PLAIN_BLOCKS = ("text", "tool_use", "tool_call", "function_call")
_NOT_EXTRA = ("tool_calls", "function_call", "refusal", "parsed")
_FINISH_FIELDS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_FINISHED = {
    *("stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed"),
    *("tool_calls", "tool_call", "tool_use", "function_call"),
}


def to_langchain(messages: Sequence[Message], adjustments: Adjustments) -> list[dict[str, Any]]:
    """Convert messages to OpenAI's form, which LangChain reads, as the service needs them."""
    adjusted: list[Message] = []
    for message in messages:
        if Adjustment.NO_EXTRAS in adjustments:
            calls = [replace(call, extra={}) for call in message.calls]
            message = replace(message, calls=calls, extra={})
        follows_tool = bool(adjusted) and adjusted[-1].role == "tool"
        is_user_after_tool = follows_tool and message.role == "user"
        if is_user_after_tool and Adjustment.NO_USER_AFTER_TOOL in adjustments:
            last = adjusted.pop()
            message = replace(last, content=f"{last.content}\n\n{message.content}")
        adjusted.append(message)
    return [message.to_openai() for message in adjusted]


def chat_input(request: Request) -> str | list[dict[str, Any]]:
    """Return what a chat model is sent for a text prompt."""
    if not request.as_turns:
        return request.prompt
    turns = [message.to_openai() for message in request.messages]
    # A server takes no prefill. The model writes the label itself, and we say the rest.
    _, _, after_label = request.prefill.partition(":")
    if reminder := after_label.strip():
        turns[-1]["content"] += f"\n{reminder}"
    return turns


def text_reply(message: AIMessage, *, must_finish: bool) -> Reply:
    """Convert a reply. With `must_finish`, one that gives no finish reason counts as cut off."""
    reason = unfinished_reason(message.response_metadata, must_finish=must_finish)
    if refusal := message.additional_kwargs.get("refusal"):
        reason = f"refusal: {refusal}"
    usage = usage_of(message.usage_metadata or {})
    return Reply(str(message.text), usage=usage, truncated=bool(reason), finish_reason=reason)


def usage_of(stated: Mapping[str, Any]) -> Usage:
    """Convert LangChain's `usage_metadata`."""
    input_tokens = stated.get("input_tokens") or 0
    output_tokens = stated.get("output_tokens") or 0
    total_tokens = stated.get("total_tokens") or 0
    # Gemini and xAI leave thinking out of the output, and count it only in the total.
    unlisted = max(0, total_tokens - input_tokens - output_tokens)
    reasoning = _detail(stated, "output_token_details", "reasoning")
    return Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens + unlisted,
        cache_read_tokens=_detail(stated, "input_token_details", "cache_read"),
        reasoning_tokens=reasoning or unlisted,
    )


def _detail(stated: Mapping[str, Any], group: str, kind: str) -> int:
    """Return a count whose name may have a service tier before it, as in `flex_reasoning`."""
    details = stated.get(group) or {}
    total = 0
    for name, count in details.items():
        if name.endswith(kind):
            total += count or 0
    return total


def completion_reply(result: LLMResult, text: str) -> Reply:
    """Convert the reply of a completion model, whose counts come apart from its text."""
    metadata = result.generations[0][0].generation_info or {}
    reason = unfinished_reason(metadata, must_finish="finish_reason" in metadata)
    llm_output = result.llm_output or {}
    stated = llm_output.get("token_usage", {})
    usage = Usage(
        input_tokens=stated.get("prompt_tokens", 0),
        output_tokens=stated.get("completion_tokens", 0),
    )
    return Reply(text, usage=usage, truncated=bool(reason), finish_reason=reason)


def tool_reply(message: AIMessage, exchange: Exchange, *, must_finish: bool) -> Reply:
    """Convert a reply with its tool calls, whether they are valid, invalid or left in its text."""
    calls = []
    for call in (*message.tool_calls, *message.invalid_tool_calls):
        call_extra = exchange.extra_by_call.get(call["id"], {})
        calls.append(FunctionCall(call["id"], call["name"], call["args"], extra=call_extra))
    extra = _fields_to_send_back(message, exchange)
    if not calls:
        extra = {}
    reply = text_reply(message, must_finish=must_finish)
    return replace(reply, calls=calls, extra=extra).with_written_calls()


def _fields_to_send_back(message: AIMessage, exchange: Exchange) -> dict[str, Any]:
    """Return the vendor's own fields of a message, as plain JSON data."""
    fields = other_fields(message.additional_kwargs, _NOT_EXTRA) | exchange.extra
    extra: dict[str, Any] = json.loads(json.dumps(fields, default=str))
    blocks = [block for block in message.content if isinstance(block, dict)]
    if any(block.get("type") not in _PLAIN_BLOCKS for block in blocks):
        extra["content"] = message.content  # Signed thinking must go back as it came.
    return extra


def unfinished_reason(metadata: Mapping[str, Any], *, must_finish: bool) -> str | None:
    """Return why a reply is not whole. Only a finish reason that is known to be good counts."""
    stated = [metadata[name] for name in _FINISH_FIELDS if metadata.get(name)]
    if not stated:
        return "no ending given" if must_finish else None
    reason = str(stated[0])
    _, _, word = reason.lower().rpartition(".")  # An enum reads as FinishReason.STOP.
    return None if word in _FINISHED else reason
