"""From words to books: the catalogue and the services offer candidates, and the resolver picks."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from react_agent.books import isbn as isbns
from react_agent.books import query, titles
from react_agent.books.book import Book, Person, attributes_for, cells
from react_agent.books.lookup import BookSources, Lookup, LookupStatus
from react_agent.books.people import name_parts, read_people
from react_agent.books.resolver import Fit, Match, Resolution, resolve
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import Unavailable, UsageError
from react_agent.support.text import one_line
from react_agent.support.threads import result_of, start

MAX_QUERY = 400
MAX_LIMIT = 100
DEFAULT_LIMIT = 10


class Findings(NamedTuple):
    """What a search brought: the ranked books, and the failures on the way."""

    resolution: Resolution
    failures: list[str]  # These are from the services that could not answer.
    candidates: Sequence[Book] = ()
    without_isbn: Sequence[Book] = ()  # The resolver is not shown these.


def search(
    book_sources: BookSources,
    words: str,
    author: str | None = None,
    *,
    remember: bool = False,
    publisher: str = "",
) -> Findings:
    """Find candidates and rank them. With `remember`, a rerun need not ask the services again."""
    if asked := isbns.find(words):
        results = list(book_sources.lookup(asked))
        matches = [Match(result.book, Fit.EXACT, True) for result in results if result.book]
        failures = [str(result.message) for result in results if result.status == "unavailable"]
        return Findings(Resolution(matches, certain=len(matches) == 1), failures)
    plain = titles.without_notes(words)
    wanted, main = query.work_keywords(plain), query.work_keywords(titles.split(plain).main)
    # Catalogues part a name in different places, so only one word of it is sure to match.
    people = read_people(author or "")[:1]
    narrowing = [_family_name(person) for person in people] + query.keywords(publisher)[:1]
    attempts = [wanted + narrowing, main + narrowing, query.split_at_particles(main)]
    books: list[Book] = []
    for attempt in dict.fromkeys(map(tuple, attempts)):
        more, failures = _candidates(book_sources, list(attempt), remember)
        books += more
        resolution = resolve(words, [book for book in books if book.isbn], author)
        if failures or any(match.fit >= Fit.PARTIAL for match in resolution.matches):
            break
    with_isbn, without_isbn = ([b for b in books if bool(b.isbn) == has] for has in (True, False))
    return Findings(resolution, failures, with_isbn, without_isbn)


def _family_name(person: Person) -> str:
    parts = name_parts(person)
    return (parts.family if parts else person.family or person.name).replace("・", " ").split()[-1]


def with_full_records(
    book_sources: BookSources, books: Sequence[Book], fields: Sequence[str] = ()
) -> list[Book]:
    """Look up the thin records, of the sample or a search, and any that lack a field."""
    thin = [book.isbn for book in books if book.source == "openlibrary" and not book.pages]
    thin += [book.isbn for book in books if book.source == "sample" and not book_sources.offline]
    thin += [book.isbn for book in books if not all(map(cells(book).get, fields))]
    results = book_sources.complete(thin, attributes_for(fields))
    fuller = {result.input: result.book for result, _ in results}
    return [fuller.get(book.isbn) or book for book in books]


def find_in(
    sources: BookSources, words: str, author: str | None, limit: int, fields: Sequence[str] = ()
) -> list[Lookup]:
    """Return the books that fit or, if there is none, one result that says why."""
    words = one_line(words or author or "")
    if not 0 < len(words) <= MAX_QUERY:
        raise UsageError(f"Give a title or an author, of at most {MAX_QUERY} characters.")
    if not 1 <= limit <= MAX_LIMIT:
        raise UsageError(f"limit (--limit) must be from 1 to {MAX_LIMIT}.")
    resolution, failures, *_ = search(sources, words, author)
    outage = " ".join(failures)
    if not resolution.matches:
        status: LookupStatus = "unavailable" if outage else "not_found"
        return [Lookup(words, status, None, outage or "No book fits.")]
    matches, best = resolution.matches[:limit], resolution.best
    results = []
    books = with_full_records(sources, [match.book for match in matches], fields)
    for match, book in zip(matches, books, strict=True):
        doubt = "" if resolution.certain and match.book in best else _doubt(match, best)
        results.append(Lookup(words, "found", book, f"{doubt} {outage}".strip() or None))
    return results


def find(
    words: str = "",
    *,
    author: str | None = None,
    limit: int = DEFAULT_LIMIT,
    sources: Sequence[str] | None = None,
    offline: bool = False,
    env_file: str | Path | None = None,
) -> list[Lookup]:
    """Find books by title, author or both, best first. A certain one has no `message`.

    The list is empty if no book fits, and holds one `unavailable` if a service could not say.
    """
    book_sources = BookSources(EnvVars.load(env_file), sources=sources, offline=offline)
    results = find_in(book_sources, words, author, limit)
    return [result for result in results if result.status != "not_found"]


def _candidates(
    book_sources: BookSources, words: list[str], remember: bool
) -> tuple[list[Book], list[str]]:
    catalogue, services = book_sources.catalogue, book_sources.searchable

    def ask(name: str) -> list[Book]:
        if remember and (known := catalogue.searched(name, words)) is not None:
            return known
        found = services[name].search(words)
        if remember:
            catalogue.keep_search(name, words, found)
        return found

    pending = [start(ask, name) for name in services if words and not book_sources.offline]
    allowed, failures = (*book_sources.sources, "sample"), []
    books = [book for book in catalogue.search(words) if book.source in allowed]
    for future in pending:
        try:
            books += result_of(future)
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
