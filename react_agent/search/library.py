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

_UNSURE_HITS = 3  # How many of the libraries' hits are kept ahead of the web's.


def library_search(book_sources: BookSources, web: Backend | None, query: str) -> list[Hit]:
    """Search the libraries and, if they have no sure match, the web too."""
    if not book_sources.offline:
        book = _sure_in_the_sample(query, book_sources)
        if book:
            return [_hit(book)]
    findings = finder.search(book_sources, query)
    matches = findings.resolution.matches
    failures = findings.failures
    hits = [_hit(match.book) for match in matches[:MAX_HITS]]
    if web and not _has_a_sure_match(matches, query):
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
    without_repeats = dict.fromkeys([*fitting, *books])
    return [_hit(book) for book in without_repeats]


def _sure_in_the_sample(query: str, book_sources: BookSources) -> Book | None:
    """Return the sample book that the query surely means, in its cached form if that is fresh."""
    sample_books = [sample.book for sample in samples().values()]
    resolution = resolve(query, sample_books)
    if not resolution.certain:
        return None
    (book,) = resolution.best
    for cached in book_sources.catalogue.get([book.isbn]).values():
        if cached.fresh:
            return cached.book
    return book


def _has_a_sure_match(matches: Sequence[Match], query: str) -> bool:
    """Tell whether the query is some record's whole title, or its author's name."""
    for match in matches:
        if match.fit == Fit.EXACT or is_credited(query, match.book):
            return True
    return False


def _hit(book: Book) -> Hit:
    title = book.full_title
    if known_as := nickname(book):
        title += f" ({known_as})"
    facts = [f"ISBN {book.isbn}"]
    # The sample stands in for the web, whose pages give no more than the ISBN of a record.
    if book.source != "sample":
        details = [*book.authors[:3], book.publisher, book.published]
        facts += [detail for detail in details if detail]
    snippet = f"{', '.join(facts)} [{book.credit}]"
    return Hit(title, snippet, book)
