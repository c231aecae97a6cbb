"""Searches that give records: the catalogue with NDL Search and Open Library, and Google Books."""

from collections.abc import Sequence

from react_agent.books import finder
from react_agent.books.book import Book
from react_agent.books.catalogue import nickname, samples
from react_agent.books.lookup import BookSources
from react_agent.books.people import is_credited
from react_agent.books.resolver import Fit, Match, resolve
from react_agent.books.sources.source import Searchable
from react_agent.search.hits import MAX_HITS, Backend, Hit
from react_agent.search.ranking import ranked
from react_agent.support.errors import Unavailable

_UNSURE_HITS = 3  # This many stand before the web's.


def library_search(book_sources: BookSources, web: Backend | None, query: str) -> list[Hit]:
    """Search the libraries and, if they have no sure match, the web too."""
    if not book_sources.offline and (book := _sure_in_the_sample(query, book_sources)):
        return [_hit(book)]
    resolution, failures, *_ = finder.search(book_sources, query)
    hits = [_hit(match.book) for match in resolution.matches[:MAX_HITS]]
    if web and not _has_a_sure_match(resolution.matches, query):
        try:
            if pages := ranked(web(query), query):
                hits = hits[:_UNSURE_HITS] + pages
        except Unavailable as error:
            failures.append(str(error))
    if not hits and failures:
        raise Unavailable(" ".join(failures))
    return hits


def source_search(source: Searchable, query: str) -> list[Hit]:
    """Search one source. The records that fit come first, and the rest keep its own order."""
    books = source.search([query])
    fitting = [match.book for match in resolve(query, books).matches]
    return [_hit(book) for book in dict.fromkeys([*fitting, *books])]


def _sure_in_the_sample(query: str, book_sources: BookSources) -> Book | None:
    resolution = resolve(query, [sample.book for sample in samples().values()])
    if not resolution.certain:
        return None
    (book,) = resolution.best
    cached = book_sources.catalogue.get([book.isbn]).values()
    return next((kept.book for kept in cached if kept.fresh), book)


def _has_a_sure_match(matches: Sequence[Match], query: str) -> bool:
    """Tell whether the query is some record's whole title, or its author's name."""
    return any(match.fit == Fit.EXACT or is_credited(query, match.book) for match in matches)


def _hit(book: Book) -> Hit:
    title = f"{book.full_title} ({nickname(book)})" if nickname(book) else book.full_title
    facts = [f"ISBN {book.isbn}", *book.authors[:3], book.publisher, book.published]
    if book.source == "sample":  # It stands in for the web, where a page is no record.
        facts = facts[:1]
    return Hit(title, f"{', '.join(filter(None, facts))} [{book.credit}]", book)
