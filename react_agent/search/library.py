"""Search that needs no key: the catalogue, NDL Search and Open Library."""

from collections.abc import Callable

from react_agent.books import isbn as isbns
from react_agent.books.book import CREDITS, Book
from react_agent.books.library import Library
from react_agent.search.hit import MAX_HITS, Hit
from react_agent.search.ranking import covers, keywords, nickname, rank
from react_agent.support.errors import Unavailable
from react_agent.support.threads import start

_MAX_WORDS = 20


class LibrarySearch:
    def __init__(
        self, library: Library, fallback: Callable[[str], list[Hit]] | None = None
    ) -> None:
        self._library, self._fallback = library, fallback

    def __call__(self, query: str) -> list[Hit]:
        books, failures = self._by_isbn(query) if isbns.find(query) else self._by_words(query)
        hits = [_hit(book) for book in books[:MAX_HITS]]
        if not hits and self._fallback:
            try:
                hits = self._fallback(query)
            except Unavailable as error:
                failures.append(str(error))
        if not hits and failures:
            raise Unavailable(" ".join(failures))
        return hits

    def _by_isbn(self, query: str) -> tuple[list[Book], list[str]]:
        results = list(self._library.lookup(isbns.find(query)))
        failures = [str(result.message) for result in results if result.status == "unavailable"]
        return [result.book for result in results if result.book], failures

    def _by_words(self, query: str) -> tuple[list[Book], list[str]]:
        library, words = self._library, keywords(query)[:_MAX_WORDS]
        services = (library.ndl, library.openlibrary) if words and not library.offline else ()
        pending = [start(service.search, words) for service in services]
        books = [book for book in library.catalogue.search(words) if covers(query, book)]
        failures = []
        for future in pending:
            try:
                books += future.result()
            except Unavailable as error:
                failures.append(str(error))
        return rank(query, books), failures


def _hit(book: Book) -> Hit:
    title = " ".join(filter(None, (book.title, book.volume if book.source == "ndl" else None)))
    if known_as := nickname(book):
        title = f"{title} ({known_as})"
    facts = (f"ISBN {book.isbn}", *book.authors[:3], book.publisher, book.published)
    return Hit(title, f"{', '.join(filter(None, facts))} [{CREDITS[book.source]}]")
