"""Intervals and tests. Each input holds one number a question: its share of right runs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from react_agent.lab.power import ALPHA

_Z = float(stats.norm.ppf(1 - ALPHA / 2))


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
    """The interval leaves out zero exactly when `p` is below ALPHA."""
    differences = np.subtract(variant, baseline, dtype=float)
    diff = float(differences.mean())
    # Bonett and Price: one made-up disagreement each way keeps a small sample's interval honest.
    padded = np.append(differences, [1, -1])
    centre, error = float(padded.mean()), float(padded.std()) / len(padded) ** 0.5
    low, high, p = centre - _Z * error, centre + _Z * error, 2 * stats.norm.sf(abs(centre) / error)
    changed = differences[differences != 0]
    if len(changed) and (abs(changed) == 1).all():
        # All or nothing, so McNemar's exact test applies, and its interval where that is wider.
        exact = stats.binomtest(int((changed > 0).sum()), len(changed))
        bounds = [
            (2 * share - 1) * len(changed) / len(differences)
            for share in exact.proportion_ci(1 - ALPHA)
        ]
        low, high, p = min(low, bounds[0]), max(high, bounds[1]), exact.pvalue
    return Comparison(diff, (max(-1.0, min(low, diff)), min(1.0, max(high, diff))), float(p))


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = adjusted[at] = min(1.0, max(highest, p_values[at] * (len(p_values) - rank)))
    return adjusted
