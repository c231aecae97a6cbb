"""Letting stored work go on with the defaults that it began with, which a release may change."""

from collections.abc import Mapping
from typing import Any

from react_agent.agent.options import Options
from react_agent.older_releases.records import had_short_records
from react_agent.prompting.loading import built_in_ref
from react_agent.support.env_vars import EnvVars


def saved_defaults(
    options: Options, model: str, prompt: str, settings: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the defaults that stored work had, since defaults change between releases."""
    saved: dict[str, Any] = {"short_records": had_short_records(model, settings)}
    is_google = settings.get("search") == "google"  # It was once picked for having its keys.
    if is_google and not EnvVars.load(options.env_file).has("REACT_AGENT_SEARCH"):
        saved["search"] = "google"
    saved = {name: kept for name, kept in saved.items() if kept and getattr(options, name) is None}
    # A name with no version means the latest, which may have been another one then.
    if built_in_ref(prompt) and options.prompt in (None, prompt.partition("@")[0]):
        saved["prompt"] = prompt
    return saved
