"""Putting first the hits that fit a query, since a model takes the first ISBN that it sees."""

import re

from rapidfuzz import fuzz

from react_agent.books import isbn as isbns
from react_agent.books.query import keywords
from react_agent.books.titles import key
from react_agent.search.hit import Hit
from react_agent.support.text import narrow

_READ = 2000  # In characters of a hit. Some services send a whole page.
_AFTER_TITLE = re.compile(r"[|/(:]| [-–—] | by ")


def ranked(hits: list[Hit], query: str) -> list[Hit]:
    """Sort web hits by their fit. A catalogue's hits are in the resolver's order already."""
    wanted = "".join(map(key, keywords(query)))
    pairs = {wanted[at : at + 2] for at in range(max(len(wanted) - 1, 1))}

    def fit(hit: Hit) -> tuple[bool, float]:
        text = f"{hit.title} {hit.snippet}"[:_READ]
        letters = key(text)
        shared = sum(pair in letters for pair in pairs) / len(pairs)
        # A sequel holds every word of the query too, but its title has more.
        title = "".join(map(key, keywords(_AFTER_TITLE.split(narrow(hit.title[:_READ]))[0])))
        return shared > 0.5 and bool(isbns.find(text)), 2 * shared + fuzz.ratio(wanted, title) / 100

    return hits if any(hit.book for hit in hits) else sorted(hits, key=fit, reverse=True)
