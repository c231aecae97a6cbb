"""What a reader must know beside the advice: failures, and reasons for doubt."""

from collections.abc import Iterator

from react_agent.core.run import NO_TOOL
from react_agent.lab.manifest import Manifest
from react_agent.lab.scoring.figures import Fall, ModelFigures
from react_agent.lab.scoring.results import Results
from react_agent.support.text import clip, counted


def on_model(model: ModelFigures, models: list[ModelFigures], sentence: str) -> str:
    return f"On {model.model}: {sentence}" if len(models) > 1 else sentence


def failures(model: ModelFigures) -> Iterator[str]:
    yield from (gate.failure for gate in model.gates if gate.failure)
    if outages := sum(variant.outages for variant in model.variants):
        yield f"{counted(outages, 'run')} had an outage and went unscored. Run again to retry."


def caveats(model: ModelFigures, manifest: Manifest) -> Iterator[str]:
    stored, tuned = {variant.key: variant for variant in manifest.variants}, []
    for variant in model.variants:
        name, described = variant.wording, stored[variant.model, variant.wording]
        if variant.outages:
            unranked = "" if variant.ranked else ", so it is not ranked"
            cause = clip(variant.outage_cause or "A service could not answer.", 300)
            yield f"{name} had {counted(variant.outages, 'outage')}{unranked}. The first: {cause}"
        if described.ablation or manifest.runs == 0:
            continue
        if variant.held:
            yield (
                f"In {name}, a check held the call in {counted(variant.held, 'run')}, and a held "
                "call scores 0. To judge the descriptions alone, use a prompt set with no checks, "
                "such as tools@4."
            )
        if not (variant.ranked or variant.outages):
            yield f"{name} has not been scored on every question, so it is not ranked."
        yield from (f"Note that {fall_in_words(name, tool)}" for tool in variant.fell[:3])
        if described.tuned and variant.vs_baseline and variant.vs_baseline.diff > 0:
            tuned.append(name)
    if tuned:
        yield (
            f"The gain of {', '.join(tuned)} is on the questions that you were looking at. "
            "Add new ones to see whether it holds."
        )


def general_caveats(models: list[ModelFigures], results: Results) -> list[str]:
    first, *others = models
    found = [
        f"The scopes of {one} and {other} overlap: the questions cannot tell them apart."
        for one, other in (first.by_tool.overlaps if first.by_tool else ())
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
    is_none = tool.name == NO_TOOL
    subject = "the questions that no tool fits fall" if is_none else f"{tool.name} falls"
    return f"in {variant}, {subject} from {tool.was:.0%} to {tool.now:.0%}."
