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
    failures: list[str]  # From the services that could not answer.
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
        return _look_up(book_sources, asked)
    books: list[Book] = []
    for keywords in _keywords_to_try(words, author, publisher):
        more, failures = _candidates(book_sources, keywords, remember=remember)
        books += more
        with_isbn = [book for book in books if book.isbn]
        resolution = resolve(words, with_isbn, author)
        has_a_fit = any(match.fit >= Fit.PARTIAL for match in resolution.matches)
        if failures or has_a_fit:
            break
    without_isbn = [book for book in books if not book.isbn]
    return Findings(resolution, failures, candidates=with_isbn, without_isbn=without_isbn)


def _look_up(book_sources: BookSources, asked: list[str]) -> Findings:
    """Answer a query that holds ISBNs, whose books need no ranking."""
    matches = []
    failures = []
    for result in book_sources.lookup(asked):
        if result.book:
            matches.append(Match(result.book, Fit.EXACT, is_plain=True))
        if result.status == "unavailable":
            failures.append(str(result.message))
    return Findings(Resolution(matches, certain=len(matches) == 1), failures)


def _keywords_to_try(words: str, author: str | None, publisher: str) -> list[list[str]]:
    """Return the keywords of each different search to try, the narrowest first."""
    plain = titles.without_notes(words)
    whole_title = query.work_keywords(plain)
    main_title = query.work_keywords(titles.split(plain).main)
    # Catalogues split a name in different places, so only one word of it is sure to match.
    people = read_people(author or "")
    narrowing = [_family_name(people[0])] if people else []
    narrowing += query.keywords(publisher)[:1]

    attempts = []
    for keywords in (
        whole_title + narrowing,
        main_title + narrowing,
        query.split_at_particles(main_title),
    ):
        if keywords not in attempts:
            attempts.append(keywords)
    return attempts


def _family_name(person: Person) -> str:
    """Return the last word of the family name, or of the whole name if it is not split."""
    if parts := name_parts(person):
        name = parts.family
    else:
        name = person.family or person.name
    return name.replace("・", " ").split()[-1]


def with_full_records(
    book_sources: BookSources, books: Sequence[Book], fields: Sequence[str] = ()
) -> list[Book]:
    """Look up the thin records, of the sample or a search, and any that lack a field."""
    thin = [book.isbn for book in books if _is_from_a_search(book)]
    if not book_sources.offline:
        thin += [book.isbn for book in books if book.source == "sample"]
    thin += [book.isbn for book in books if not _has_fields(book, fields)]
    results = book_sources.complete(thin, attributes_for(fields))
    fuller = {result.input: result.book for result, _ in results}
    return [fuller.get(book.isbn) or book for book in books]


def _is_from_a_search(book: Book) -> bool:
    """Tell whether a record may be one of Open Library's hits, which have few fields."""
    return book.source == "openlibrary" and not book.pages


def _has_fields(book: Book, fields: Sequence[str]) -> bool:
    values = cells(book)
    return all(values.get(name) for name in fields)


def find_in(
    sources: BookSources, words: str, author: str | None, limit: int, fields: Sequence[str] = ()
) -> list[Lookup]:
    """Return the books that fit or, if there is none, one result that says why."""
    words = one_line(words or author or "")
    if not 0 < len(words) <= MAX_QUERY:
        raise UsageError(f"Give a title or an author, of at most {MAX_QUERY} characters.")
    if not 1 <= limit <= MAX_LIMIT:
        raise UsageError(f"limit (--limit) must be from 1 to {MAX_LIMIT}.")

    findings = search(sources, words, author)
    resolution = findings.resolution
    outage = " ".join(findings.failures)
    if not resolution.matches:
        status: LookupStatus = "unavailable" if outage else "not_found"
        return [Lookup(words, status, book=None, message=outage or "No book fits.")]

    matches = resolution.matches[:limit]
    best = resolution.best
    books = with_full_records(sources, [match.book for match in matches], fields)
    results = []
    for match, book in zip(matches, books, strict=True):
        is_certain = resolution.certain and match.book in best
        doubt = "" if is_certain else _doubt(match, best)
        message = f"{doubt} {outage}".strip()
        results.append(Lookup(words, "found", book, message=message or None))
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
    book_sources: BookSources, words: list[str], *, remember: bool
) -> tuple[list[Book], list[str]]:
    """Search the catalogue and all services at once. Return the books, and the failures."""
    catalogue = book_sources.catalogue
    services = book_sources.searchable

    def ask(name: str) -> list[Book]:
        if not remember:
            return services[name].search(words)
        found = catalogue.searched(name, words)
        if found is None:
            found = services[name].search(words)
            catalogue.keep_search(name, words, found)
        return found

    pending = []
    if words and not book_sources.offline:
        pending = [start(ask, name) for name in services]
    allowed = (*book_sources.sources, "sample")
    books = [book for book in catalogue.search(words) if book.source in allowed]
    failures = []
    for future in pending:
        try:
            books += result_of(future)
        except Unavailable as error:
            failures.append(str(error))
    samples_last = sorted(books, key=lambda book: book.source == "sample")
    return samples_last, failures


def _doubt(match: Match, best: list[Book]) -> str:
    """Say why a match is not certain."""
    if match.fit == Fit.OTHER_PRINTING:
        return "Not certain: it is another volume or edition."
    if match.fit < Fit.EXACT:
        return "Not certain: the words fit it only in part."
    if match.book in best and len(best) > 1:
        return f"Not certain: {len(best)} books fit as well. Add an author, volume or edition."
    return "Not certain: it is one volume, or a retelling."
