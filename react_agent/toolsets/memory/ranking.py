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
    """BM25. Notes that share nothing with the query are left out."""
    bags = [Counter(_terms(note)) for note in notes]
    mean_length = sum(bag.total() for bag in bags) / len(bags) or 1
    scores: dict[int, float] = {}
    for term in dict.fromkeys(_terms(query)):
        holders = [at for at, bag in enumerate(bags) if term in bag]
        rarity = math.log(1 + (len(bags) - len(holders) + 0.5) / (len(holders) + 0.5))
        for at in holders:
            count, length = bags[at][term], bags[at].total() / mean_length
            scores[at] = scores.get(at, 0) + rarity * count / (count + _K1 * (1 - _B + _B * length))
    return sorted(scores, key=lambda at: -scores[at])


def by_meaning(query: Sequence[float], notes: Sequence[Sequence[float]]) -> list[int]:
    def similarity(at: int) -> float:
        product = sum(a * b for a, b in zip(query, notes[at], strict=True))
        return product / (math.hypot(*notes[at]) or 1)

    return sorted(range(len(notes)), key=similarity, reverse=True)


def interleave(*rankings: Sequence[int]) -> list[int]:
    """So that the best of each ranking is among the first."""
    return [at for at in dict.fromkeys(chain(*zip_longest(*rankings))) if at is not None]


def _terms(text: str) -> list[str]:
    """English stems; for Japanese, pairs of characters and each kanji, as 猫 is a whole word."""
    terms = []
    for run in _RUN.findall(narrow(text).casefold()):
        if re.match(_JAPANESE, run):
            terms += [run[at : at + 2] for at in range(len(run) - 1)]
            terms += re.findall(f"[{KANJI}]", run)
        else:
            terms.append(_ENDING.sub("", run.replace("our", "or")))
    return terms
