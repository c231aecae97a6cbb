"""What an experiment would ask, cost and be able to show, with no model."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from react_agent.agent.asking import first_prompt
from react_agent.lab.folder import manifest_of
from react_agent.lab.labels import row_id, tools_of
from react_agent.lab.manifest import StoredVariant
from react_agent.lab.scoring.statistics import smallest_effect
from react_agent.lab.spec import Spec
from react_agent.lab.variants import Variant
from react_agent.models.protocol import estimate_tokens
from react_agent.support.text import counted, difference

_USUAL_CALLS = 3  # These are a search, a lookup and the answer.
_USUAL_REPLY_TOKENS = 60
_SAMPLED_PROMPTS = 50


def describe_plan(spec: Spec) -> Iterator[str]:
    manifest = manifest_of(spec, Path())
    for baseline, *others in manifest.by_model():
        yield f"== {manifest.title(baseline)} (baseline)\n{baseline.first_prompt}\n"
        for other in others:
            yield f"== {manifest.title(other)}\n{_differences(baseline, other)}\n"
    questions, repeats = len(spec.questions), spec.runs_a_question
    factors = {"variant": len(spec.variants), "question": questions, "repeat": repeats}
    product = " × ".join(counted(number, noun) for noun, number in factors.items())
    yield f"{counted(manifest.runs or 0, 'run')}: {product}"
    tokens = sum(_tokens_a_run(variant, spec) for variant in spec.variants) * questions * repeats
    is_one_call = all(variant.agent.setup.first_call for variant in spec.variants)
    calls = "1 model call" if is_one_call else f"{_USUAL_CALLS} model calls"
    yield f"About {tokens:,.0f} tokens, at {calls} a run."
    yield smallest_effect(len({row_id(*row) for row in spec.questions}), max(len(others), 1))


def _differences(baseline: StoredVariant, variant: StoredVariant) -> str:
    before, after = baseline.options, variant.options
    lines = [f"{key}: {before[key]} → {after[key]}" for key in after if before[key] != after[key]]
    names = baseline.wording, variant.wording
    prompts = difference(baseline.first_prompt, variant.first_prompt, *names)
    # The first question's own tools may not include the one that changed.
    descriptions = [
        difference(baseline.descriptions.get(key, ""), text, *(f"{key} ({n})" for n in names))
        for key, text in variant.descriptions.items()
    ]
    text = prompts or "\n".join(filter(None, descriptions)) or "The first prompt is the same."
    return "\n".join([*lines, text])


def _tokens_a_run(variant: Variant, spec: Spec) -> float:
    agent = variant.agent
    prompts = (
        first_prompt(agent, text, agent.setup_for(tools_of(meta)))
        for text, meta in spec.questions[:_SAMPLED_PROMPTS]
    )
    calls = 1 if agent.setup.first_call else _USUAL_CALLS
    read = fmean(estimate_tokens(prompt, at_most=True) for prompt in prompts)
    return calls * (read + _USUAL_REPLY_TOKENS * calls)
