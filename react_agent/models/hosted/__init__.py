"""Any LangChain chat or completion model, adapted to what its API turns out to accept."""

import json
import logging
import re
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from langchain_core.language_models import BaseChatModel, BaseLanguageModel, BaseLLM
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage
from pydantic import SecretStr

from react_agent.core.model import Completion, Request, estimate_tokens
from react_agent.models.hosted import openai_protocol, providers, refusals
from react_agent.models.hosted.endings import unfinished
from react_agent.models.hosted.messages import received, to_send
from react_agent.models.hosted.refusals import Adjustment
from react_agent.models.replies import reply_with_calls
from react_agent.support import http
from react_agent.support.errors import ModelFailure, UsageError
from react_agent.support.settings import Settings

if TYPE_CHECKING:
    from react_agent.models import LangChainModel

_Made = frozenset[Adjustment]
_OPEN_THINKING = re.compile(r"\s*<think>(?!.*</think>)", re.DOTALL)

# By the model's name and address, since a lab makes an agent for each variant.
learnt: dict[object, set[Adjustment]] = {}


class _BrokeOff(Exception):
    """The SDKs retry a request, but not a reply that fails midway."""


class _StoppedWhileThinking(Exception):
    pass


class HostedModel:
    def __init__(
        self, model: "LangChainModel", settings: Settings, name: str | None = None
    ) -> None:
        if not isinstance(model, BaseLanguageModel):
            raise UsageError("model must be a name, or a LangChain chat or completion model.")
        self._model = openai_protocol.mended(model)
        self._is_openai = openai_protocol.is_chat(model)
        address = name, settings.get("OPENAI_BASE_URL"), settings.get("AZURE_OPENAI_ENDPOINT")
        self.adjustments = learnt.setdefault(address, set()) if name else set()
        profile = getattr(model, "profile", None) or {}
        self.context: int | None = profile.get("max_input_tokens")
        for value in vars(model).values():
            if isinstance(value, SecretStr):
                settings.keep_secret(value.get_secret_value())

    def complete(self, request: Request) -> Completion:
        def attempt(made: _Made) -> Completion:
            model = self._adjusted(made, request)
            if Adjustment.NO_STOP not in made:
                completion, thought_only = self._whole(model, request, list(request.stop) or None)
                if thought_only and request.stop and not completion.truncated:
                    raise _StoppedWhileThinking
                return completion
            if Adjustment.NO_STREAM in made or isinstance(model, BaseLLM):
                completion, _ = self._whole(model, request, None)
            else:
                completion = self._streamed(model, request)
            cut = _before_stop(completion.text, request)
            return completion if cut is None else replace(completion, text=cut, truncated=False)

        return self._adapting(attempt, request, malformed=Completion)

    def call_tools(self, request: Request) -> Completion:
        def attempt(made: _Made) -> Completion:
            sent = json.loads(request.prompt)
            model = self._adjusted(
                made, request, use_responses_api=Adjustment.RESPONSES in made or None
            )
            if not isinstance(model, BaseChatModel):
                raise NotImplementedError
            messages = to_send(sent["messages"], made)
            as_written: Any = {"as_written": messages} if self._is_openai else {}
            reply = model.bind_tools(sent["tools"]).invoke(messages, **as_written)
            return self._completion(received(reply), reply)

        def malformed(text: str) -> Completion:
            named = re.search(r'(?:function=|"name": ?")([\w.-]+)', text)
            return Completion(
                reply_with_calls("", [{"id": None, "name": named and named[1], "arguments": text}])
            )

        return self._adapting(attempt, request, malformed)

    def _adapting(
        self,
        attempt: Callable[[_Made], Completion],
        request: Request,
        malformed: Callable[[str], Completion],
    ) -> Completion:
        retries = 0
        while True:
            request.deadline.check()
            made = frozenset(self.adjustments)
            try:
                return attempt(made)
            except NotImplementedError:
                raise UsageError(refusals.NO_TOOLS) from None
            except _StoppedWhileThinking:
                self.adjustments.add(Adjustment.NO_STOP)
            except Exception as error:  # each provider has its own classes
                refusal, broke_off = refusals.read(error), isinstance(error, _BrokeOff)
                if refusal.failed_generation is not None:
                    return malformed(refusal.failed_generation)
                if (broke_off or refusal.is_passing) and retries < providers.RETRIES:
                    time.sleep(http.RETRY_PAUSE * 2**retries)
                    retries += 1
                elif broke_off or not (adjustment := refusal.adjustment(made)):
                    raise ModelFailure(str(refusal)) from None
                else:
                    self.adjustments.add(adjustment)
                    if adjustment == Adjustment.NO_TEMPERATURE and request.temperature:
                        logging.getLogger("react_agent").warning(
                            "This model takes no temperature, so it runs at its own."
                        )

    def _adjusted(self, made: _Made, request: Request, **more: object) -> "LangChainModel":
        wanted = {"temperature": request.temperature, "stream_usage": True, **more}
        changes = {name: value for name, value in wanted.items() if value is not None}
        if Adjustment.NO_TEMPERATURE in made:
            changes["temperature"] = cast(Any, None)
        if Adjustment.NO_USAGE in made:
            changes["stream_usage"] = False
        known = {
            name: value for name, value in changes.items() if name in type(self._model).model_fields
        }
        # A copy would restart a scripted model, which counts its replies in itself.
        return cast(
            "LangChainModel", self._model.model_copy(update=known) if known else self._model
        )

    def _whole(
        self, model: "LangChainModel", request: Request, stop: list[str] | None
    ) -> tuple[Completion, bool]:
        """The reply, and whether it holds nothing but thinking."""
        if isinstance(model, BaseLLM):
            result = model.generate([request.prompt], stop=stop)
            text, about = (
                result.generations[0][0].text,
                result.generations[0][0].generation_info or {},
            )
            usage = (result.llm_output or {}).get("token_usage", {})
            cause = unfinished(about, must_say="finish_reason" in about)
            counts = usage.get("prompt_tokens", 0), usage.get("completion_tokens", 0)
            return Completion(text, *counts, bool(cause), cause), bool(_OPEN_THINKING.match(text))
        reply = cast(AIMessage, model.invoke([HumanMessage(request.prompt)], stop=stop))
        sent = reply.response_metadata.get("as_sent", {})
        has_thought = not sent.get("has_content", True) or any(
            "reasoning" in name for name in (*sent.get("extra", ()), *reply.additional_kwargs)
        )
        thought_only = (has_thought and not reply.text.strip()) or bool(
            _OPEN_THINKING.match(reply.text)
        )
        return self._completion(reply.text, reply), thought_only

    def _streamed(self, model: "LangChainModel", request: Request) -> Completion:
        """Hang up at the stop text, so as not to pay for the observation that the model invents."""
        reply = AIMessageChunk(content="")
        with closing(cast(Generator[Any, None, None], model.stream(request.prompt))) as chunks:
            try:
                for chunk in chunks:
                    reply += chunk
                    if _before_stop(reply.text, request) is not None:
                        break
            except Exception as error:
                if reply.text:
                    raise _BrokeOff("Its reply kept breaking off.") from error
                raise
        completion = self._completion(reply.text, reply)
        if reply.usage_metadata:
            return completion
        # The count comes last, after we have hung up.
        return replace(
            completion,
            input_tokens=estimate_tokens(request.prompt),
            output_tokens=estimate_tokens(reply.text),
        )

    def _completion(self, text: str, reply: AIMessage) -> Completion:
        usage, cause = (
            reply.usage_metadata,
            unfinished(reply.response_metadata, must_say=self._is_openai),
        )
        if refused := reply.additional_kwargs.get("refusal"):
            cause = f"refusal: {refused}"
        counts = (usage["input_tokens"], usage["output_tokens"]) if usage else (0, 0)
        return Completion(str(text), *counts, bool(cause), cause)


def _before_stop(text: str, request: Request) -> str | None:
    """None if no stop has come, outside the model's thinking."""
    if _OPEN_THINKING.match(text):
        return None
    start = text.rfind("</think>") + 1
    stops = [at for stop in request.stop if (at := text.find(stop, start)) >= 0]
    return text[: min(stops)] if stops else None
