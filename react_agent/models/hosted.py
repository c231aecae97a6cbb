"""Any LangChain chat or completion model, adapted to what its API turns out to accept."""

import json
import re
from collections.abc import Callable, Generator
from contextlib import closing
from typing import TYPE_CHECKING, Any, cast

from langchain_core.language_models import BaseChatModel, BaseLanguageModel, BaseLLM
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage
from pydantic import SecretStr

from react_agent.models.model import Completion, Request, estimate_tokens
from react_agent.support.errors import ModelFailure, UsageError
from react_agent.support.settings import Settings
from react_agent.support.text import one_line, to_json

if TYPE_CHECKING:
    from react_agent.models import LangChainModel

_OPTIONAL_PARAMETERS = ("stop", "temperature")
_STREAM_RETRIES = 2
_NO_TOOLS = "This model cannot call tools. Use --engine react, or another model."
_TOOLS_REFUSED = re.compile(r"(?i)(not support|unsupported).{0,40}\b(tool|function)|tool.choice")


class _DroppedStream(Exception):
    """The SDKs retry a request, but not a reply that breaks off midway."""


class HostedModel:
    def __init__(self, model: "LangChainModel", settings: Settings) -> None:
        if not isinstance(model, BaseLanguageModel):
            raise UsageError("model must be a name, or a LangChain chat or completion model.")
        self._model = model
        self._rejected: frozenset[str] = frozenset()
        profile = getattr(model, "profile", None) or {}
        self.context: int | None = profile.get("max_input_tokens")
        for value in vars(model).values():
            if isinstance(value, SecretStr):
                settings.keep_secret(value.get_secret_value())

    def complete(self, request: Request) -> Completion:
        def attempt(model: "LangChainModel", rejected: frozenset[str]) -> Completion:
            if "stop" in rejected:
                return _stream_until_stop(model, request)
            if isinstance(model, BaseLLM):
                return _complete_text(model, request)
            reply = model.invoke([HumanMessage(request.prompt)], stop=list(request.stop))
            return _completion(cast(AIMessage, reply).text, cast(AIMessage, reply))

        return self._adapting(attempt)

    def call_tools(self, request: Request) -> Completion:
        sent = json.loads(request.prompt)

        def attempt(model: "LangChainModel", rejected: frozenset[str]) -> Completion:
            if not isinstance(model, BaseChatModel):
                raise NotImplementedError
            reply = model.bind_tools(sent["tools"]).invoke(sent["messages"])
            calls = [
                {"id": call["id"], "name": call["name"], "arguments": call["args"]}
                for call in (*reply.tool_calls, *reply.invalid_tool_calls)
            ]
            return _completion(to_json({"content": reply.text, "tool_calls": calls}), reply)

        return self._adapting(attempt)

    def _adapting(
        self, attempt: Callable[["LangChainModel", frozenset[str]], Completion]
    ) -> Completion:
        """Model names say nothing reliable about parameters, so learn from the API's refusals."""
        dropped_streams = 0
        while True:
            rejected, model = self._rejected, self._model
            if "temperature" in rejected:
                model = model.model_copy(update={"temperature": None})
            try:
                return attempt(model, rejected)
            except NotImplementedError:
                raise UsageError(_NO_TOOLS) from None
            except _DroppedStream:
                if (dropped_streams := dropped_streams + 1) > _STREAM_RETRIES:
                    raise ModelFailure("The model's reply kept breaking off.") from None
            except Exception as error:  # each provider has its own classes
                parameter = _refused_parameter(error)
                if not parameter or parameter in rejected:
                    raise ModelFailure(_explain(error)) from None
                self._rejected |= {parameter}


def _complete_text(model: BaseLLM, request: Request) -> Completion:
    result = model.generate([request.prompt], stop=list(request.stop))
    generation = result.generations[0][0]
    usage = (result.llm_output or {}).get("token_usage", {})
    return Completion(
        generation.text,
        usage.get("prompt_tokens", 0),
        usage.get("completion_tokens", 0),
        (generation.generation_info or {}).get("finish_reason") == "length",
    )


def _stream_until_stop(model: "LangChainModel", request: Request) -> Completion:
    """Hang up at the stop text, so as not to pay for the observation that the model invents."""
    reply = AIMessageChunk(content="")
    with closing(cast(Generator[Any, None, None], model.stream(request.prompt))) as chunks:
        try:
            for chunk in chunks:
                reply += AIMessageChunk(content=chunk) if isinstance(chunk, str) else chunk
                thinking = "<think>" in reply.text and "</think>" not in reply.text
                visible = reply.text.rpartition("</think>")[2]
                if not thinking and any(stop in visible for stop in request.stop):
                    break
        except Exception as error:
            if reply.text:
                raise _DroppedStream from error
            raise
    completion = _completion(reply.text, reply)
    if reply.usage_metadata:
        return completion
    # The count comes last, after we have hung up.
    counts = estimate_tokens(request.prompt), estimate_tokens(reply.text)
    return Completion(reply.text, *counts, completion.truncated)


def _completion(text: str, reply: AIMessage) -> Completion:
    usage, about = reply.usage_metadata, reply.response_metadata
    return Completion(
        str(text),
        usage["input_tokens"] if usage else 0,
        usage["output_tokens"] if usage else 0,
        about.get("finish_reason") == "length" or about.get("stop_reason") == "max_tokens",
    )


def _refused_parameter(error: Exception) -> str | None:
    if getattr(error, "status_code", None) not in (400, 422):
        return None
    named = getattr(error, "param", None) or str(error)
    return next((name for name in _OPTIONAL_PARAMETERS if re.search(rf"\b{name}\b", named)), None)


def _explain(error: Exception) -> str:
    status, body = getattr(error, "status_code", None), getattr(error, "body", None)
    said = one_line(str(body.get("message", body) if isinstance(body, dict) else error))
    if status == 401:  # its text quotes part of the key
        return "The API key was refused. Check OPENAI_API_KEY, or your provider's key."
    if status == 404:
        return f"The model is unknown or retired. Check --model or REACT_AGENT_MODEL. {said}"
    if status == 400 and _TOOLS_REFUSED.search(said):
        return f"{_NO_TOOLS} {said}"
    if status:
        return f"The model's API answered HTTP {status}: {said}"
    return f"The model could not answer ({type(error).__name__}): {said}"
