"""BM25, the ranking by shared words that most keyword searches use."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from react_agent.support.text import KANA, KANJI, narrow

_JAPANESE = f"[{KANA}{KANJI}]"
_RUN = re.compile(rf"{_JAPANESE}+|(?:(?!{_JAPANESE})[^\W_])+")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|e|s)$")
_K1, _B = 1.2, 0.5


class Index:
    def __init__(self, texts: Sequence[str]) -> None:
        bags = [Counter(terms(text)) for text in texts]
        mean_length = sum(bag.total() for bag in bags) / max(len(bags), 1) or 1
        self._size = len(bags)
        self._weights: dict[str, dict[int, float]] = defaultdict(dict)
        for index, bag in enumerate(bags):
            damping = _K1 * (1 - _B + _B * bag.total() / mean_length)
            for term, count in bag.items():
                self._weights[term][index] = count / (count + damping)

    def ranked(self, query: str) -> list[int]:
        """Return the texts' positions, best first, leaving out those that share nothing."""
        scores: dict[int, float] = defaultdict(float)
        for term in dict.fromkeys(terms(query)):
            holders = self._weights.get(term, {})
            rarity = math.log(1 + (self._size - len(holders) + 0.5) / (len(holders) + 0.5))
            for index, weight in holders.items():
                scores[index] += rarity * weight
        return sorted(scores, key=scores.__getitem__, reverse=True)


def terms(text: str) -> list[str]:
    """Return English stems and, of Japanese, each pair of characters and each kanji."""
    found = []
    for run in _RUN.findall(narrow(text).casefold()):
        if re.match(_JAPANESE, run):
            found += [run[index : index + 2] for index in range(len(run) - 1)]
            found += re.findall(f"[{KANJI}]", run)
        else:
            found.append(_ENDING.sub("", run.replace("our", "or")))
    return found
