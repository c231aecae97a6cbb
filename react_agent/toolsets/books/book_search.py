"""From a query to the records that it means, for a model too small to pick among search hits."""

from react_agent.books import isbn as isbns
from react_agent.books import named
from react_agent.books.book import Book
from react_agent.books.finder import with_full_records
from react_agent.books.people import is_credited
from react_agent.books.resolver import Fit, resolve
from react_agent.search.hit import MAX_HITS, Hit
from react_agent.search.ranking import ranked
from react_agent.support.errors import Unavailable
from react_agent.support.text import mentions, quotations
from react_agent.toolsets.protocol import ToolEnvironment

_MAX_CANDIDATES = 20
_MAX_RECORDS = 3  # For one title.
_MAX_BY_AUTHOR = 5
_PARTICLES = "とはのをがも、, "  # A quotation from a question may run on into one of these.


class BookSearch:
    """One search, which gathers its candidates from as many queries as it needs."""

    def __init__(self, environment: ToolEnvironment) -> None:
        self._search, self._sources = environment.search, environment.book_sources
        self._hits: dict[str, list[Hit]] = {}
        self._candidates: list[Book] = []
        self._failures: list[str] = []

    def books(self, query: str, question: str | None) -> tuple[Book, ...]:
        """Return the books that fit. With the question, the query need not be exactly one title."""
        books = self._fitting(query) if question is None else self._named(query, question)
        if not books and self._failures:
            raise Unavailable(self._failures[0])
        return tuple(with_full_records(self._sources, list(dict.fromkeys(books))))

    def _named(self, query: str, question: str) -> list[Book]:
        self._gather(query := named.whole_title(query, question))
        if books := self._fitting(named.whole_title(query, question, self._candidates)):
            return books
        if books := self._fitting(query.rstrip(_PARTICLES)):
            return books
        if query in quotations(question):
            return []  # The user marked it as one title.
        for part in named.possible_titles(query):
            self._gather(part)
        titles = named.titles_in(query, self._candidates)
        whole = (named.whole_title(title, question, self._candidates) for title in titles)
        return [book for title in whole for book in self._fitting(title)]

    def _gather(self, query: str) -> None:
        if query in self._hits:
            return
        hits = self._hits[query] = ranked(self._search(query), query)[:MAX_HITS] if query else []
        pages = "\n".join(f"{hit.title} {hit.snippet}" for hit in hits if not hit.book)
        results = list(self._sources.lookup(isbns.find(f"{query}\n{pages}")[:_MAX_CANDIDATES]))
        self._candidates += [each.book for each in hits if each.book]
        self._candidates += [each.book for each in results if each.book]
        self._failures += [str(each.message) for each in results if each.status == "unavailable"]

    def _fitting(self, query: str) -> list[Book]:
        self._gather(query)
        if asked := isbns.find(query):
            return list({b.isbn: b for b in self._candidates if b.isbn in asked}.values())
        resolution = resolve(query, self._candidates)
        if resolution.matches and resolution.matches[0].fit > Fit.RELATED:
            by_author = [m.book for m in resolution.matches if is_credited(query, m.book)]
            is_a_name = by_author and resolution.matches[0].fit < Fit.LIKELY
            return by_author[:_MAX_BY_AUTHOR] if is_a_name else resolution.best[:_MAX_RECORDS]
        # It may be a nickname: a page is headed by the book's title, and uses the words sought.
        return [
            book
            for book in self._candidates
            for hit in self._hits[query]
            if mentions(hit.title, book.main_title)
            and mentions(hit.snippet, query)
            and not mentions(query, book.main_title)
        ][:1]
