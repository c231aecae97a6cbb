"""Which notes answer a question. Each function gives positions in the list, best first."""

import math
from collections.abc import Sequence
from itertools import chain, zip_longest


def by_meaning(query: Sequence[float], notes: Sequence[Sequence[float]]) -> list[int]:
    def similarity(index: int) -> float:
        product = sum(a * b for a, b in zip(query, notes[index], strict=True))
        return product / (math.hypot(*notes[index]) or 1)

    return sorted(range(len(notes)), key=similarity, reverse=True)


def interleave(*rankings: Sequence[int]) -> list[int]:
    """Merge rankings, so that the best of each is among the first."""
    return [index for index in dict.fromkeys(chain(*zip_longest(*rankings))) if index is not None]
