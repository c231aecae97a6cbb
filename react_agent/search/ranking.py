"""Putting first the hits that fit a query, since a model takes the first ISBN that it sees."""

import re

from rapidfuzz import fuzz

from react_agent.books import isbn as isbns
from react_agent.books.query import keywords
from react_agent.books.titles import key
from react_agent.search.hits import Hit
from react_agent.support.text import normalise_width

_MAX_CHARACTERS = 2000  # Of a hit. Some services send a whole page.
_AFTER_TITLE = re.compile(r"[|/(:]| [-–—] | by ")


def ranked(hits: list[Hit], query: str) -> list[Hit]:
    """Sort web hits by their fit. A catalogue's hits are in the resolver's order already."""
    if any(hit.book for hit in hits):
        return hits
    wanted = _title_in(_keywords_key(query), hits)
    pair_count = max(len(wanted) - 1, 1)
    pairs = {wanted[start : start + 2] for start in range(pair_count)}

    def fit(hit: Hit) -> tuple[bool, float, float]:
        text = f"{hit.title} {hit.snippet}"[:_MAX_CHARACTERS]
        letters = key(text)
        shared_pairs = [pair for pair in pairs if pair in letters]
        coverage = len(shared_pairs) / len(pairs)
        # A sequel holds every word of the query too, but its title has more.
        title = _title_of(hit)
        likeness = fuzz.ratio(wanted, _keywords_key(title)) / 100
        is_useful = coverage > 0.5 and bool(isbns.find(text))
        score = 2 * coverage + likeness
        tie_breaker = fuzz.ratio(key(query), key(title))
        return is_useful, score, tie_breaker

    return sorted(hits, key=fit, reverse=True)


def _keywords_key(text: str) -> str:
    return key(" ".join(keywords(text)))


def _title_in(words: str, hits: list[Hit]) -> str:
    """Shorten a sentence to the longest title that it holds, unless a page has all its words."""
    for hit in hits:
        if words in key(hit.snippet[:_MAX_CHARACTERS]):
            return words
    titles = [_keywords_key(_title_of(hit)) for hit in hits]
    contained = [title for title in titles if len(title) > 1 and title in words]
    return max(contained, key=len, default=words)


def _title_of(hit: Hit) -> str:
    """Return a page's title without the subtitle, the author or the site that follows it."""
    page_title = normalise_width(hit.title[:_MAX_CHARACTERS])
    return _AFTER_TITLE.split(page_title)[0]
