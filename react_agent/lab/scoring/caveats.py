"""What a reader must know beside the advice: failures, and reasons for doubt."""

from collections.abc import Iterator

from react_agent.core.run import NO_TOOL
from react_agent.lab.manifest import Manifest
from react_agent.lab.scoring.figures import Fall, ModelFigures, VariantFigures
from react_agent.lab.scoring.results import Results
from react_agent.support.text import clip, counted


def on_model(model: ModelFigures, models: list[ModelFigures], sentence: str) -> str:
    """Put the model's name before a sentence, if there are several models."""
    if len(models) > 1:
        return f"On {model.model}: {sentence}"
    return sentence


def failures(model: ModelFigures) -> Iterator[str]:
    """Yield what fails the experiment on this model: its failed gates, and its outages."""
    yield from (gate.failure for gate in model.gates if gate.failure)
    if outages := sum(variant.outages for variant in model.variants):
        yield f"{counted(outages, 'run')} had an outage and went unscored. Run again to retry."


def caveats(model: ModelFigures, manifest: Manifest) -> Iterator[str]:
    """Yield the reasons to doubt the figures of one model."""
    stored_by_key = {variant.key: variant for variant in manifest.variants}
    tuned_gains = []
    for variant in model.variants:
        stored = stored_by_key[variant.model, variant.wording]
        if variant.outages:
            yield _outages_in_words(variant)
        if stored.ablation or manifest.runs == 0:
            continue
        yield from _caveats_of_score(variant)
        if stored.tuned and variant.vs_baseline and variant.vs_baseline.diff > 0:
            tuned_gains.append(variant.wording)
    if tuned_gains:
        yield (
            f"The gain of {', '.join(tuned_gains)} is on the questions that you were looking at. "
            "Add new ones to see whether it holds."
        )


def _outages_in_words(variant: VariantFigures) -> str:
    outages = counted(variant.outages, "outage")
    unranked = "" if variant.ranked else ", so it is not ranked"
    cause = clip(variant.outage_cause or "A service could not answer.", 300)
    return f"{variant.wording} had {outages}{unranked}. The first: {cause}"


def _caveats_of_score(variant: VariantFigures) -> Iterator[str]:
    name = variant.wording
    if variant.held:
        yield (
            f"In {name}, a check held the call in {counted(variant.held, 'run')}, and a held "
            "call scores 0. To judge the descriptions alone, use a prompt set with no checks, "
            "such as tools@4."
        )
    if not (variant.ranked or variant.outages):
        yield f"{name} has not been scored on every question, so it is not ranked."
    for tool in variant.fell[:3]:
        yield f"Note that {fall_in_words(name, tool)}"


def general_caveats(models: list[ModelFigures], results: Results) -> list[str]:
    """Return the reasons for doubt that concern the whole experiment."""
    first, *others = models
    overlaps = first.by_tool.overlaps if first.by_tool else []
    found = [
        f"The scopes of {one} and {other} overlap: the questions cannot tell them apart."
        for one, other in overlaps
    ]
    if count := len(results.doubtful):
        found.append(f"Not scored, but in the report: {counted(count, 'doubtful question')}.")
    if results.manifest.is_audit and first.variants[0].n and not others:
        found.append(
            f"These scores are for the model {first.model}. The effect of a wording carries over "
            "to other models, but which tools are mixed up does only in part."
        )
    return found


def fall_in_words(variant: str, tool: Fall) -> str:
    if tool.name == NO_TOOL:
        subject = "the questions that no tool fits fall"
    else:
        subject = f"{tool.name} falls"
    return f"in {variant}, {subject} from {tool.was:.0%} to {tool.now:.0%}."
