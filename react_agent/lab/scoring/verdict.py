"""What an experiment's figures mean. The terminal, both pages and the exit status all show this."""

from msgspec.structs import replace

from react_agent.lab.manifest import Manifest, Rewrites
from react_agent.lab.scoring import audit_advice, wording_advice
from react_agent.lab.scoring.caveats import on_model
from react_agent.lab.scoring.comparing import NEGLIGIBLE
from react_agent.lab.scoring.costs import deciding_saving
from react_agent.lab.scoring.figures import Advice, ModelFigures, VariantFigures
from react_agent.support.text import counted

BEST = "best"  # The optimiser's variant with the rewrites that it recommends.
_NAMED_FAILURES = 3


def advise(models: list[ModelFigures], manifest: Manifest) -> Advice:
    """Decide on all the models. A failed gate comes first, and then an outage."""
    if advice := _of_failed_gate(models):
        return advice
    outages = 0
    for model in models:
        outages += sum(variant.outages for variant in model.variants)
    if outages:
        finding = f"{counted(outages, 'run')} had an outage, so there is no verdict yet."
        return Advice(finding, "Run it again, once the cause below is fixed.")
    if manifest.optimizer:
        return _of_rewrites(models, manifest.optimizer)
    return _of_all_models(models, manifest)


def is_a_gain(models: list[ModelFigures], wording: str) -> bool:
    """Tell whether a rewrite is better than the start on some model, and does harm on none."""
    variants = [model.variant(wording) for model in models]
    if not all(_is_harmless(variant) for variant in variants):
        return False
    return any(variant.is_better_than_baseline for variant in variants)


def _is_harmless(variant: VariantFigures) -> bool:
    """Tell whether a variant is fully scored, and falls neither overall nor for any tool."""
    comparison = variant.vs_baseline
    if not comparison or not variant.ranked or variant.fell:
        return False
    return not comparison.is_worse and comparison.diff > -NEGLIGIBLE


def _of_failed_gate(models: list[ModelFigures]) -> Advice | None:
    """Name the failures of the first model whose gate failed, if there is one."""
    for index, model in enumerate(models):
        failed = [gate for gate in model.gates if gate.failure]
        if not failed:
            continue
        named = failed[:_NAMED_FAILURES]
        causes = [str(gate.failure).splitlines()[0] for gate in named]
        if more := failed[_NAMED_FAILURES:]:
            causes.append(f"{len(more)} more are listed below.")
        cause = on_model(model, models, " ".join(causes))
        return Advice(
            f"The gate failed. {cause}",
            "Read the questions behind this before you accept the change.",
            focus=failed[0].variant,
            model=index,
        )
    return None


def _of_all_models(models: list[ModelFigures], manifest: Manifest) -> Advice:
    """Join the findings of every model. There is a winner only if their advice agrees."""
    by_model = [_of_one_model(model, manifest) for model in models]
    findings = []
    for model, advice in zip(models, by_model, strict=True):
        findings.append(on_model(model, models, advice.finding))
    passed = "The gate passed. " if models[0].gates else ""
    joined = replace(by_model[0], finding=passed + " ".join(findings))
    if all(advice.next == joined.next for advice in by_model):
        return joined
    next_step = "The models differ, so go by the one that you deploy."
    return replace(joined, next=next_step, winner=None, rival=None)


def _of_one_model(model: ModelFigures, manifest: Manifest) -> Advice:
    """Pick the kind of advice that fits the experiment."""
    variants = model.variants
    if not any(variant.n for variant in variants):
        return audit_advice.of_nothing_scored(model, manifest)
    if advice := wording_advice.of_saved_runs(model):
        return advice
    first_group = manifest.by_model()[0]
    besides_baseline = first_group[1:]
    if besides_baseline and all(variant.ablation for variant in besides_baseline):
        return wording_advice.of_sentences(model)
    has_a_gain = any(variant.is_better_than_baseline for variant in variants)
    saving = None if has_a_gain else deciding_saving(variants)
    if saving:
        return wording_advice.of_a_saving(saving, manifest)
    if model.best:
        return wording_advice.of_variants(model, model.best)
    if manifest.audit and variants[0].n and model.by_tool:
        return audit_advice.of_audit(model.by_tool)
    only = max(variants, key=lambda variant: (variant.ranked, variant.n))
    return Advice(
        f"{only.wording} scores {only.accuracy:.0%} on {counted(only.n, 'question')}.",
        "Read the failures below, and add a variant that might mend them.",
    )


def _of_rewrites(models: list[ModelFigures], rewrites: Rewrites) -> Advice:
    """Say whether to take the optimiser's rewrites."""
    keep = "Keep your descriptions."
    if not (rewrites.changed or rewrites.rejected):
        return Advice("No description was rewritten, so they stay as they were.", keep)
    unseen = counted(models[0].variants[0].n, "unseen question")
    if not (rewrites.changed and is_a_gain(models, BEST)):
        keys = ", ".join(rewrites.changed + rewrites.rejected)
        finding = f"On {unseen}, no rewrite is a clear gain that does no harm. Tried: {keys}."
        return Advice(finding, f"{keep} A stronger --rewriter may do better.")

    outcomes = []
    for model in models:
        best = model.variant(BEST)
        if best.is_better_than_baseline:
            outcome = "beats the start"
        else:
            outcome = "cannot be told from the start"
        if len(models) > 1:
            outcome += f" on {model.model}"
        scores = wording_advice.scores_in_words(best, model.variants[0])
        outcomes.append(f"{outcome}, {scores}")
    finding = (
        f"On {unseen}, the rewrite of {', '.join(rewrites.changed)} {', and '.join(outcomes)}. "
        f"It changes the prompt by {rewrites.tokens_added:+} tokens."
    )
    if rewrites.rejected:
        finding += f" The rewrite of {', '.join(rewrites.rejected)} is not recommended."
    next_step = "Check that the new wording is true, and copy it from changes.json."
    return Advice(finding, next_step, winner=BEST, focus=BEST)
