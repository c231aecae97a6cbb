"""Intervals and tests. Each input holds one number a question: its share of right runs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

ALPHA = 0.05
_Z = float(stats.norm.ppf(1 - ALPHA / 2))
_RESAMPLES = 9999


class Comparison(NamedTuple):
    diff: float
    ci: tuple[float, float]
    p: float


def accuracy_interval(shares: Sequence[float]) -> tuple[float, float]:
    """Wilson's interval. Repeats can only lower the variance that it assumes."""
    n, mean = len(shares), float(np.mean(shares))
    centre = (mean + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
    half = _Z * (mean * (1 - mean) / n + _Z**2 / (4 * n**2)) ** 0.5 / (1 + _Z**2 / n)
    return max(0.0, min(centre - half, mean)), min(1.0, max(centre + half, mean))


def compare(baseline: Sequence[float], variant: Sequence[float]) -> Comparison:
    differences = np.subtract(variant, baseline, dtype=float)
    diff = float(differences.mean())
    # Bonett and Price: one made-up disagreement each way keeps a small sample's interval honest.
    padded = np.append(differences, [1, -1])
    centre, half = float(padded.mean()), _Z * float(padded.std()) / len(padded) ** 0.5
    interval = max(-1.0, min(centre - half, diff)), min(1.0, max(centre + half, diff))
    return Comparison(diff, interval, _p_value([float(d) for d in differences if abs(d) > 1e-9]))


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = adjusted[at] = min(1.0, max(highest, p_values[at] * (len(p_values) - rank)))
    return adjusted


def _p_value(disagreements: list[float]) -> float:
    """A sign-flip test. When all differences are of one size, that is exactly McNemar's."""
    if not disagreements:
        return 1.0
    if np.allclose(np.abs(disagreements), abs(disagreements[0])):
        return float(stats.binomtest(sum(d > 0 for d in disagreements), len(disagreements)).pvalue)
    # Flipping signs at random is drawing, for each size of difference, how many are positive.
    sizes, counts = np.unique(np.abs(disagreements).round(9), return_counts=True)
    positive = stats.binom.rvs(counts, 0.5, size=(_RESAMPLES, len(sizes)), random_state=0)
    as_far = np.abs((2 * positive - counts) @ sizes) >= abs(sum(disagreements)) - 1e-6
    return (int(as_far.sum()) + 1) / (_RESAMPLES + 1)
