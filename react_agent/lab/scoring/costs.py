"""What a wording costs beside the baseline, and which wording that speaks for."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from react_agent.lab.manifest import StoredVariant
from react_agent.lab.scoring import statistics
from react_agent.lab.scoring.comparing import NEGLIGIBLE, p_in_words
from react_agent.lab.scoring.figures import Cost, VariantFigures
from react_agent.lab.scoring.results import Results

MEASURES = ("steps", "failed_calls", "tokens")  # In the order in which they decide.


class Saving(NamedTuple):
    """A wording that costs significantly less than another, and scores about as well."""

    cheaper: VariantFigures
    dearer: VariantFigures
    cost: Cost

    def in_words(self) -> str:
        return f"saves {amount_in_words(self.cost)} ({p_in_words(self.cost)})"


def compare_costs(results: Results, baseline: StoredVariant, variant: StoredVariant) -> list[Cost]:
    """Test each measure that differs on any question. The p-values are not yet adjusted."""
    costs = []
    for measure in MEASURES:
        before = results.measured(baseline, measure)
        after = results.measured(variant, measure)
        rows = [row for row in before if row in after]
        differences = [after[row] - before[row] for row in rows]
        if not any(differences):
            continue
        test = statistics.paired_test_of_amounts(differences)
        cost = Cost(
            measure=measure,
            diff=test.diff,
            ci=test.ci,
            p=test.p,
            p_holm=test.p,
            before=fmean(before[row] for row in rows),
            changed=sum(1 for difference in differences if difference != 0),
        )
        costs.append(cost)
    return costs


def cost_verdicts(variant: VariantFigures, baseline: VariantFigures) -> Iterator[str]:
    """Yield a sentence for each cost that differs significantly from the baseline's."""
    for cost in variant.costs:
        if cost.p_holm < statistics.ALPHA:
            verb = "saves" if cost.diff < 0 else "costs another"
            against = f"against {baseline.wording} ({p_in_words(cost)})"
            yield f"{variant.wording} {verb} {amount_in_words(cost)}, {against}."


def amount_in_words(cost: Cost) -> str:
    style = ",.0f" if cost.measure == "tokens" else ".1f"
    amount = format(abs(cost.diff), style)
    unit = cost.measure.replace("_", " ")
    return f"{amount} {unit} a question"


def saving_between(baseline: VariantFigures, variant: VariantFigures) -> Saving | None:
    """Return the saving of one over the other, if the score cannot tell them apart."""
    comparison = variant.vs_baseline
    cost = next((cost for cost in variant.costs if _matters(cost)), None)
    both_ranked = baseline.ranked and variant.ranked
    if not (comparison and cost and both_ranked):
        return None
    if comparison.verdict in ("better", "worse"):
        return None
    if cost.diff < 0:
        saving = Saving(cheaper=variant, dearer=baseline, cost=cost)
        lead = comparison.diff
        fallen_tools = variant.fell
    else:
        saving = Saving(cheaper=baseline, dearer=variant, cost=cost)
        lead = -comparison.diff
        fallen_tools = variant.rose
    # Giving up is cheap too. So the cheaper one may trail only by a little, or by one question.
    allowance = max(NEGLIGIBLE, 1 / comparison.n)
    trails_too_far = round(lead + allowance, 9) < 0
    if trails_too_far or fallen_tools:
        return None
    return saving


def deciding_saving(variants: list[VariantFigures]) -> Saving | None:
    """Return the largest saving on the baseline, or else the baseline's if it beats every rival."""
    baseline, *others = variants
    rivals = [variant for variant in others if not variant.is_worse_than_baseline]
    savings = []
    for rival in rivals:
        if saving := saving_between(baseline, rival):
            savings.append(saving)
    gains = [saving for saving in savings if saving.dearer is baseline]
    if gains:
        return min(gains, key=_largest_first)
    if savings and len(savings) == len(rivals):
        return savings[0]
    return None


def _largest_first(saving: Saving) -> tuple[int, float]:
    return MEASURES.index(saving.cost.measure), saving.cost.diff


def _matters(cost: Cost) -> bool:
    """Tell whether a difference in cost is significant, and large enough to choose by."""
    is_significant = cost.p_holm < statistics.ALPHA
    if cost.measure != "tokens":
        return is_significant
    # Any shorter text saves a token or two on every question, which is no reason to take it.
    return is_significant and abs(cost.diff) >= NEGLIGIBLE * cost.before
