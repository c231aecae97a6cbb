"""Any LangChain model, adjusted to what its API turns out to accept."""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from traceback import walk_tb
from typing import Any

# OpenAI's client takes httpx from sys.modules, and fails if another thread is just importing it.
import httpx  # noqa: F401
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.callbacks.manager import handle_event
from langchain_core.language_models import BaseChatModel, BaseLanguageModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import LLMResult
from langchain_core.runnables import Runnable
from pydantic import SecretStr

from react_agent.core.usage import Usage
from react_agent.models.hosted import conversion, providers, refusals
from react_agent.models.hosted.openai_protocol import Exchange, client_for, is_openai_chat
from react_agent.models.hosted.providers import inner_models, map_models, primary_model
from react_agent.models.hosted.refusals import Adjustment, Adjustments, check_prompt_was_read
from react_agent.models.messages import FunctionCall, Reply, without_thinking
from react_agent.models.protocol import Model, Request, estimate_tokens
from react_agent.schemas.walking import for_tool_calling
from react_agent.support import http
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import ModelFailure, UsageError, warn

_HIGHER_LIMIT = 4096

# The variants of an experiment share what was learned about a model, by its name and address.
known_adjustments: dict[object, set[Adjustment]] = {}


class _StreamBroke(Exception):
    """The reply failed midway. The SDKs retry a request, but not a stream."""


class _CutWhileThinking(Exception):
    """Our stop sequence or our limit came inside the model's thinking."""

    def __init__(self, cure: Adjustment, reply: Reply) -> None:
        self.cure = cure
        self.reply = reply


class _LastResult(BaseCallbackHandler):
    """Keeps a completion model's token counts and finish reason, which `invoke` leaves out."""

    result: LLMResult | None = None

    def on_llm_end(self, response: LLMResult, **_: Any) -> None:
        self.result = response


class HostedModel(Model):
    """A LangChain model, with its requests adjusted to what its service accepts."""

    def __init__(self, runnable: object, env_vars: EnvVars, name: str | None = None) -> None:
        if not isinstance(runnable, Runnable):
            raise UsageError("model must be a name, or a LangChain model or other Runnable.")
        self._runnable, primary = runnable, primary_model(runnable)
        self._is_chat = isinstance(primary, BaseChatModel)
        models = [each for each in inner_models(runnable) if isinstance(each, BaseLanguageModel)]
        self._must_finish = bool(models) and all(map(is_openai_chat, models))
        address = name, str(getattr(getattr(primary, "root_client", None), "base_url", ""))
        self.adjustments = known_adjustments.setdefault(address, set()) if name else set()
        self._has_our_timeout = bool(name and getattr(primary, "request_timeout", None))
        self.context_window = (getattr(primary, "profile", None) or {}).get("max_input_tokens")
        for model in models:
            for value in vars(model).values():
                if isinstance(value, SecretStr):
                    env_vars.secrets.add(value.get_secret_value())

    def complete(self, request: Request) -> Reply:
        def attempt(adjustments: Adjustments) -> Reply:
            if Adjustment.NO_STOP not in adjustments or not request.stop:
                return self._invoke(request, adjustments, list(request.stop))
            if Adjustment.NO_STREAM in adjustments or not self._is_chat:
                reply = self._invoke(request, adjustments, [])
            else:
                reply = self._stream_until_stop(request, adjustments)
            text = _before_stop(reply.text, request)
            return reply if text is None else replace(reply, text=text, truncated=False)

        return self._with_adjustments(attempt, request, from_malformed=Reply)

    def call_tools(self, request: Request) -> Reply:
        tools = list(map(_with_accepted_schema, request.tools))

        def attempt(adjustments: Adjustments) -> Reply:
            if not self._is_chat:
                raise NotImplementedError
            messages = conversion.to_langchain(request.messages, adjustments)
            exchange = Exchange(messages)

            def with_tools(model: Any) -> Any:
                if not isinstance(model, BaseChatModel):
                    return model
                responses = Adjustment.RESPONSES in adjustments or None
                copy = _adjusted(model, request, adjustments, exchange, use_responses_api=responses)
                return copy.bind_tools(tools)

            runnable = map_models(self._runnable_for(request), with_tools)
            message = _as_message(runnable.invoke(messages, {"callbacks": request.callbacks}))
            return conversion.tool_reply(message, exchange, must_finish=self._must_finish)

        def from_malformed(text: str) -> Reply:
            named = re.search(r'(?:function=|"name": ?")([\w.-]+)', text)
            return Reply("", [FunctionCall(None, named and named[1], text)])

        return self._with_adjustments(attempt, request, from_malformed)

    def _with_adjustments(
        self,
        attempt: Callable[[Adjustments], Reply],
        request: Request,
        from_malformed: Callable[[str], Reply],
    ) -> Reply:
        """Try again after each refusal that an adjustment answers. Remember those that work."""
        retries = 0
        adjustments = frozenset(self.adjustments)
        wasted = Usage()  # The replies that were cut are paid for too.
        while True:
            request.deadline.check()
            try:
                reply = attempt(adjustments)
                break
            except NotImplementedError:
                raise UsageError(refusals.NO_TOOLS) from None
            except _CutWhileThinking as cut:
                adjustments |= {cut.cure}
                wasted += cut.reply.usage
            except Exception as error:  # Each provider has its own exception classes.
                if _came_from_a_callback(error):
                    raise
                refusal = refusals.read(error)
                broke = isinstance(error, _StreamBroke)
                if refusal.failed_generation is not None:
                    reply = from_malformed(refusal.failed_generation)
                    break
                if (broke or refusal.is_transient) and retries < providers.RETRIES:
                    time.sleep(http.RETRY_PAUSE * 2**retries)
                    retries += 1
                elif broke or not (adjustment := refusal.adjustment(adjustments)):
                    raise ModelFailure(str(refusal)) from error
                else:
                    adjustments |= {adjustment}
        if Adjustment.NO_TEMPERATURE in adjustments - self.adjustments and request.temperature:
            warn("This model takes no temperature, so it runs at its own.")
        self.adjustments |= adjustments
        check_prompt_was_read(request.prompt, reply.usage.input_tokens)
        return replace(reply, usage=reply.usage + wasted, adjustments=adjustments)

    def _runnable_for(self, request: Request) -> Any:
        """Return the runnable. A client that we made waits as long as this question may take."""
        if self._has_our_timeout and request.deadline.seconds:
            return self._runnable.bind(timeout=request.deadline.seconds)
        return self._runnable

    def _input(self, request: Request) -> Any:
        return conversion.chat_input(request) if self._is_chat else request.prompt

    def _invoke(self, request: Request, adjustments: Adjustments, stop: list[str]) -> Reply:
        exchange, last = Exchange(), _LastResult()

        def prepared(model: Any) -> Any:
            if not isinstance(model, BaseLanguageModel):
                return model
            bound = _adjusted(model, request, adjustments, exchange).bind(stop=stop or None)
            return bound if self._is_chat else bound.with_config(callbacks=[last])

        runnable = map_models(self._runnable_for(request), prepared)
        output = runnable.invoke(self._input(request), {"callbacks": request.callbacks})
        message = _as_message(output)
        reply = conversion.text_reply(message, must_finish=self._must_finish and message is output)
        if last.result:
            reply = conversion.completion_reply(last.result, reply.text)
        extras = (*exchange.extra, *message.additional_kwargs)
        visible = without_thinking(reply.text)
        has_reasoning = not exchange.has_content or any("reasoning" in name for name in extras)
        only_thought = visible is None or (has_reasoning and not reply.text.strip())
        if stop and only_thought and not reply.truncated:
            raise _CutWhileThinking(Adjustment.NO_STOP, reply)
        has_thought = has_reasoning or visible != reply.text
        # A server may count thinking that it does not show. A model may also never stop.
        cure = Adjustment.NO_LIMIT if has_thought else Adjustment.HIGHER_LIMIT
        if reply.truncated and _limit(request, adjustments) and cure not in adjustments:
            raise _CutWhileThinking(cure, reply)
        return reply

    def _stream_until_stop(self, request: Request, adjustments: Adjustments) -> Reply:
        """Hang up at the stop sequence, so as not to pay for an observation that is invented."""
        adjust = partial(_adjusted, request=request, adjustments=adjustments, exchange=Exchange())
        runnable = map_models(self._runnable_for(request), adjust)
        message = AIMessageChunk(content="")
        stream = runnable.stream(self._input(request), {"callbacks": request.callbacks})
        with closing(stream):
            try:
                for chunk in stream:
                    message += AIMessageChunk(content=chunk) if isinstance(chunk, str) else chunk
                    # LangChain adds up the chunks' counts. In OpenAI's protocol each is a total.
                    if self._must_finish and getattr(chunk, "usage_metadata", None):
                        message.usage_metadata = chunk.usage_metadata
                    if _before_stop(message.text, request) is not None:
                        break
            except Exception as error:
                if message.text and not _came_from_a_callback(error):
                    raise _StreamBroke("Its reply kept breaking off.") from error
                raise
        reply = conversion.text_reply(message, must_finish=self._must_finish)
        if message.usage_metadata:
            return reply
        # The counts come last in a stream, after we have hung up.
        read, wrote = (estimate_tokens(text, at_most=True) for text in (request.prompt, reply.text))
        return replace(reply, usage=Usage(input_tokens=read, output_tokens=wrote))


def _adjusted(
    model: Any, request: Request, adjustments: Adjustments, exchange: Exchange, **more: object
) -> Any:
    wanted = {
        "temperature": request.temperature,
        "stream_usage": Adjustment.NO_USAGE not in adjustments,
        "client": client_for(model, exchange),
        **more,
    }
    changes: dict[str, Any] = {name: value for name, value in wanted.items() if value is not None}
    if Adjustment.NO_TEMPERATURE in adjustments:
        changes["temperature"] = None
    if is_openai_chat(model) and (body := _extra_body(model, request, adjustments)):
        changes["extra_body"] = body | dict(model.extra_body or {})
    fields = getattr(type(model), "model_fields", ())
    known = {name: value for name, value in changes.items() if name in fields}
    # A needless copy would restart a scripted model, which counts its replies in itself.
    return model.model_copy(update=known) if known else model


def _extra_body(model: Any, request: Request, adjustments: Adjustments) -> dict[str, Any]:
    """Return the fields of OpenAI's protocol that must reach the server just as they are."""
    body: dict[str, Any] = {}
    if (limit := _limit(request, adjustments)) and not model.max_tokens:
        # LangChain would rename it to max_completion_tokens, which Ollama ignores.
        body["max_tokens"] = limit
    schema = request.json_schema or {}
    # OpenAI takes nothing but an object at the top.
    if schema.get("type") == "object" and Adjustment.NO_JSON_SCHEMA not in adjustments:
        form = {"name": "result", "schema": for_tool_calling(schema)}
        body["response_format"] = {"type": "json_schema", "json_schema": form}
    return body


def _limit(request: Request, adjustments: Adjustments) -> int | None:
    """Return the limit on a reply. A model that cannot have a stop sequence is one that reasons."""
    if not request.max_tokens or adjustments & {Adjustment.NO_LIMIT, Adjustment.NO_STOP}:
        return None
    return _HIGHER_LIMIT if Adjustment.HIGHER_LIMIT in adjustments else request.max_tokens


def _came_from_a_callback(error: BaseException) -> bool:
    """Tell the error of a user's handler from the service's, whatever its words."""
    frames = (frame for frame, _ in walk_tb(error.__traceback__))
    return any(frame.f_code is handle_event.__code__ for frame in frames)


def _with_accepted_schema(tool: Mapping[str, Any]) -> dict[str, Any]:
    parameters = for_tool_calling(tool["function"]["parameters"])
    return {**tool, "function": tool["function"] | {"parameters": parameters}}


def _as_message(output: object) -> AIMessage:
    return output if isinstance(output, AIMessage) else AIMessage(str(output))


def _before_stop(text: str, request: Request) -> str | None:
    """Cut the text at the first stop sequence after the thinking. Return None if there is none."""
    if (visible := without_thinking(text)) is None:
        return None
    start = len(text) - len(visible)
    stops = [index for stop in request.stop if (index := text.find(stop, start)) >= 0]
    return text[: min(stops)] if stops else None
