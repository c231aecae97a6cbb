"""From a query to the records that it means, for a model too small to pick among search hits."""

from collections.abc import Sequence

from react_agent.books import isbn as isbns
from react_agent.books.book import Book
from react_agent.books.finder import with_full_records
from react_agent.books.people import is_credited
from react_agent.books.resolver import Fit, resolve
from react_agent.search.hits import MAX_HITS, Hit
from react_agent.search.ranking import ranked
from react_agent.support.errors import Unavailable
from react_agent.support.text import mentions
from react_agent.toolsets.books.records import one_for_each_isbn
from react_agent.toolsets.environment import ToolEnvironment

_MAX_CANDIDATES = 20
_MAX_RECORDS = 3  # For one title.
_MAX_BY_AUTHOR = 5


def search_records(query: str, environment: ToolEnvironment) -> tuple[Book, ...]:
    """Search, look up the ISBNs in the hits, and return the records that fit the query."""
    hits = ranked(environment.search(query), query)[:MAX_HITS]
    # A catalogue's hit comes with its record. A web page has only ISBNs, which are looked up.
    pages = [f"{hit.title} {hit.snippet}" for hit in hits if not hit.book]
    page_text = "\n".join(pages)
    seen = isbns.find(f"{query}\n{page_text}")[:_MAX_CANDIDATES]
    lookups = list(environment.book_sources.lookup(seen))
    candidates = [hit.book for hit in hits if hit.book]
    candidates += [lookup.book for lookup in lookups if lookup.book]

    books = _books_that_fit(query, candidates, hits)
    failures = [lookup.message for lookup in lookups if lookup.status == "unavailable"]
    if failures and not books:
        raise Unavailable(failures[0])
    return tuple(with_full_records(environment.book_sources, books, environment.fields))


def _books_that_fit(query: str, candidates: Sequence[Book], hits: Sequence[Hit]) -> list[Book]:
    """Return the candidates that the query means, by ISBN, title, author or nickname."""
    if asked := isbns.find(query):
        return one_for_each_isbn(book for book in candidates if book.isbn in asked)
    resolution = resolve(query, candidates)
    matches = resolution.matches
    if not matches or matches[0].fit <= Fit.RELATED:
        return _nicknamed(query, candidates, hits)
    is_loose = matches[0].fit < Fit.LIKELY
    by_author = [match.book for match in matches if is_credited(query, match.book)]
    if by_author and is_loose:
        return by_author[:_MAX_BY_AUTHOR]
    # A nickname may also stand in the title of an unrelated book.
    nicknamed = _nicknamed(query, candidates, hits) if is_loose else []
    return one_for_each_isbn([*nicknamed, *resolution.best[:_MAX_RECORDS]])


def _nicknamed(query: str, candidates: Sequence[Book], hits: Sequence[Hit]) -> list[Book]:
    """Return the book that the query is a nickname of, as a list of one, or [] if there is none.

    It is the first whose title heads a web page that has the query in its snippet.
    """
    pages = [hit for hit in hits if not hit.book]
    pages = [page for page in pages if mentions(page.snippet, query)]
    for book in candidates:
        has_page = any(mentions(page.title, book.main_title) for page in pages)
        if has_page and not mentions(query, book.main_title):
            return [book]
    return []
