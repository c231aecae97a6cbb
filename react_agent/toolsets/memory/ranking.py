"""Which notes answer a question. Each function gives positions in the list, best first."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest

from react_agent.support.text import KANA, KANJI, narrow

_JAPANESE = f"[{KANA}{KANJI}]"
_RUN = re.compile(rf"{_JAPANESE}+|(?:(?!{_JAPANESE})[^\W_])+")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|e|s)$")
_K1, _B = 1.2, 0.5


def by_words(query: str, notes: Sequence[str]) -> list[int]:
    """Rank notes by BM25, leaving out those that share nothing with the query."""
    bags = [Counter(_terms(note)) for note in notes]
    mean_length = sum(bag.total() for bag in bags) / len(bags) or 1
    scores: dict[int, float] = {}
    for term in dict.fromkeys(_terms(query)):
        holders = [index for index, bag in enumerate(bags) if term in bag]
        rarity = math.log(1 + (len(bags) - len(holders) + 0.5) / (len(holders) + 0.5))
        for index in holders:
            count, length = bags[index][term], bags[index].total() / mean_length
            weight = count / (count + _K1 * (1 - _B + _B * length))
            scores[index] = scores.get(index, 0) + rarity * weight
    return sorted(scores, key=lambda index: -scores[index])


def by_meaning(query: Sequence[float], notes: Sequence[Sequence[float]]) -> list[int]:
    def similarity(index: int) -> float:
        product = sum(a * b for a, b in zip(query, notes[index], strict=True))
        return product / (math.hypot(*notes[index]) or 1)

    return sorted(range(len(notes)), key=similarity, reverse=True)


def interleave(*rankings: Sequence[int]) -> list[int]:
    """Merge rankings, so that the best of each is among the first."""
    return [index for index in dict.fromkeys(chain(*zip_longest(*rankings))) if index is not None]


def _terms(text: str) -> list[str]:
    """Return English stems and, of Japanese, each pair of characters and each kanji."""
    terms = []
    for run in _RUN.findall(narrow(text).casefold()):
        if re.match(_JAPANESE, run):
            terms += [run[index : index + 2] for index in range(len(run) - 1)]
            terms += re.findall(f"[{KANJI}]", run)
        else:
            terms.append(_ENDING.sub("", run.replace("our", "or")))
    return terms
