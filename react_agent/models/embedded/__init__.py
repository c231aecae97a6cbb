"""A model on this machine. The only kind that can follow a grammar."""

from functools import cache
from pathlib import Path

from react_agent.core.model import Model
from react_agent.models.embedded.llama import LlamaModel
from react_agent.models.embedded.mistral import MistralModel
from react_agent.models.embedded.weights import prepared
from react_agent.support.errors import ModelFailure, UsageError


@cache
def load_embedded(source: str, folder: Path, context: int | None) -> Model:
    """Every agent in the process shares one copy."""
    weights = prepared(source, folder)
    try:
        return LlamaModel(weights, folder, context) if weights.is_file() else MistralModel(weights)
    except ModelFailure as error:
        cure = (
            f"If it is damaged, delete {weights} and run again."
            if weights.parent == folder
            else f"Check {weights}."
        )
        raise UsageError(f"{error} {cure}") from None
