"""Restoring the options that stored work began with, wherever the user has left the default."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from react_agent.agent.options import DECLARED, Options
from react_agent.core.run import Run
from react_agent.older_releases.records import had_short_records
from react_agent.prompting.loading import built_in_ref
from react_agent.support.settings import Settings
from react_agent.toolsets.registry import from_recording


def saved_defaults(
    options: Options, model: str, prompt: str, settings: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the defaults that stored work had, since defaults change between releases."""
    saved: dict[str, Any] = {"short_records": had_short_records(model, settings)}
    is_google = settings.get("search") == "google"  # It was once picked for having its keys.
    if is_google and not Settings.load(options.env_file).has("REACT_AGENT_SEARCH"):
        saved["search"] = "google"
    saved = {name: kept for name, kept in saved.items() if kept and getattr(options, name) is None}
    # A name with no version means the latest, which may have been another one then.
    if built_in_ref(prompt) and options.prompt in (None, prompt.partition("@")[0]):
        saved["prompt"] = prompt
    return saved


def recorded_options(given: Mapping[str, Any], saved: Run) -> Options:
    """Return the given options, with each of the others as it is in the recording."""
    options, settings = Options(**given), saved.settings
    replayed = [name for name, declared in DECLARED.items() if declared.replayed]
    recorded = {name: settings[name] for name in replayed if name in settings}
    recorded["prompt"] = saved.prompt_set.ref
    if "tools" in settings:
        recorded["tools"] = from_recording(saved)
    if not given.keys() & {"prompt", "tools"}:
        recorded["descriptions"] = settings.get("descriptions")
    restored = {name: value for name, value in recorded.items() if name not in given}
    restored |= saved_defaults(options, saved.model, saved.prompt_set.ref, settings)
    return replace(options, **restored)
