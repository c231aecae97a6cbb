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
    n = len(shares)
    mean = fmean(shares)
    z_squared = _Z**2
    denominator = 1 + z_squared / n
    centre = (mean + z_squared / (2 * n)) / denominator
    variance = mean * (1 - mean) / n
    correction = z_squared / (4 * n**2)
    half_width = _Z * (variance + correction) ** 0.5 / denominator
    low = min(centre - half_width, mean)
    high = max(centre + half_width, mean)
    return max(0.0, low), min(1.0, high)


def paired_test(baseline: Sequence[float], variant: Sequence[float]) -> Difference:
    """Compare paired scores. The interval leaves out zero exactly when `p` is below ALPHA."""
    pairs = zip(baseline, variant, strict=True)
    differences = [round(new - old, _DIGITS) for old, new in pairs]
    diff = fmean(differences)
    sizes = [abs(difference) for difference in differences if difference]
    # A change that is rare and large may be missing from the sample, so the interval allows for it.
    (low, high), _ = _padded_test(differences, size=1.0)
    p = 1.0
    if sizes:
        test = _sign_test if min(sizes) == max(sizes) else _padded_test
        (test_low, test_high), p = test(differences, max(sizes))
        p = max(p, _smallest_p(len(sizes)))
        low = min(low, test_low)
        high = max(high, test_high)
        # Widening must not carry a significant interval over zero.
        if p < ALPHA and diff > 0:
            low = test_low
        elif p < ALPHA:
            high = test_high
    if p >= ALPHA:
        low = min(low, 0)
        high = max(high, 0)
    low = max(-1.0, min(low, diff))
    high = min(1.0, max(high, diff))
    return Difference(diff, (low, high), p)


def paired_test_of_amounts(differences: Sequence[float]) -> Difference:
    """Test differences that have no bound, on the scale of the largest of them."""
    scale = max(map(abs, differences))
    shares = [difference / scale for difference in differences]
    zeros = [0] * len(shares)
    scaled = paired_test(zeros, shares)
    low, high = scaled.ci
    ci = (low * scale, high * scale)
    return Difference(scaled.diff * scale, ci, scaled.p)


def can_be_significant(changed: int) -> bool:
    """Tell whether this many changed questions could show anything, were they all to agree."""
    return _smallest_p(changed) < ALPHA


def _smallest_p(changed: int) -> float:
    """Return how often this many changes would all agree in sign by chance alone."""
    return 2.0 ** (1 - changed)


def _padded_test(differences: list[float], size: float) -> tuple[tuple[float, float], float]:
    """Run a paired t-test with one made-up change of this size each way, after Bonett and Price."""
    from scipy.stats import t

    padded = [*differences, size, -size]
    centre = fmean(padded)
    standard_error = stdev(padded) / math.sqrt(len(padded))
    distribution = t(len(padded) - 1)
    half_width = float(distribution.ppf(1 - ALPHA / 2)) * standard_error
    t_statistic = abs(centre) / standard_error
    p = float(2 * distribution.sf(t_statistic))
    return (centre - half_width, centre + half_width), p


def _sign_test(differences: list[float], size: float) -> tuple[tuple[float, float], float]:
    """Run the exact test on changes that all have one size. For size 1 it is McNemar's."""
    from scipy.stats import binomtest

    changed = sum(1 for difference in differences if difference != 0)
    improved = sum(1 for difference in differences if difference > 0)
    exact = binomtest(improved, changed)
    scale = size * changed / len(differences)
    lowest_share, highest_share = exact.proportion_ci(1 - ALPHA)
    low = (2 * lowest_share - 1) * scale
    high = (2 * highest_share - 1) * scale
    return (float(low), float(high)), float(exact.pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values for multiple comparisons by Holm's method, and keep their order."""
    count = len(p_values)
    smallest_first = sorted(range(count), key=lambda index: p_values[index])
    adjusted = [0.0] * count
    highest = 0.0
    for rank, index in enumerate(smallest_first):
        scaled = p_values[index] * (count - rank)
        highest = min(1.0, max(highest, scaled))
        adjusted[index] = highest
    return adjusted


def smallest_effect(questions: int, comparisons: int) -> str:
    """Say what this many questions can show at all, if every change goes one way."""
    needed = int(math.log2(2 * comparisons / ALPHA)) + 1
    if questions < needed:
        asked = counted(questions, "question")
        return f"With {asked} no effect can be shown: the smallest takes {needed}."
    points = needed * 100 / questions
    return (
        f"The smallest effect that {questions} questions can show is {points:.0f}"
        f" points: {needed} that change one way, and none the other."
    )
