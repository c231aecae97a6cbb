"""What langchain-openai leaves undone for the many servers that speak OpenAI's protocol.

A copy of the user's model gets one of these clients in front of the SDK's, for one request.
"""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

_MESSAGE_FIELDS = "role content tool_calls refusal annotations audio function_call parsed".split()
_CALL_FIELDS = ("id", "type", "function", "index")


@dataclass
class Exchange:
    """The fields that a vendor adds to messages, which LangChain drops in both directions."""

    sent: Sequence[Mapping[str, Any]] = ()
    extra: dict[str, Any] = field(default_factory=dict)
    extra_by_call: dict[str | None, dict[str, Any]] = field(default_factory=dict)
    has_content: bool = True


def is_openai_chat(model: object) -> bool:
    module = sys.modules.get("langchain_openai.chat_models.base")
    return module is not None and isinstance(model, module.BaseChatOpenAI)


def client_for(model: Any, exchange: Exchange) -> object | None:
    """Return the client that this model should use, or None if it is no OpenAI model."""
    if is_openai_chat(model) and model.client:
        return _ChatClient(model.client, exchange)
    if type(model).__module__.startswith("langchain_openai.llms"):
        return _CompletionClient(model.client)
    return None


class _ChatClient:
    """Sends a vendor's fields back, and repairs a reply before LangChain reads it."""

    def __init__(self, client: Any, exchange: Exchange) -> None:
        self._client = client
        self._exchange = exchange
        self.with_raw_response = SimpleNamespace(
            create=self._create, parse=client.with_raw_response.parse
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client, name)

    def _create(self, **payload: Any) -> Any:
        for message, original in zip(payload["messages"], self._exchange.sent, strict=False):
            if original.get("tool_calls"):
                message |= original
        response = self._client.with_raw_response.create(**payload)
        if payload.get("stream"):
            return response
        reply = self._repair(response.parse())
        return SimpleNamespace(
            parse=lambda: reply, headers=response.headers, http_response=response.http_response
        )

    def _repair(self, parsed: Any) -> Any:
        reply = parsed.model_dump(warnings=False) if hasattr(parsed, "model_dump") else parsed
        try:
            message = reply["choices"][0]["message"]
        except (LookupError, TypeError):
            if isinstance(reply, dict) and reply.get("error"):
                raise ValueError(reply) from None
            raise ValueError(f"it sent no reply: {str(reply)[:200]}") from None
        for call in message.get("tool_calls") or ():
            function = call.get("function") or {}
            arguments = function.get("arguments")
            if not isinstance(arguments, str):
                function["arguments"] = json.dumps(arguments or {})
            self._exchange.extra_by_call[call.get("id")] = other_fields(call, _CALL_FIELDS)
        self._exchange.extra = other_fields(message, _MESSAGE_FIELDS)
        self._exchange.has_content = message.get("content") is not None
        return reply


class _CompletionClient:
    """Sends the prompt as a string. LangChain sends a list of one, which Ollama refuses."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def create(self, *, prompt: str | list[str], **options: Any) -> Any:
        text = prompt if isinstance(prompt, str) else prompt[0]
        return self._client.create(prompt=text, **options)


def other_fields(fields: dict[str, Any], standard: Sequence[str]) -> dict[str, Any]:
    """Return the fields that have a value and are not standard."""
    others = {}
    for name, value in fields.items():
        if name not in standard and value is not None:
            others[name] = value
    return others
