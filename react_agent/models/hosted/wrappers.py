"""Reaching the model inside LangChain's `bind`, `with_retry` and `with_fallbacks` wrappers."""

from collections.abc import Callable
from typing import Any

from langchain_core.runnables import RunnableSequence, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase


def map_models(runnable: Any, change: Callable[[Any], Any]) -> Any:
    """Copy the wrappers, with `change` applied to each model inside them."""
    if isinstance(runnable, RunnableBindingBase):
        return runnable.model_copy(update={"bound": map_models(runnable.bound, change)})
    if isinstance(runnable, RunnableWithFallbacks):
        first, *others = (map_models(each, change) for each in runnable.runnables)
        return runnable.model_copy(update={"runnable": first, "fallbacks": others})
    if isinstance(runnable, RunnableSequence):
        return RunnableSequence(*(map_models(step, change) for step in runnable.steps))
    return change(runnable)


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
