"""Putting first the hits that fit a query, since a model takes the first ISBN that it sees."""

import re

from rapidfuzz import fuzz

from react_agent.books import isbn as isbns
from react_agent.books.query import keywords
from react_agent.books.titles import key
from react_agent.search.hits import Hit
from react_agent.support.text import narrow

_READ = 2000  # In characters of a hit. Some services send a whole page.
_AFTER_TITLE = re.compile(r"[|/(:]| [-–—] | by ")


def ranked(hits: list[Hit], query: str) -> list[Hit]:
    """Sort web hits by their fit. A catalogue's hits are in the resolver's order already."""
    if any(hit.book for hit in hits):
        return hits
    wanted = _title_in(_keywords_key(query), hits)
    pairs = {wanted[at : at + 2] for at in range(max(len(wanted) - 1, 1))}

    def fit(hit: Hit) -> tuple[bool, float, float]:
        text = f"{hit.title} {hit.snippet}"[:_READ]
        letters = key(text)
        shared = sum(pair in letters for pair in pairs) / len(pairs)
        # A sequel holds every word of the query too, but its title has more.
        title = _title_of(hit)
        likeness = fuzz.ratio(wanted, _keywords_key(title)) / 100
        is_useful = shared > 0.5 and bool(isbns.find(text))
        return is_useful, 2 * shared + likeness, fuzz.ratio(key(query), key(title))

    return sorted(hits, key=fit, reverse=True)


def _keywords_key(text: str) -> str:
    return key(" ".join(keywords(text)))


def _title_in(words: str, hits: list[Hit]) -> str:
    """Shorten a sentence to the longest title that it holds, unless a page has all its words."""
    if any(words in key(hit.snippet[:_READ]) for hit in hits):
        return words
    titles = (_keywords_key(_title_of(hit)) for hit in hits)
    return max((title for title in titles if title[1:] and title in words), key=len, default=words)


def _title_of(hit: Hit) -> str:
    return _AFTER_TITLE.split(narrow(hit.title[:_READ]))[0]
