"""A folder goes on with the prompt sets that it began with, though the default has changed."""

from dataclasses import replace
from pathlib import Path

from react_agent.lab import folder as files
from react_agent.lab.manifest import StoredVariant
from react_agent.lab.spec import Spec
from react_agent.lab.variants import Variant


def with_kept_prompts(spec: Spec, folder: Path) -> Spec:
    """Give each variant the folder's version of its set, unless the spec names a version."""
    if not (folder / files.MANIFEST).exists():
        return spec
    stored = files.read_manifest(folder).variants
    variants = [_with_kept_prompt(variant, stored) for variant in spec.variants]
    return replace(spec, variants=variants)


def _with_kept_prompt(variant: Variant, stored: list[StoredVariant]) -> Variant:
    on_its_model = [each for each in stored if each.model == variant.agent.model_name]
    if not on_its_model:
        return variant
    namesakes = [each for each in on_its_model if each.wording == variant.wording]
    # A new variant follows its baseline, or it would differ in more than its wording.
    begun = namesakes[0] if namesakes else on_its_model[0]
    if not begun.fingerprint or not _asked_for_the_same(variant, begun):
        return variant
    agent = variant.agent.keeping_prompt(begun.options["prompt"])
    return replace(variant, agent=agent, has_kept_prompt=agent is not variant.agent)


def _asked_for_the_same(variant: Variant, begun: StoredVariant) -> bool:
    """Tell whether only a release can have changed the set. The default follows the tools too."""
    if variant.agent.options.prompt:
        return True
    setup = variant.agent.setup
    family = setup.prompts.ref.partition("@")[0]
    is_same_family = begun.options["prompt"].startswith(f"{family}@")
    has_same_tools = begun.options["tools"] == ",".join(setup.names)
    return begun.default_prompt and (is_same_family or has_same_tools)
