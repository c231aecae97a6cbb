"""Intervals and tests. Each input holds one number a question: its mean score."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from react_agent.lab.scoring.power import ALPHA

_DIGITS = 9  # Smaller differences are rounding errors.
_Z = float(stats.norm.ppf(1 - ALPHA / 2))


class Comparison(NamedTuple):
    diff: float
    ci: tuple[float, float]
    p: float


def accuracy_interval(shares: Sequence[float]) -> tuple[float, float]:
    """Return Wilson's interval. Repeats and shares only lower the variance that it assumes."""
    n, mean = len(shares), float(np.mean(shares))
    centre = (mean + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
    half = _Z * (mean * (1 - mean) / n + _Z**2 / (4 * n**2)) ** 0.5 / (1 + _Z**2 / n)
    return max(0.0, min(centre - half, mean)), min(1.0, max(centre + half, mean))


def compare(baseline: Sequence[float], variant: Sequence[float]) -> Comparison:
    """Compare paired scores. The interval leaves out zero exactly when `p` is below ALPHA."""
    differences = np.subtract(variant, baseline, dtype=float).round(_DIGITS)
    diff, changed = float(differences.mean()), differences[differences != 0]
    # A change that is rare and large may be missing from the sample, so the interval allows for it.
    (low, high), p = _padded_test(differences, 1.0)[0], 1.0
    if len(changed):
        size = float(abs(changed).max())
        is_all_or_nothing = bool((abs(changed) == size).all())
        bounds, p = (_sign_test if is_all_or_nothing else _padded_test)(differences, size)
        p = max(p, 2.0 ** (1 - len(changed)))  # Chance alone agrees in sign this often.
        low, high = min(low, bounds[0]), max(high, bounds[1])
        if p < ALPHA:
            low, high = (bounds[0], high) if diff > 0 else (low, bounds[1])
    if p >= ALPHA:
        low, high = min(low, 0), max(high, 0)
    return Comparison(diff, (max(-1.0, min(low, diff)), min(1.0, max(high, diff))), p)


def _padded_test(differences: Any, size: float) -> tuple[tuple[float, float], float]:
    """Run a paired t-test with one made-up change of this size each way, after Bonett and Price."""
    padded = np.append(differences, [size, -size])
    centre, error = float(padded.mean()), float(stats.sem(padded))
    distribution = stats.t(len(padded) - 1)
    half = float(distribution.ppf(1 - ALPHA / 2)) * error
    return (centre - half, centre + half), float(2 * distribution.sf(abs(centre) / error))


def _sign_test(differences: Any, size: float) -> tuple[tuple[float, float], float]:
    """Run the exact test on changes that all have one size. For size 1 it is McNemar's."""
    changed = int((differences != 0).sum())
    exact = stats.binomtest(int((differences > 0).sum()), changed)
    scale = size * changed / len(differences)
    low, high = ((2 * share - 1) * scale for share in exact.proportion_ci(1 - ALPHA))
    return (float(low), float(high)), float(exact.pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = adjusted[index] = min(1.0, max(highest, p_values[index] * (len(p_values) - rank)))
    return adjusted
