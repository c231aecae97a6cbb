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

_USUAL_CALLS = 3  # A search, a lookup and the answer.
_USUAL_REPLY_TOKENS = 60
_SAMPLED_PROMPTS = 50


def describe_plan(spec: Spec) -> Iterator[str]:
    """Yield each baseline's prompt, how the other variants differ, and the size of the work."""
    manifest = manifest_of(spec, Path())
    for baseline, *others in manifest.by_model():
        yield f"== {manifest.title(baseline)} (baseline)\n{baseline.first_prompt}\n"
        for other in others:
            yield f"== {manifest.title(other)}\n{_differences(baseline, other)}\n"

    questions = len(spec.questions)
    repeats = spec.runs_a_question
    runs = counted(manifest.runs or 0, "run")
    factors = [
        counted(len(spec.variants), "variant"),
        counted(questions, "question"),
        counted(repeats, "repeat"),
    ]
    yield f"{runs}: {' × '.join(factors)}"

    tokens_a_question = sum(_tokens_a_run(variant, spec) for variant in spec.variants)
    tokens = tokens_a_question * questions * repeats
    is_one_call = all(variant.agent.setup.first_call for variant in spec.variants)
    calls = "1 model call" if is_one_call else f"{_USUAL_CALLS} model calls"
    yield f"About {tokens:,.0f} tokens, at {calls} a run."

    rows = {row_id(text, meta) for text, meta in spec.questions}
    comparisons = max(len(others), 1)
    yield smallest_effect(len(rows), comparisons)


def _differences(baseline: StoredVariant, variant: StoredVariant) -> str:
    """List the options that differ, and then the difference in what the model reads."""
    lines = []
    for name, after in variant.options.items():
        before = baseline.options[name]
        if before != after:
            lines.append(f"{name}: {before} → {after}")
    lines.append(_text_difference(baseline, variant))
    return "\n".join(lines)


def _text_difference(baseline: StoredVariant, variant: StoredVariant) -> str:
    prompt_diff = difference(
        baseline.first_prompt, variant.first_prompt, baseline.wording, variant.wording
    )
    if prompt_diff:
        return prompt_diff

    # The first question's own tools may not include the one that changed.
    diffs = []
    for key, new_text in variant.descriptions.items():
        old_text = baseline.descriptions.get(key, "")
        old_name = f"{key} ({baseline.wording})"
        new_name = f"{key} ({variant.wording})"
        if diff := difference(old_text, new_text, old_name, new_name):
            diffs.append(diff)
    return "\n".join(diffs) or "The first prompt is the same."


def _tokens_a_run(variant: Variant, spec: Spec) -> float:
    """Estimate the tokens of one run, from the prompts of the first questions."""
    agent = variant.agent
    prompt_sizes = []
    for text, meta in spec.questions[:_SAMPLED_PROMPTS]:
        setup = agent.setup_for(tools_of(meta))
        prompt = first_prompt(agent, text, setup)
        prompt_sizes.append(estimate_tokens(prompt, at_most=True))
    calls = 1 if agent.setup.first_call else _USUAL_CALLS
    tokens_a_call = fmean(prompt_sizes) + _USUAL_REPLY_TOKENS * calls
    return calls * tokens_a_call
