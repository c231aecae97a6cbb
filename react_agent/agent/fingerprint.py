"""Whether two runs were made in the same way. Stored keys hold these hashes, so none may change."""

from collections.abc import Mapping
from typing import Any

from react_agent.core.run import Run
from react_agent.support.text import digest

# A time limit only cuts a run short, and descriptions are part of the prompt set's hash.
_LEFT_OUT = ("timeout", "context", "descriptions")


def fingerprint(model: str, prompt_hash: str, settings: Mapping[str, Any]) -> str:
    alike = {name: value for name, value in settings.items() if name not in _LEFT_OUT}
    alike["tools"] = [
        {part: value for part, value in tool.items() if part != "name" or value}
        for tool in settings["tools"]
    ]
    return digest([model, prompt_hash, alike])


def fingerprint_of(run: Run) -> str:
    """Equal to the fingerprint of the runner that made it."""
    return fingerprint(run.model, run.prompt_set.sha256, run.settings)
