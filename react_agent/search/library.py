"""Search that needs no key: the catalogue, NDL Search and Open Library."""

from react_agent.books import finder
from react_agent.books.book import Book
from react_agent.books.catalogue import nickname
from react_agent.books.lookup import BookSources
from react_agent.search.backends import MAX_HITS, Backend, Hit
from react_agent.support.errors import Unavailable


def library_search(book_sources: BookSources, fallback: Backend | None, query: str) -> list[Hit]:
    resolution, failures, *_ = finder.search(book_sources, query)
    hits = [_hit(match.book) for match in resolution.matches[:MAX_HITS]]
    if not hits and fallback:
        try:
            hits = fallback(query)
        except Unavailable as error:
            failures.append(str(error))
    if not hits and failures:
        raise Unavailable(" ".join(failures))
    return hits


def _hit(book: Book) -> Hit:
    title = f"{book.full_title} ({nickname(book)})" if nickname(book) else book.full_title
    facts = (f"ISBN {book.isbn}", *book.authors[:3], book.publisher, book.published)
    return Hit(title, f"{', '.join(filter(None, facts))} [{book.credit}]", book)
