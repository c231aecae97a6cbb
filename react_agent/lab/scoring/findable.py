"""Whether a host that searches its tools by words would find each one for its questions."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from react_agent.language.bm25 import Index
from react_agent.support.text import KANJI, content_words, name_words

FIRST = 5  # A host shows its model about this many of the tools that it finds.
_SHOWN_WORDS = 5
_WORD = re.compile(rf"[a-z]{{3,}}|[{KANJI}]{{2,}}|[ァ-ヺー]{{2,}}")
_POLITE = frozenset("please could would need want help some any there into about like".split())


def findability(
    descriptions: Mapping[str, str], questions: Mapping[str, Sequence[str]]
) -> dict[str, tuple[float | None, list[str]]]:
    """Return each tool's `findable`, and the questions' words that its description `lacks`."""
    texts = {tool: " ".join([*name_words(tool), text]) for tool, text in descriptions.items()}
    index, found = Index(list(texts.values())), {}
    for position, (tool, text) in enumerate(texts.items()):
        asked, has = questions.get(tool, ()), set(content_words(text))
        hits = [position in index.ranked(question)[:FIRST] for question in asked]
        # The words of the questions that missed come first.
        lacking = Counter(
            word
            for question, is_hit in zip(asked, hits, strict=True)
            for word in list(dict.fromkeys(_WORD.findall(question.lower()))) * (2 - is_hit)
            if word not in _POLITE and not set(content_words(word)) <= has
        )
        lacks = [word for word, count in lacking.most_common(_SHOWN_WORDS) if count > 1]
        found[tool] = sum(hits) / len(hits) if hits else None, lacks
    return found
