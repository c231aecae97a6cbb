"""Choosing and loading a model. Nothing heavy is imported until one is loaded."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from react_agent.models.protocol import Capabilities, Model, ModelOption
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import UsageError, require_extra

SMALL_OPENAI_MODEL = "openai:gpt-6-luna"
TOKENS_READ_A_SECOND = 18  # By the embedded model on two cores. It serves for estimates.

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
        inner = _primary_model(model)
        named = (getattr(inner, part, None) for part in ("model_name", "model", "deployment_name"))
        return f"{type(inner).__name__}:{next(filter(None, named), '')}".rstrip(":")
    default = SMALL_OPENAI_MODEL if env_vars.has("OPENAI_API_KEY") else "local"
    name = model or env_vars.get("REACT_AGENT_MODEL") or default
    if not (model or name == "local" or name.startswith(("openai:", "completion:"))):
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
        inner = _primary_model(model)
        holders = (inner, getattr(inner, "root_client", None))
        fields = ("base_url", "openai_api_base", "anthropic_api_url", "azure_endpoint")
        return [str(getattr(holder, field, "")) for holder in holders for field in fields]
    provider, _, source = name.partition(":")
    if provider == "local":
        file = Path(source).expanduser()
        return file.stat().st_size if file.is_file() else None
    return env_vars.addresses_of("openai" if provider == "completion" else provider)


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
    if isinstance(model, str) and model.partition(":")[0] == "local":
        require_extra("local")
        from react_agent.models.embedded.llama import load_embedded

        window = env_vars.count("REACT_AGENT_CONTEXT") or _EMBEDDED_WINDOW
        threads = env_vars.count("REACT_AGENT_THREADS")
        source = model.partition(":")[2]
        return load_embedded(source, env_vars.models, window, threads, env_vars.get("HF_TOKEN"))
    from react_agent.models.hosted.model import HostedModel
    from react_agent.models.hosted.providers import connect

    if isinstance(model, str):
        return HostedModel(connect(model, env_vars, timeout), env_vars, model)
    return HostedModel(model, env_vars)
