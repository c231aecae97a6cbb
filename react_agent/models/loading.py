"""Choosing and loading a model. Nothing heavy is imported until one is loaded."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from react_agent.models.protocol import Capabilities, Model, ModelOption
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import UsageError, require_extra

SMALL_OPENAI_MODEL = "openai:gpt-6-luna"
TOKENS_READ_A_SECOND = 18  # By the embedded model on two cores. It serves for estimates.

# The attributes in which LangChain's models keep their name and their address.
_NAME_FIELDS = ("model_name", "model", "deployment_name")
_ADDRESS_FIELDS = ("base_url", "openai_api_base", "anthropic_api_url", "azure_endpoint")

_EMBEDDED_WINDOW = 8192
_EMBEDDED = Capabilities(
    grammar=True,
    probabilities=True,
    prefix_cache=True,
    concurrent=False,
    context_window=_EMBEDDED_WINDOW,
)
_CAPABILITIES = {
    "local": replace(_EMBEDDED, has_adapter=True),
    "local:": replace(_EMBEDDED, needs_examples=True),
    "completion:": Capabilities(tool_calls=False),
}


def model_name(model: ModelOption, env_vars: EnvVars) -> str:
    """Return the name under which a Run records the model. With none given, pick the default."""
    if model is not None and not isinstance(model, str):
        return _name_of_runnable(model)
    default = SMALL_OPENAI_MODEL if env_vars.has("OPENAI_API_KEY") else "local"
    name = model or env_vars.get("REACT_AGENT_MODEL") or default
    is_other_provider = name != "local" and not name.startswith(("openai:", "completion:"))
    if is_other_provider and not model:
        # A folder's .env must not put another provider in the place of the user's own.
        env_vars.check_destination("REACT_AGENT_MODEL", ["OPENAI_API_KEY", "OPENAI_BASE_URL"])
    provider, _, rest = name.partition(":")
    if name != "local" and not (provider and rest):
        raise UsageError(
            f"Unknown model {name!r}. Use local, or PROVIDER:NAME like {SMALL_OPENAI_MODEL}."
        )
    return name


def model_address(model: ModelOption, name: str, env_vars: EnvVars) -> object:
    """Return what tells this model from another of the same name."""
    if model is not None and not isinstance(model, str):
        return _addresses_of_runnable(model)
    provider, _, source = name.partition(":")
    if provider == "local":
        file = Path(source).expanduser()
        return file.stat().st_size if file.is_file() else None
    if provider == "completion":
        provider = "openai"
    return env_vars.addresses_of(provider)


def _name_of_runnable(runnable: object) -> str:
    """Return the class of a LangChain model, followed by the model's own name if it has one."""
    model = _primary_model(runnable)
    class_name = type(model).__name__
    for field in _NAME_FIELDS:
        if name := getattr(model, field, None):
            return f"{class_name}:{name}".rstrip(":")
    return class_name


def _addresses_of_runnable(runnable: object) -> list[str]:
    model = _primary_model(runnable)
    client = getattr(model, "root_client", None)
    addresses = []
    for holder in (model, client):
        for field in _ADDRESS_FIELDS:
            addresses.append(str(getattr(holder, field, "")))
    return addresses


def _primary_model(model: object) -> Any:
    from react_agent.models.hosted.providers import primary_model

    return primary_model(model)


def capabilities_of(name: str) -> Capabilities:
    provider, colon, _ = name.partition(":")
    return _CAPABILITIES.get(provider + colon, Capabilities())


def needs_download(name: str, env_vars: EnvVars) -> bool:
    """Tell whether loading this model would first fetch or convert its weights."""
    provider, _, source = name.partition(":")
    if provider != "local":
        return False
    require_extra("local")
    from react_agent.models.embedded.weights import find_gguf

    return not find_gguf(source, env_vars.models)


def load_model(model: ModelOption, env_vars: EnvVars, timeout: float) -> Model:
    if isinstance(model, str):
        provider, _, source = model.partition(":")
        if provider == "local":
            return _load_local(source, env_vars)
    from react_agent.models.hosted.model import HostedModel
    from react_agent.models.hosted.providers import connect

    if isinstance(model, str):
        runnable = connect(model, env_vars, timeout)
        return HostedModel(runnable, env_vars, name=model)
    return HostedModel(model, env_vars)


def _load_local(source: str, env_vars: EnvVars) -> Model:
    require_extra("local")
    from react_agent.models.embedded.llama import load_embedded

    window = env_vars.count("REACT_AGENT_CONTEXT") or _EMBEDDED_WINDOW
    threads = env_vars.count("REACT_AGENT_THREADS")
    return load_embedded(source, env_vars.models, window, threads, env_vars.get("HF_TOKEN"))
