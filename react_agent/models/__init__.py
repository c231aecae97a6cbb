"""Choosing and loading a model. Nothing heavy is imported until one is loaded."""

from typing import TYPE_CHECKING, Any

from react_agent.core.model import Model
from react_agent.support.errors import UsageError, require_extra
from react_agent.support.settings import Settings

if TYPE_CHECKING:
    from langchain_core.language_models import BaseLanguageModel

    LangChainModel = BaseLanguageModel[Any]

SMALL_OPENAI_MODEL = "openai:gpt-6-luna"


def choose(model: "str | LangChainModel | None", settings: Settings) -> str:
    """The name under which a Run records the model."""
    if model is not None and not isinstance(model, str):
        named = (getattr(model, part, None) for part in ("model_name", "model", "deployment_name"))
        return f"{type(model).__name__}:{next(filter(None, named), '')}".rstrip(":")
    default = SMALL_OPENAI_MODEL if settings.has("OPENAI_API_KEY") else "local"
    name = model or settings.get("REACT_AGENT_MODEL") or default
    provider, _, rest = name.partition(":")
    if name != "local" and not (provider and rest):
        raise UsageError(
            f"Unknown model {name!r}. Use local, or PROVIDER:NAME like {SMALL_OPENAI_MODEL}."
        )
    return name


def is_embedded(name: str) -> bool:
    return name.partition(":")[0] == "local"


def load(model: "str | LangChainModel", settings: Settings, timeout: float) -> Model:
    if isinstance(model, str) and is_embedded(model):
        require_extra("local")
        from react_agent.models.embedded import load_embedded

        context = settings.count("REACT_AGENT_CONTEXT")
        return load_embedded(model.partition(":")[2], settings.models, context)
    from react_agent.models.hosted import HostedModel
    from react_agent.models.hosted.providers import connect

    if isinstance(model, str):
        return HostedModel(connect(model, settings, timeout), settings, model)
    return HostedModel(model, settings)
