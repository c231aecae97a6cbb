"""BM25, the ranking by shared words that most keyword searches use."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from react_agent.support.text import KANA, KANJI, normalise_width

_JAPANESE = f"[{KANA}{KANJI}]"
_RUN = re.compile(rf"{_JAPANESE}+|(?:(?!{_JAPANESE})[^\W_])+")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|e|s)$")
_K1 = 1.2  # How soon the repeats of a term stop counting.
_B = 0.5  # How much a text's length counts against it.


class Index:
    """Texts that can be ranked by their fit to a query."""

    def __init__(self, texts: Sequence[str]) -> None:
        bags = [Counter(terms(text)) for text in texts]
        total_length = sum(bag.total() for bag in bags)
        mean_length = total_length / len(bags) if total_length else 1
        self._size = len(bags)
        self._weights: dict[str, dict[int, float]] = defaultdict(dict)
        for index, bag in enumerate(bags):
            length_factor = 1 - _B + _B * bag.total() / mean_length
            damping = _K1 * length_factor
            for term, count in bag.items():
                self._weights[term][index] = count / (count + damping)

    def ranked(self, query: str) -> list[int]:
        """Return the texts' positions, best first, leaving out those that share nothing."""
        scores: dict[int, float] = defaultdict(float)
        for term in dict.fromkeys(terms(query)):
            weights = self._weights.get(term, {})
            with_term = len(weights)
            without_term = self._size - with_term
            rarity = math.log(1 + (without_term + 0.5) / (with_term + 0.5))
            for index, weight in weights.items():
                scores[index] += rarity * weight
        return sorted(scores, key=scores.__getitem__, reverse=True)


def terms(text: str) -> list[str]:
    """Return English stems and, of Japanese, each pair of characters and each kanji."""
    found = []
    for run in _RUN.findall(normalise_width(text).casefold()):
        if re.match(_JAPANESE, run):
            for start in range(len(run) - 1):
                found.append(run[start : start + 2])
            found += re.findall(f"[{KANJI}]", run)
        else:
            american_spelling = run.replace("our", "or")
            found.append(_ENDING.sub("", american_spelling))
    return found
