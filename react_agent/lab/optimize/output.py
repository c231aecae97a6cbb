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
    diffs = []
    for key, text in changed.items():
        diff = difference(before[key], text, f"{key} (start)", f"{key} (best)")
        diffs.append(diff + "\n")
    whole_diff = "\n".join(diffs)
    texts = {
        BEST: _prompt_set(folder, start, changed),
        DIFF: whole_diff,
        files.CHANGES: to_json(changed, indent=2) + "\n",
        **_overlays(start, changed),
    }
    for name, text in texts.items():
        _write_unless_edited(folder / name, text)
    return whole_diff


def _write_unless_edited(path: Path, text: str) -> None:
    """Write a file, or write beside it if the user has edited it, as it may be in use as it is."""
    output = Output(path, ANY_FILE)
    if output.is_changed and path.read_bytes() != text.encode():
        new_path = path.with_suffix(f".new{path.suffix}")
        output = Output(new_path, ANY_FILE)
        warn(f"{path} was edited, so it is kept. The optimiser's own is {output.path}.")
    output.write(text)


def _prompt_set(folder: Path, start: LoadedAgent, changed: Mapping[str, str]) -> str:
    """Return a set that extends the start's, with only the descriptions that differ from it."""
    prompts = start.setup.prompts
    own_file = relative_path(prompts.ref, folder)
    parent = built_in_ref(prompts.ref) or own_file
    bare = replace(prompts, content={"format": FORMAT, "extends": parent})
    descriptions = dict(start.options.descriptions or {})
    descriptions.update(changed)
    described = bare.with_descriptions(descriptions, start.setup.names)
    return to_toml(described.content)


def _overlays(start: LoadedAgent, changed: Mapping[str, str]) -> dict[str, str]:
    """Return an OpenAPI Overlay for each document that has a changed description."""
    tools = start.setup.tools
    actions_by_server: dict[str, list[Any]] = {}
    for key, text in changed.items():
        tool = tools.get(tool_of(key, tools))
        if tool and tool.overlay_actions:
            argument = key[len(tool.key) + 1 :]  # Empty for the tool's own description.
            actions = actions_by_server.setdefault(tool.server, [])
            actions.extend(tool.overlay_actions(argument, text))

    overlays = {}
    for server, actions in actions_by_server.items():
        if actions:
            info = {"title": f"Descriptions for {server}", "version": "1"}
            overlay = {"overlay": "1.0.0", "info": info, "actions": actions}
            overlays[f"{server}.overlay.json"] = to_json(overlay, indent=2)
    return overlays
