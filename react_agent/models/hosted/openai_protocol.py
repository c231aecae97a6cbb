"""What langchain-openai leaves undone for the many servers that speak OpenAI's protocol."""

import json
import sys
from functools import cache
from typing import Any

_STANDARD = {
    "role",
    "content",
    "tool_calls",
    "refusal",
    "annotations",
    "audio",
    "function_call",
    "parsed",
}
_STANDARD_IN_CALL = {"id", "type", "function", "index"}


def is_chat(model: object) -> bool:
    base = sys.modules.get("langchain_openai.chat_models.base")
    return bool(base) and isinstance(model, getattr(base, "BaseChatOpenAI"))  # noqa: B009


def mended(model: Any) -> Any:
    """A copy of it; any other kind of model as it is."""
    if is_chat(model):
        copy = model.model_copy()
        object.__setattr__(copy, "__class__", _faithful(model.__class__))
        return copy
    if type(model).__module__.startswith("langchain_openai.llms"):
        return model.model_copy(update={"client": _TextPrompt(model.client)})
    return model


@cache
def _faithful(kind: Any) -> type:
    class Faithful(kind):  # type: ignore[misc]
        """Keeps the fields that a vendor adds to a message, and sends them back."""

        def _create_chat_result(self, response: Any, generation_info: Any = None) -> Any:
            reply = (
                response.model_dump(warnings=False) if hasattr(response, "model_dump") else response
            )
            try:
                message = reply["choices"][0]["message"]
            except (LookupError, TypeError):
                raise ValueError(
                    reply
                    if isinstance(reply, dict) and reply.get("error")
                    else f"it sent no reply: {str(reply)[:200]}"
                ) from None
            calls = message.get("tool_calls") or []
            for function in (call.get("function") or {} for call in calls):
                if not isinstance(function.get("arguments"), str):
                    function["arguments"] = json.dumps(function.get("arguments") or {})
            result = super()._create_chat_result(reply, generation_info)
            result.generations[0].generation_info["as_sent"] = {
                "extra": _beyond(message, _STANDARD),
                "by_call": {call.get("id"): _beyond(call, _STANDARD_IN_CALL) for call in calls},
                "has_content": message.get("content") is not None,
            }
            return result

        def _get_request_payload(self, *given: Any, as_written: Any = (), **options: Any) -> Any:
            payload = super()._get_request_payload(*given, **options)
            for message, written in zip(payload.get("messages", ()), as_written, strict=False):
                if written.get("tool_calls"):
                    message |= written
            return payload

    return Faithful


def _beyond(fields: dict[str, Any], standard: set[str]) -> dict[str, Any]:
    return {
        name: value for name, value in fields.items() if name not in standard and value is not None
    }


class _TextPrompt:
    """LangChain sends a list of one prompt, which Ollama refuses."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def create(self, *, prompt: str | list[str], **options: Any) -> Any:
        return self._client.create(
            prompt=prompt if isinstance(prompt, str) else prompt[0], **options
        )
