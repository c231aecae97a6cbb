"""Writing what the optimiser changed, and nothing else, in the forms that people apply it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from react_agent.agent.loaded import LoadedAgent
from react_agent.files.output import ANY_FILE, Output
from react_agent.files.paths import relative_path
from react_agent.lab import folder as files
from react_agent.prompting.checking import FORMAT
from react_agent.prompting.loading import built_in_ref, to_toml
from react_agent.prompting.prompt_set import tool_of
from react_agent.support.errors import warn
from react_agent.support.text import difference, to_json

BEST = "best.toml"
DIFF = "changes.diff"
SEARCH = "search"


def write_changes(
    folder: Path, start: LoadedAgent, before: Mapping[str, str], changed: Mapping[str, str]
) -> str:
    """Write the files, and return the differences as text."""
    diff = "\n".join(
        difference(before[key], text, f"{key} (start)", f"{key} (best)") + "\n"
        for key, text in changed.items()
    )
    texts = {
        BEST: _prompt_set(folder, start, changed),
        DIFF: diff,
        files.CHANGES: to_json(changed, indent=2) + "\n",
        **_overlays(start, changed),
    }
    for name, text in texts.items():
        output = Output(path := folder / name, ANY_FILE)
        if output.is_changed and path.read_bytes() != text.encode():  # It may be in use as it is.
            output = Output(path.with_suffix(f".new{path.suffix}"), ANY_FILE)
            warn(f"{path} was edited, so it is kept. The optimiser's own is {output.path}.")
        output.write(text)
    return diff


def _prompt_set(folder: Path, start: LoadedAgent, changed: Mapping[str, str]) -> str:
    """Return a set that extends the start's, with only the descriptions that differ from it."""
    prompts = start.setup.prompts
    own_file = relative_path(prompts.ref, folder)
    parent = built_in_ref(prompts.ref) or own_file
    bare = replace(prompts, content={"format": FORMAT, "extends": parent})
    descriptions = {**(start.options.descriptions or {}), **changed}
    return to_toml(bare.with_descriptions(descriptions, start.setup.names).content)


def _overlays(start: LoadedAgent, changed: Mapping[str, str]) -> dict[str, str]:
    """Return an OpenAPI Overlay for each document that has a changed description."""
    tools, overlays = start.setup.tools, dict[str, Any]()
    for key, text in changed.items():
        tool = tools.get(tool_of(key, tools))
        if tool and tool.overlay_actions:
            info = {"title": f"Descriptions for {tool.server}", "version": "1"}
            overlay = overlays.setdefault(tool.server, {"overlay": "1.0.0", "info": info})
            actions = tool.overlay_actions(key[len(tool.key) + 1 :], text)
            overlay["actions"] = overlay.get("actions", []) + actions
    with_actions = (name for name in overlays if overlays[name]["actions"])
    return {f"{name}.overlay.json": to_json(overlays[name], indent=2) for name in with_actions}
