"""LangChain's models: making one from `PROVIDER:NAME`, and reaching one inside its wrappers."""

from collections.abc import Callable
from typing import Any

from langchain_core.runnables import (
    Runnable,
    RunnableConfig,
    RunnableSequence,
    RunnableWithFallbacks,
    ensure_config,
)
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.config import merge_configs
from langchain_core.runnables.configurable import DynamicRunnable

from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import UsageError
from react_agent.support.text import clip, one_line

RETRIES = 3  # the SDKs back off, and honour Retry-After
_COMPLETION_TOKENS = 512


def connect(spec: str, env_vars: EnvVars, timeout: float) -> Runnable[Any, Any]:
    provider, _, name = spec.partition(":")
    common: dict[str, Any] = {"temperature": 0, "max_retries": RETRIES, "timeout": timeout}
    if provider in ("openai", "completion"):
        from langchain_openai import ChatOpenAI, OpenAI

        url = env_vars.get("OPENAI_BASE_URL")
        # A server of one's own seldom wants a key, but the SDK always does.
        key = env_vars.get("OPENAI_API_KEY") if url else env_vars.require("OPENAI_API_KEY", spec)
        common |= {"model": name, "api_key": key or "none", "base_url": url}
        if provider == "completion":
            return OpenAI(max_tokens=_COMPLETION_TOKENS, **common)
        return ChatOpenAI(use_responses_api=False, **common)
    if provider == "azure_openai":
        from langchain_openai import AzureChatOpenAI

        common["azure_endpoint"] = env_vars.require("AZURE_OPENAI_ENDPOINT", spec)
        common["api_version"] = env_vars.require("OPENAI_API_VERSION", spec)
        if token := env_vars.get("AZURE_OPENAI_AD_TOKEN"):
            common |= {"azure_ad_token": token, "api_key": None}
        else:
            common["api_key"] = env_vars.require("AZURE_OPENAI_API_KEY", spec)
        return AzureChatOpenAI(azure_deployment=name, model=name, use_responses_api=False, **common)
    from langchain.chat_models import init_chat_model

    env_vars.get(f"{provider.upper()}_API_KEY")  # This raises if the key has a stray character.
    env_vars.export(provider)
    try:
        return init_chat_model(name, model_provider=provider, temperature=0)
    except Exception as error:  # each provider's package has its own errors
        cause = clip(one_line(env_vars.mask(str(error))), 500)
        raise UsageError(f"Cannot use the model {provider}:{name}. {cause}") from None


def map_models(
    runnable: Any, change: Callable[[Any], Any], config: RunnableConfig | None = None
) -> Any:
    """Copy the wrappers, with `change` applied to each model inside them."""
    if isinstance(runnable, RunnableBindingBase):
        inner_config = merge_configs(runnable.config, config)
        bound = map_models(runnable.bound, change, inner_config)
        return runnable.model_copy(update={"bound": bound})
    if isinstance(runnable, RunnableWithFallbacks):
        first, *others = (map_models(each, change, config) for each in runnable.runnables)
        return runnable.model_copy(update={"runnable": first, "fallbacks": others})
    if isinstance(runnable, RunnableSequence):
        return RunnableSequence(*(map_models(step, change, config) for step in runnable.steps))
    if isinstance(runnable, DynamicRunnable):  # It has configurable fields or alternatives.
        chosen, own_config = runnable.prepare(merge_configs(config, ensure_config()))
        return map_models(chosen, change, own_config)
    if chosen := _configured_chat_model(runnable, merge_configs(config, ensure_config())):
        return map_models(chosen, change, config)
    return change(runnable)


def _configured_chat_model(runnable: Any, config: RunnableConfig) -> Any:
    """Return the model behind `init_chat_model(configurable_fields=…)`, if that names one."""
    if type(runnable).__name__ != "_ConfigurableModel":  # LangChain has no public way in.
        return None
    names_a_model = "model" in runnable._default_config | runnable._model_params(config)
    return runnable._model(config) if names_a_model else None


def inner_models(runnable: Any) -> list[Any]:
    found: list[Any] = []

    def collect(model: Any) -> Any:
        found.append(model)
        return model

    map_models(runnable, collect)
    return found


def primary_model(runnable: Any) -> Any:
    """Return the model that is tried first."""
    found = inner_models(runnable)
    return next((model for model in found if hasattr(model, "generate_prompt")), found[0])
