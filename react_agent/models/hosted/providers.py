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
    """Make the LangChain model that `PROVIDER:NAME` names."""
    provider, _, _ = spec.partition(":")
    options: dict[str, Any] = {"temperature": 0, "max_retries": RETRIES, "timeout": timeout}
    if provider in ("openai", "completion"):
        return _connect_openai(spec, env_vars, options)
    if provider == "azure_openai":
        return _connect_azure(spec, env_vars, options)
    return _connect_other(spec, env_vars)


def _connect_openai(spec: str, env_vars: EnvVars, options: dict[str, Any]) -> Runnable[Any, Any]:
    from langchain_openai import ChatOpenAI, OpenAI

    provider, _, name = spec.partition(":")
    url = env_vars.get("OPENAI_BASE_URL")
    # A server of one's own seldom wants a key, but the SDK always does.
    if url:
        key = env_vars.get("OPENAI_API_KEY")
    else:
        key = env_vars.require("OPENAI_API_KEY", spec)
    options |= {"model": name, "api_key": key or "none", "base_url": url}
    if provider == "completion":
        return OpenAI(max_tokens=_COMPLETION_TOKENS, **options)
    return ChatOpenAI(use_responses_api=False, **options)


def _connect_azure(spec: str, env_vars: EnvVars, options: dict[str, Any]) -> Runnable[Any, Any]:
    from langchain_openai import AzureChatOpenAI

    _, _, name = spec.partition(":")
    options["azure_endpoint"] = env_vars.require("AZURE_OPENAI_ENDPOINT", spec)
    options["api_version"] = env_vars.require("OPENAI_API_VERSION", spec)
    if token := env_vars.get("AZURE_OPENAI_AD_TOKEN"):
        options |= {"azure_ad_token": token, "api_key": None}
    else:
        options["api_key"] = env_vars.require("AZURE_OPENAI_API_KEY", spec)
    return AzureChatOpenAI(azure_deployment=name, model=name, use_responses_api=False, **options)


def _connect_other(spec: str, env_vars: EnvVars) -> Runnable[Any, Any]:
    from langchain.chat_models import init_chat_model

    provider, _, name = spec.partition(":")
    env_vars.get(f"{provider.upper()}_API_KEY")  # This raises if the key has a stray character.
    env_vars.export(provider)
    try:
        return init_chat_model(name, model_provider=provider, temperature=0)
    except Exception as error:  # each provider's package has its own errors
        masked = env_vars.mask(str(error))
        cause = clip(one_line(masked), 500)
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
        first, *fallbacks = [map_models(each, change, config) for each in runnable.runnables]
        return runnable.model_copy(update={"runnable": first, "fallbacks": fallbacks})
    if isinstance(runnable, RunnableSequence):
        steps = [map_models(step, change, config) for step in runnable.steps]
        return RunnableSequence(*steps)
    full_config = merge_configs(config, ensure_config())
    if isinstance(runnable, DynamicRunnable):  # It has configurable fields or alternatives.
        chosen, own_config = runnable.prepare(full_config)
        return map_models(chosen, change, own_config)
    if chosen := _configured_chat_model(runnable, full_config):
        return map_models(chosen, change, config)
    return change(runnable)


def _configured_chat_model(runnable: Any, config: RunnableConfig) -> Any:
    """Return the model behind `init_chat_model(configurable_fields=…)`, if that names one."""
    if type(runnable).__name__ != "_ConfigurableModel":  # LangChain has no public way in.
        return None
    settings = runnable._default_config | runnable._model_params(config)
    if "model" not in settings:
        return None
    return runnable._model(config)


def inner_models(runnable: Any) -> list[Any]:
    """Return what is inside the wrappers: the models, and the other steps of a chain."""
    found: list[Any] = []

    def collect(model: Any) -> Any:
        found.append(model)
        return model

    map_models(runnable, collect)
    return found


def primary_model(runnable: Any) -> Any:
    """Return the model that is tried first."""
    found = inner_models(runnable)
    for model in found:
        if hasattr(model, "generate_prompt"):
            return model
    return found[0]
