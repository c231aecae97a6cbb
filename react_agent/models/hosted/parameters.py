"""The parameters that one request sets on a LangChain model, given what its service accepts."""

from collections.abc import Mapping
from typing import Any

from react_agent.models.hosted.openai_protocol import Exchange, client_for, is_openai_chat
from react_agent.models.hosted.refusals import Adjustment, Adjustments
from react_agent.models.protocol import Request
from react_agent.schemas.walking import for_tool_calling

_HIGHER_LIMIT = 4096


def adjusted_model(
    model: Any,
    request: Request,
    adjustments: Adjustments,
    exchange: Exchange,
    *,
    use_responses_api: bool = False,
) -> Any:
    """Return a copy of the model with those of the request's parameters that it has fields for."""
    changes: dict[str, Any] = {}
    if Adjustment.NO_TEMPERATURE in adjustments:
        changes["temperature"] = None
    elif request.temperature is not None:
        changes["temperature"] = request.temperature
    changes["stream_usage"] = Adjustment.NO_USAGE not in adjustments
    client = client_for(model, exchange)
    if client is not None:
        changes["client"] = client
    if use_responses_api:
        changes["use_responses_api"] = True
    if is_openai_chat(model):
        body = _extra_body(model, request, adjustments)
        if body:
            changes["extra_body"] = body | dict(model.extra_body or {})

    fields = getattr(type(model), "model_fields", ())
    known = {name: value for name, value in changes.items() if name in fields}
    # A needless copy would restart a scripted model, which counts its replies in itself.
    if not known:
        return model
    return model.model_copy(update=known)


def _extra_body(model: Any, request: Request, adjustments: Adjustments) -> dict[str, Any]:
    """Return the fields of OpenAI's protocol that must reach the server just as they are."""
    body: dict[str, Any] = {}
    limit = token_limit(request, adjustments)
    if limit and not model.max_tokens:
        # LangChain would rename it to max_completion_tokens, which Ollama ignores.
        body["max_tokens"] = limit
    schema = request.json_schema or {}
    # OpenAI takes nothing but an object at the top.
    if schema.get("type") == "object" and Adjustment.NO_JSON_SCHEMA not in adjustments:
        form = {"name": "result", "schema": for_tool_calling(schema)}
        body["response_format"] = {"type": "json_schema", "json_schema": form}
    return body


def token_limit(request: Request, adjustments: Adjustments) -> int | None:
    """Return the limit on a reply. A model that cannot have a stop sequence is one that reasons."""
    if not request.max_tokens:
        return None
    if Adjustment.NO_LIMIT in adjustments or Adjustment.NO_STOP in adjustments:
        return None
    if Adjustment.HIGHER_LIMIT in adjustments:
        return _HIGHER_LIMIT
    return request.max_tokens


def with_accepted_schema(tool: Mapping[str, Any]) -> dict[str, Any]:
    """Return a tool's definition, with its schema in a form that OpenAI accepts."""
    function = tool["function"]
    parameters = for_tool_calling(function["parameters"])
    return {**tool, "function": function | {"parameters": parameters}}
