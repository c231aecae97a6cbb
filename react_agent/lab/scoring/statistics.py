"""Intervals and tests. Each input holds one number a question: its mean score.

SciPy is imported only where it is used, since a dry run should not wait for it.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev
from typing import NamedTuple

from react_agent.support.text import counted

ALPHA = 0.05
_DIGITS = 9  # Smaller differences are rounding errors.
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)


class Difference(NamedTuple):
    diff: float
    ci: tuple[float, float]
    p: float


def accuracy_interval(shares: Sequence[float]) -> tuple[float, float]:
    """Return Wilson's interval. Repeats and shares only lower the variance that it assumes."""
    n, mean = len(shares), fmean(shares)
    centre = (mean + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
    half = _Z * (mean * (1 - mean) / n + _Z**2 / (4 * n**2)) ** 0.5 / (1 + _Z**2 / n)
    return max(0.0, min(centre - half, mean)), min(1.0, max(centre + half, mean))


def paired_test(baseline: Sequence[float], variant: Sequence[float]) -> Difference:
    """Compare paired scores. The interval leaves out zero exactly when `p` is below ALPHA."""
    differences = [round(new - old, _DIGITS) for old, new in zip(baseline, variant, strict=True)]
    diff, changed = fmean(differences), [abs(each) for each in differences if each]
    # A change that is rare and large may be missing from the sample, so the interval allows for it.
    (low, high), p = _padded_test(differences, 1.0)[0], 1.0
    if changed:
        test = _sign_test if min(changed) == max(changed) else _padded_test
        bounds, p = test(differences, max(changed))
        p = max(p, 2.0 ** (1 - len(changed)))  # Chance alone agrees in sign this often.
        low, high = min(low, bounds[0]), max(high, bounds[1])
        if p < ALPHA:
            low, high = (bounds[0], high) if diff > 0 else (low, bounds[1])
    if p >= ALPHA:
        low, high = min(low, 0), max(high, 0)
    return Difference(diff, (max(-1.0, min(low, diff)), min(1.0, max(high, diff))), p)


def paired_test_of_amounts(differences: Sequence[float]) -> Difference:
    """Test differences that have no bound, on the scale of the largest of them."""
    scale = max(map(abs, differences))
    shares = [difference / scale for difference in differences]
    diff, (low, high), p = paired_test([0] * len(shares), shares)
    return Difference(diff * scale, (low * scale, high * scale), p)


def can_be_significant(changed: int) -> bool:
    """Tell whether this many changed questions could show anything, were they all to agree."""
    return bool(2.0 ** (1 - changed) < ALPHA)


def _padded_test(differences: list[float], size: float) -> tuple[tuple[float, float], float]:
    """Run a paired t-test with one made-up change of this size each way, after Bonett and Price."""
    from scipy.stats import t

    padded = [*differences, size, -size]
    centre, error = fmean(padded), stdev(padded) / math.sqrt(len(padded))
    distribution = t(len(padded) - 1)
    half = float(distribution.ppf(1 - ALPHA / 2)) * error
    return (centre - half, centre + half), float(2 * distribution.sf(abs(centre) / error))


def _sign_test(differences: list[float], size: float) -> tuple[tuple[float, float], float]:
    """Run the exact test on changes that all have one size. For size 1 it is McNemar's."""
    from scipy.stats import binomtest

    changed = sum(each != 0 for each in differences)
    exact = binomtest(sum(each > 0 for each in differences), changed)
    scale = size * changed / len(differences)
    low, high = ((2 * share - 1) * scale for share in exact.proportion_ci(1 - ALPHA))
    return (float(low), float(high)), float(exact.pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = adjusted[index] = min(1.0, max(highest, p_values[index] * (len(p_values) - rank)))
    return adjusted


def smallest_effect(questions: int, comparisons: int) -> str:
    """Say what this many questions can show at all, if every change goes one way."""
    needed, asked = int(math.log2(2 * comparisons / ALPHA)) + 1, counted(questions, "question")
    if questions < needed:
        return f"With {asked} no effect can be shown: the smallest takes {needed}."
    return (
        f"The smallest effect that {questions} questions can show is {needed * 100 / questions:.0f}"
        f" points: {needed} that change one way, and none the other."
    )
