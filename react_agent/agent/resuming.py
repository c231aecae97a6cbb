"""Going on with stored work, including runs of the releases that recorded no fingerprint."""

from collections.abc import Mapping
from typing import Any

from react_agent.agent.options import Options
from react_agent.models.loading import capabilities_of
from react_agent.prompting.loading import built_in_ref
from react_agent.support.settings import Settings
from react_agent.support.text import digest

_COMPARED = "engine search guide parser memory max_steps offline temperature first_call measure"


def saved_options(
    options: Options, model: str, prompt: str, settings: Mapping[str, Any]
) -> dict[str, Any]:
    """Return what stored work began with, for each option that the user has left to its default.

    Defaults change between releases, and stored work goes on with the prompt and tools it had.
    """
    # The last release without fingerprints gave a small model short records under any prompt set.
    searches = [tool["identity"] for tool in settings.get("tools", ()) if tool["key"] == "search"]
    had_short_records = (
        "fingerprint" not in settings
        and capabilities_of(model).needs_examples
        and all(identity.endswith(", records") for identity in searches)
    )
    saved = {
        "prompt": built_in_ref(prompt),
        "short_records": settings.get("short_records", had_short_records),
    }
    is_google = settings.get("search") == "google"  # It was once picked for having its keys.
    if is_google and not Settings.load(options.env_file).has("REACT_AGENT_SEARCH"):
        saved["search"] = "google"
    return {
        name: value for name, value in saved.items() if value and getattr(options, name) is None
    }


def legacy_fingerprint(model: str, prompt_hash: str, settings: Mapping[str, Any]) -> str:
    """Hash what every release recorded in the same way, to match a run with no fingerprint."""
    tools = [
        [tool["key"], tool.get("identity"), tool.get("description"), tool.get("name") or ""]
        + ([] if tool.get("identity") else [tool.get("parameters")])
        for tool in settings["tools"]
    ]
    return digest([model, prompt_hash, [settings.get(name) for name in _COMPARED.split()], tools])
