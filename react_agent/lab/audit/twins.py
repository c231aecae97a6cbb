"""Finding the tools that are easily taken for each other, and the questions that fit two."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from rapidfuzz import fuzz

from react_agent.prompting.listing import Listing
from react_agent.support.text import content_words, fold, name_words

_MOST_TWINS = 2
_ALIKE, _NEAR = 0.15, 0.4  # These are likenesses out of 1.
_SAME_QUESTION = 85  # This is a similarity out of 100.


class Twins:
    def __init__(self, listings: Sequence[Listing]) -> None:
        self._listings = listings
        self._words = {
            each.tool.key: set(content_words(" ".join([*name_words(each.name), each.description])))
            for each in listings
        }
        tools_with = Counter(word for words in self._words.values() for word in words)
        self._weights = {word: math.log(1 + len(listings) / n) for word, n in tools_with.items()}
        self._common = {word for word, n in tools_with.items() if n >= max(3, len(listings) / 2)}

    def of(self, listing: Listing, least_likeness: float = _NEAR) -> list[Listing]:
        """Return the tools whose names and descriptions are most like this one's."""
        own = self._words[listing.tool.key]

        def likeness(other: Listing) -> float:
            theirs = self._words[other.tool.key]
            both = math.sqrt(self._weight(own) * self._weight(theirs))
            return self._weight(own & theirs) / both if both else 0

        # A tool that writes shares words with the one that shows its result, but not its requests.
        tool = listing.tool
        others = (o for o in self._listings if o.tool is not tool and o.tool.effect == tool.effect)
        nearest = sorted(others, key=likeness, reverse=True)[:_MOST_TWINS]
        return [other for other in nearest if likeness(other) >= least_likeness]

    def also_fits(
        self, question: str, listing: Listing, written: Iterable[tuple[str, str]]
    ) -> str | None:
        """Return another tool for which this question could as well have been written.

        `written` has the other questions, each with its tool. No model is asked: one that could
        tell which tool fits would set aside the very confusions that an audit looks for.
        """
        key, asked = listing.tool.key, set(content_words(question)) - self._common
        for other, tool in written:
            if tool != key and fuzz.ratio(fold(question), fold(other)) >= _SAME_QUESTION:
                return tool
        own = self._words[key]
        for twin in (twin.tool.key for twin in self.of(listing, _ALIKE)):
            theirs = self._words[twin]
            # It has words that set the twin apart, and none that set its own tool apart.
            if not asked & (own - theirs) and (asked & (theirs - own) or own == theirs):
                return twin
        return None

    def _weight(self, words: set[str]) -> float:
        return sum(self._weights[word] for word in words)
