"""From words to books: the catalogue and the services offer candidates, and the resolver picks."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from react_agent.books import isbn as isbns
from react_agent.books import query
from react_agent.books.book import Book
from react_agent.books.library import SOURCES, Library, Lookup
from react_agent.books.resolver import Fit, Match, Resolution, resolve
from react_agent.support.errors import Unavailable, UsageError
from react_agent.support.settings import Settings
from react_agent.support.text import one_line
from react_agent.support.threads import start

MAX_QUERY = 400
MAX_LIMIT = 100
DEFAULT_LIMIT = 10


class Findings(NamedTuple):
    resolution: Resolution
    failures: list[str]  # of the services that could not answer


def search(
    library: Library, words: str, author: str | None = None, *, remember: bool = False
) -> Findings:
    """With `remember`, the services' replies are kept, so that a rerun need not ask again."""
    if asked := isbns.find(words):
        results = list(library.lookup(asked))
        matches = [Match(result.book, Fit.EXACT, True) for result in results if result.book]
        failures = [str(result.message) for result in results if result.status == "unavailable"]
        return Findings(Resolution(matches, certain=len(matches) == 1), failures)
    wanted = query.of_the_work(words)
    # Catalogues part a name in different places, so only its first word is sure to match.
    by = query.keywords(author or "")[:1]
    books, failures = _candidates(library, wanted + by, remember)
    resolution = resolve(words, books, author)
    has_any = any(match.fit >= Fit.PARTIAL for match in resolution.matches)
    if not (failures or has_any) and (looser := query.loosened(wanted)) != wanted + by:
        more, failures = _candidates(library, looser, remember)
        resolution = resolve(words, books + more, author)
    return Findings(resolution, failures)


def in_full(library: Library, books: Sequence[Book]) -> list[Book]:
    """Open Library's search gives less than its lookup does."""
    thin = [book.isbn for book in books if book.source == "openlibrary" and not book.pages]
    fuller = {result.input: result.book for result in library.lookup(thin)}
    return [fuller.get(book.isbn) or book for book in books]


def find_in(library: Library, words: str, author: str | None, limit: int) -> list[Lookup]:
    """If there is no book, one result that says why."""
    words = one_line(words or author or "")
    if not 0 < len(words) <= MAX_QUERY:
        raise UsageError(f"Give a title or an author, of at most {MAX_QUERY} characters.")
    if not 1 <= limit <= MAX_LIMIT:
        raise UsageError(f"limit (--limit) must be from 1 to {MAX_LIMIT}.")
    resolution, failures = search(library, words, author)
    outage = " ".join(failures)
    if not resolution.matches:
        return [
            Lookup(words, "unavailable" if outage else "not_found", None, outage or "No book fits.")
        ]
    matches, best = resolution.matches[:limit], resolution.best
    results = []
    for match, book in zip(matches, in_full(library, [m.book for m in matches]), strict=True):
        doubt = "" if resolution.certain and match.book in best else _doubt(match, best)
        results.append(Lookup(words, "found", book, f"{doubt} {outage}".strip() or None))
    return results


def find(
    words: str = "",
    *,
    author: str | None = None,
    limit: int = DEFAULT_LIMIT,
    sources: Sequence[str] = SOURCES,
    offline: bool = False,
    env_file: str | Path | None = None,
) -> list[Lookup]:
    """Books by title, author or both, best first. One that is certain has no `message`.

    The list is empty if no book fits, and holds one `unavailable` if a service could not say.
    """
    library = Library(Settings.load(env_file), sources=sources, offline=offline)
    return [each for each in find_in(library, words, author, limit) if each.status != "not_found"]


def _candidates(library: Library, words: list[str], remember: bool) -> tuple[list[Book], list[str]]:
    def ask(name: str) -> list[Book]:
        if remember and (known := library.catalogue.searched(name, words)) is not None:
            return known
        found = library.searchable[name].search(words)
        if remember:
            library.catalogue.keep_search(name, words, found)
        return found

    pending = [start(ask, name) for name in library.searchable if words and not library.offline]
    books = [
        book
        for book in library.catalogue.search(words)
        if book.source in (*library.sources, "sample")
    ]
    failures = []
    for future in pending:
        try:
            books += future.result()
        except Unavailable as error:
            failures.append(str(error))
    return sorted(books, key=lambda book: book.source == "sample"), failures


def _doubt(match: Match, best: list[Book]) -> str:
    if match.fit == Fit.OTHER_PRINTING:
        return "Not certain: it is another volume or edition."
    if match.fit < Fit.EXACT:
        return "Not certain: the words fit it only in part."
    if match.book in best and len(best) > 1:
        return f"Not certain: {len(best)} books fit as well. Add an author, volume or edition."
    return "Not certain: it is one volume, or a retelling."
