"""Putting first the hits that fit a query, since a model takes the first ISBN that it sees."""

import re

from rapidfuzz import fuzz

from react_agent.books import isbn as isbns
from react_agent.books.frame import read_words
from react_agent.books.query import keywords
from react_agent.books.titles import key
from react_agent.search.backends import Hit
from react_agent.support.text import narrow

_READ = 2000  # In characters of a hit. Some services send a whole page.
_AFTER_TITLE = re.compile(r"[|/(:]| [-–—] | by ")


def ranked(hits: list[Hit], query: str) -> list[Hit]:
    """Sort web hits by their fit. A catalogue's hits are in the resolver's order already."""
    wanted = _without_question_words(query)
    pairs = {wanted[at : at + 2] for at in range(max(len(wanted) - 1, 1))}

    def fit(hit: Hit) -> tuple[bool, float, float]:
        text = f"{hit.title} {hit.snippet}"[:_READ]
        letters = key(text)
        shared = sum(pair in letters for pair in pairs) / len(pairs)
        # A sequel holds every word of the query too, but its title has more.
        title = _AFTER_TITLE.split(narrow(hit.title[:_READ]))[0]
        likeness = fuzz.ratio(wanted, _without_question_words(title)) / 100
        is_useful = shared > 0.5 and bool(isbns.find(text))
        return is_useful, 2 * shared + likeness, fuzz.ratio(key(query), key(title))

    return hits if any(hit.book for hit in hits) else sorted(hits, key=fit, reverse=True)


def _without_question_words(text: str) -> str:
    words = read_words(" ".join(keywords(text)), [])
    while words and words[-1][0] in "WOph.":  # Japanese has its particles and verbs last.
        words.pop()
    return "".join(key(word) for kind, word in words if kind != "W") or key(text)
