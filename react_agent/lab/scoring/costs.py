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
        if any(differences):
            diff, ci, p = statistics.paired_test_of_amounts(differences)
            was = fmean(before[row] for row in rows)
            changed = sum(difference != 0 for difference in differences)
            costs.append(Cost(measure, diff, ci, p, p, was, changed))
    return costs


def cost_verdicts(variant: VariantFigures, baseline: VariantFigures) -> Iterator[str]:
    for cost in variant.costs:
        if cost.p_holm < statistics.ALPHA:
            verb = "saves" if cost.diff < 0 else "costs another"
            against = f"against {baseline.wording} ({p_in_words(cost)})"
            yield f"{variant.wording} {verb} {amount_in_words(cost)}, {against}."


def amount_in_words(cost: Cost) -> str:
    amount = format(abs(cost.diff), ",.0f" if cost.measure == "tokens" else ".1f")
    return f"{amount} {cost.measure.replace('_', ' ')} a question"


def saving_between(baseline: VariantFigures, variant: VariantFigures) -> Saving | None:
    """Return the saving of one over the other, if the score cannot tell them apart."""
    score = variant.vs_baseline
    cost = next(filter(_matters, variant.costs), None)
    if not (score and cost and baseline.ranked and variant.ranked):
        return None
    if score.verdict in ("better", "worse"):
        return None
    is_cheaper = cost.diff < 0
    # Giving up is cheap too. So the cheaper one may trail only by a little, or by one question.
    lead = score.diff if is_cheaper else -score.diff
    has_a_fall = variant.fell if is_cheaper else variant.rose
    if round(lead + max(NEGLIGIBLE, 1 / score.n), 9) < 0 or has_a_fall:
        return None
    return Saving(variant, baseline, cost) if is_cheaper else Saving(baseline, variant, cost)


def deciding_saving(variants: list[VariantFigures]) -> Saving | None:
    """Return the largest saving on the baseline, or else the baseline's if it beats every rival."""
    baseline, *others = variants
    rivals = [each for each in others if not (each.vs_baseline and each.vs_baseline.is_worse)]
    savings = [saving for rival in rivals if (saving := saving_between(baseline, rival))]
    gains = [saving for saving in savings if saving.dearer is baseline]
    if gains:
        return min(gains, key=lambda gain: (MEASURES.index(gain.cost.measure), gain.cost.diff))
    return savings[0] if savings and len(savings) == len(rivals) else None


def _matters(cost: Cost) -> bool:
    """Any shorter text saves a token or two on every question, which is no reason to take it."""
    is_large = cost.measure != "tokens" or abs(cost.diff) >= NEGLIGIBLE * cost.before
    return cost.p_holm < statistics.ALPHA and is_large
