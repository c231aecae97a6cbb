"""Resuming an experiment's folder with the defaults of the release that began it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from react_agent.batch.journal import read_runs
from react_agent.lab import folder as files
from react_agent.lab.manifest import StoredVariant
from react_agent.lab.spec import Spec
from react_agent.lab.variants import Variant
from react_agent.older_releases.defaults import saved_defaults


def with_saved_defaults(spec: Spec, folder: Path) -> Spec:
    """Give each variant the defaults that the folder began with, unless the spec differs."""
    if not (folder / files.MANIFEST).exists():
        return spec
    stored = {variant.key: variant for variant in files.read_manifest(folder).variants}
    firsts = {variant.model: variant for variant in reversed(stored.values())}
    variants = []
    for variant in spec.variants:
        begun = stored.get(variant.key) or firsts.get(variant.agent.model_name)
        if begun and (inherited := _inherited(variant, begun, folder)):
            agent = variant.agent.changed(**inherited)
            variant = replace(variant, agent=agent, inherited=inherited)
        variants.append(variant)
    return replace(spec, variants=variants)


def _inherited(variant: Variant, begun: StoredVariant, folder: Path) -> dict[str, Any]:
    options, old = variant.agent.options, begun.options
    # Inherit the stored prompt set only if the spec did not name its version.
    family = variant.agent.setup.prompts.ref.partition("@")[0]
    is_same_family = old["prompt"].startswith(f"{family}@")
    has_same_tools = old["tools"] == ",".join(variant.agent.setup.names)
    is_kept = begun.default_prompt and (is_same_family or has_same_tools)
    prompt = old["prompt"] if is_kept or options.prompt else ""
    if begun.inherited is not None:
        settings = begun.inherited | {"fingerprint": begun.fingerprint}
        prompt = begun.inherited.get("prompt", prompt)
    else:
        runs = read_runs(folder / files.RUNS) if (folder / files.RUNS).exists() else iter(())
        settings = next((run.settings for run in runs if run.model == begun.model), {})
    saved = saved_defaults(options, begun.model, prompt, settings)
    is_current = saved.get("prompt") == variant.agent.setup.prompts.ref
    return {name: value for name, value in saved.items() if not (name == "prompt" and is_current)}
