"""Whether a host that searches its tools by words would find each one for its questions."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean

from react_agent.language.bm25 import Index
from react_agent.support.text import KANJI, content_words, name_words

FIRST = 5  # A host shows its model about this many of the tools that it finds.
_SHOWN_WORDS = 5
_WORD = re.compile(rf"[a-z]{{3,}}|[{KANJI}]{{2,}}|[ァ-ヺー]{{2,}}")
_POLITE = frozenset("please could would need want help some any there into about like".split())


class ToolSearch:
    """The keyword search with which a host narrows its tools before a model sees them."""

    def __init__(self, descriptions: Mapping[str, str]) -> None:
        self._texts = {t: " ".join([*name_words(t), text]) for t, text in descriptions.items()}
        self._tools, self._index = list(self._texts), Index(list(self._texts.values()))

    def ranked(self, question: str) -> list[str]:
        return [self._tools[place] for place in self._index.ranked(question)[:FIRST]]

    def findability(self, tool: str, questions: Sequence[str]) -> tuple[float | None, list[str]]:
        """Return the tool's `findable`, and the questions' words that its description `lacks`."""
        if not (questions and tool in self._texts):
            return None, []
        has, lacking = set(content_words(self._texts[tool])), Counter[str]()
        hits = [tool in self.ranked(question) for question in questions]
        for question, is_hit in zip(questions, hits, strict=True):
            for word in dict.fromkeys(_WORD.findall(question.lower())):
                if word not in _POLITE and not set(content_words(word)) <= has:
                    lacking[word] += 1 if is_hit else 2  # The words of a miss come first.
        return fmean(hits), [word for word, n in lacking.most_common(_SHOWN_WORDS) if n > 1]
