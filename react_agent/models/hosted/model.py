"""Any LangChain model, adjusted to what its API turns out to accept."""

import re
import time
from collections.abc import Callable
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
from react_agent.models.hosted import conversion, cut_replies, providers, refusals
from react_agent.models.hosted.cut_replies import CutWhileThinking, before_stop
from react_agent.models.hosted.openai_protocol import Exchange, is_openai_chat
from react_agent.models.hosted.parameters import adjusted_model, token_limit, with_accepted_schema
from react_agent.models.hosted.providers import inner_models, map_models, primary_model
from react_agent.models.hosted.refusals import Adjustment, Adjustments, check_prompt_was_read
from react_agent.models.messages import FunctionCall, Reply
from react_agent.models.protocol import Model, Request, estimate_tokens
from react_agent.support import http
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import ModelFailure, UsageError, warn

# The variants of an experiment share what was learned about a model, by its name and address.
known_adjustments: dict[object, set[Adjustment]] = {}


class _StreamBroke(Exception):
    """The reply failed midway. The SDKs retry a request, but not a stream."""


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
        self._runnable = runnable
        primary = primary_model(runnable)
        self._is_chat = isinstance(primary, BaseChatModel)
        models = [each for each in inner_models(runnable) if isinstance(each, BaseLanguageModel)]
        self._must_finish = bool(models) and all(is_openai_chat(model) for model in models)
        self.adjustments: set[Adjustment] = set()
        self._has_our_timeout = False
        if name:  # We made the model. A user's own comes with no name.
            client = getattr(primary, "root_client", None)
            url = str(getattr(client, "base_url", ""))
            self.adjustments = known_adjustments.setdefault((name, url), set())
            self._has_our_timeout = bool(getattr(primary, "request_timeout", None))
        profile = getattr(primary, "profile", None) or {}
        self.context_window = profile.get("max_input_tokens")
        for model in models:
            for value in vars(model).values():
                if isinstance(value, SecretStr):
                    env_vars.secrets.add(value.get_secret_value())

    def complete(self, request: Request) -> Reply:
        attempt = partial(self._complete_once, request)
        return self._with_adjustments(attempt, request, from_malformed=Reply)

    def call_tools(self, request: Request) -> Reply:
        tools = [with_accepted_schema(tool) for tool in request.tools]
        attempt = partial(self._call_tools_once, request, tools)
        return self._with_adjustments(attempt, request, from_malformed=_reply_with_malformed_call)

    def _complete_once(self, request: Request, adjustments: Adjustments) -> Reply:
        if Adjustment.NO_STOP not in adjustments or not request.stop:
            return self._invoke(request, adjustments, stop=list(request.stop))
        # The service takes no stop sequence, so the reply is cut here.
        if Adjustment.NO_STREAM in adjustments or not self._is_chat:
            reply = self._invoke(request, adjustments, stop=[])
        else:
            reply = self._stream_until_stop(request, adjustments)
        text = before_stop(reply.text, request.stop)
        if text is None:
            return reply
        return replace(reply, text=text, truncated=False)

    def _call_tools_once(
        self, request: Request, tools: list[dict[str, Any]], adjustments: Adjustments
    ) -> Reply:
        if not self._is_chat:
            raise NotImplementedError
        messages = conversion.to_langchain(request.messages, adjustments)
        exchange = Exchange(sent=messages)
        needs_responses_api = Adjustment.RESPONSES in adjustments

        def with_tools(model: Any) -> Any:
            if not isinstance(model, BaseChatModel):
                return model
            adjusted = adjusted_model(
                model, request, adjustments, exchange, use_responses_api=needs_responses_api
            )
            return adjusted.bind_tools(tools)

        runnable = map_models(self._runnable_for(request), with_tools)
        output = runnable.invoke(messages, {"callbacks": request.callbacks})
        return conversion.tool_reply(_as_message(output), exchange, must_finish=self._must_finish)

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
            except CutWhileThinking as cut:
                adjustments |= {cut.cure}
                wasted += cut.reply.usage
            except Exception as error:  # Each provider has its own exception classes.
                if _came_from_a_callback(error):
                    raise
                refusal = refusals.read(error)
                if refusal.failed_generation is not None:
                    reply = from_malformed(refusal.failed_generation)
                    break
                stream_broke = isinstance(error, _StreamBroke)
                is_retryable = stream_broke or refusal.is_transient
                if is_retryable and retries < providers.RETRIES:
                    time.sleep(http.RETRY_PAUSE * 2**retries)
                    retries += 1
                    continue
                adjustment = refusal.adjustment(adjustments)
                if stream_broke or not adjustment:
                    raise ModelFailure(str(refusal)) from error
                adjustments |= {adjustment}
        self._remember(adjustments, request)
        check_prompt_was_read(request.prompt, reply.usage.input_tokens)
        return replace(reply, usage=reply.usage + wasted, adjustments=adjustments)

    def _remember(self, adjustments: Adjustments, request: Request) -> None:
        """Keep the adjustments for later requests, and warn once if a temperature is lost."""
        new = adjustments - self.adjustments
        if Adjustment.NO_TEMPERATURE in new and request.temperature:
            warn("This model takes no temperature, so it runs at its own.")
        self.adjustments |= adjustments

    def _runnable_for(self, request: Request) -> Any:
        """Return the runnable. A client that we made waits as long as this question may take."""
        if self._has_our_timeout and request.deadline.seconds:
            return self._runnable.bind(timeout=request.deadline.seconds)
        return self._runnable

    def _input(self, request: Request) -> Any:
        return conversion.chat_input(request) if self._is_chat else request.prompt

    def _invoke(self, request: Request, adjustments: Adjustments, stop: list[str]) -> Reply:
        """Get a whole reply. Raise CutWhileThinking if an adjustment might get a better one."""
        exchange = Exchange()
        last = _LastResult()

        def prepared(model: Any) -> Any:
            if not isinstance(model, BaseLanguageModel):
                return model
            adjusted = adjusted_model(model, request, adjustments, exchange)
            bound = adjusted.bind(stop=stop or None)
            if self._is_chat:
                return bound
            return bound.with_config(callbacks=[last])

        runnable = map_models(self._runnable_for(request), prepared)
        output = runnable.invoke(self._input(request), {"callbacks": request.callbacks})
        message = _as_message(output)
        must_finish = self._must_finish and isinstance(output, AIMessage)
        reply = conversion.text_reply(message, must_finish=must_finish)
        if last.result:
            reply = conversion.completion_reply(last.result, reply.text)

        has_reasoning = cut_replies.reasons_apart(message, exchange)
        if stop and cut_replies.stopped_in_thinking(reply, has_reasoning=has_reasoning):
            raise CutWhileThinking(Adjustment.NO_STOP, reply)
        if reply.truncated and token_limit(request, adjustments):
            cure = cut_replies.cure_for_truncation(reply, has_reasoning=has_reasoning)
            if cure not in adjustments:
                raise CutWhileThinking(cure, reply)
        return reply

    def _stream_until_stop(self, request: Request, adjustments: Adjustments) -> Reply:
        """Hang up at the stop sequence, so as not to pay for an observation that is invented."""
        exchange = Exchange()
        adjust = partial(
            adjusted_model, request=request, adjustments=adjustments, exchange=exchange
        )
        runnable = map_models(self._runnable_for(request), adjust)
        message = AIMessageChunk(content="")
        stream = runnable.stream(self._input(request), {"callbacks": request.callbacks})
        with closing(stream):
            try:
                for chunk in stream:
                    if isinstance(chunk, str):
                        chunk = AIMessageChunk(content=chunk)
                    message += chunk
                    # LangChain adds up the chunks' counts. In OpenAI's protocol each is a total.
                    if self._must_finish and getattr(chunk, "usage_metadata", None):
                        message.usage_metadata = chunk.usage_metadata
                    if before_stop(message.text, request.stop) is not None:
                        break
            except Exception as error:
                if message.text and not _came_from_a_callback(error):
                    raise _StreamBroke("Its reply kept breaking off.") from error
                raise
        reply = conversion.text_reply(message, must_finish=self._must_finish)
        if message.usage_metadata:
            return reply
        # The counts come last in a stream, after we have hung up.
        usage = Usage(
            input_tokens=estimate_tokens(request.prompt, at_most=True),
            output_tokens=estimate_tokens(reply.text, at_most=True),
        )
        return replace(reply, usage=usage)


def _reply_with_malformed_call(text: str) -> Reply:
    """Make a reply of the text that a service refused to pass on as a call."""
    named = re.search(r'(?:function=|"name": ?")([\w.-]+)', text)
    name = named[1] if named else None
    call = FunctionCall(id=None, name=name, arguments=text)
    return Reply(text="", calls=[call])


def _came_from_a_callback(error: BaseException) -> bool:
    """Tell the error of a user's handler from the service's, whatever its words."""
    for frame, _ in walk_tb(error.__traceback__):
        if frame.f_code is handle_event.__code__:
            return True
    return False


def _as_message(output: object) -> AIMessage:
    if isinstance(output, AIMessage):
        return output
    return AIMessage(str(output))
