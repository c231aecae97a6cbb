"""Looking up an ISBN: in the catalogue, and then at each service in turn."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal, cast

from react_agent.books import isbn as isbns
from react_agent.books.book import FIELDS, Book, attributes_for, read_fields
from react_agent.books.catalogue import Cached, Catalogue, samples
from react_agent.books.gathered import Gathered
from react_agent.books.sources import google_books
from react_agent.books.sources.ndl import NDL
from react_agent.books.sources.openbd import OpenBD
from react_agent.books.sources.openlibrary import OpenLibrary
from react_agent.books.sources.source import Record, Searchable, Source, Unreadable
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import Unavailable, UsageError, check_known

KEYLESS_SOURCES = ("openbd", "ndl", "openlibrary")
SOURCES = (*KEYLESS_SOURCES, google_books.NAME)
# Asking for these would cost a second a book, and bring nothing.
_NEVER_HAS = {
    "openbd": set(),
    "ndl": {"description", "cover"},
    "openlibrary": {"title_reading", "ndc", "description", "price", "series", "translators"},
    google_books.NAME: set(FIELDS),  # Its small quota is kept for books that no other source has.
}

LookupStatus = Literal["found", "not_found", "invalid", "unavailable"]


@dataclass(frozen=True)
class Lookup:
    """What looking up one ISBN gave: its record, or the reason why there is none."""

    input: str
    status: LookupStatus
    book: Book | None
    message: str | None

    def to_dict(self) -> dict[str, Any]:
        book = self.book.to_dict() if self.book else None
        return vars(self) | {"book": book}


def is_about_a_gap(message: str) -> bool:
    """Tell whether a message is one that `Gathered.gap_in` wrote."""
    return message.startswith("No ") and " yet. " in message


class BookSources:
    """Asks the sources of records in order, and caches their replies in the catalogue."""

    def __init__(
        self, env_vars: EnvVars, *, sources: Sequence[str] | None = None, offline: bool = False
    ) -> None:
        usual = SOURCES if env_vars.has(google_books.KEY) else KEYLESS_SOURCES
        names = usual if sources is None else _read_source_names(sources)
        self.offline = offline
        self._has_usual_order = names == usual

        searchable = {"ndl": NDL(env_vars), "openlibrary": OpenLibrary(env_vars)}
        clients: dict[str, Any] = {"openbd": OpenBD(env_vars), **searchable}
        if google_books.NAME in names:
            clients[google_books.NAME] = google_books.GoogleBooks(env_vars)
        urls = {name: client.url for name, client in clients.items()}
        self.catalogue = Catalogue(env_vars.home, urls)
        self.sources: dict[str, Source] = {name: clients[name] for name in names}
        self.searchable: dict[str, Searchable] = {
            name: clients[name] for name in names if name in searchable
        }

    def lookup(self, inputs: Iterable[str], fields: Iterable[str] = ()) -> Iterator[Lookup]:
        """Yield a result for each input, in order, with only one batch in memory."""
        results = self.complete(inputs, attributes_for(fields))
        return (result for result, _ in results)

    def complete(
        self,
        inputs: Iterable[str],
        fields: Collection[str],
        progress: Callable[[int], None] = lambda done: None,
    ) -> Iterator[tuple[Lookup, Gathered]]:
        """Look up each input, and ask the next source for any of `fields` that a record lacks."""
        remaining = iter(inputs)
        done = 0
        while batch := list(islice(remaining, OpenBD.batch_size)):
            parsed = [isbns.checked(text) for text in batch]
            gathered = {isbn: Gathered() for isbn in parsed if isinstance(isbn, str)}
            for settled in self._ask_sources(gathered, fields):
                progress(done + settled)
            done += len(batch)
            progress(done)
            for text, isbn in zip(batch, parsed, strict=True):
                if isinstance(isbn, str):
                    known = gathered[isbn]
                    yield self._result(text, isbn, known), known
                else:
                    yield Lookup(text, "invalid", book=None, message=str(isbn)), Gathered()

    def _ask_sources(self, gathered: dict[str, Gathered], fields: Collection[str]) -> Iterator[int]:
        """Ask each source in turn. After each request, yield how many ISBNs are settled."""
        wanted = list(gathered)
        cached = self.catalogue.get(wanted)
        missed = self.catalogue.misses(wanted)
        if self._has_usual_order and not fields:  # Then no source is preferred.
            self._add_fresh_records(gathered, cached)

        for name, candidates in self._rounds(wanted):
            to_ask = {}
            for isbn in candidates:
                known = gathered[isbn]
                if not _may_add_something(name, known, fields):
                    continue
                kept = cached.get((isbn, name))
                if kept and self._is_usable(kept, fields):
                    known.add(kept.book, fields)
                elif self.offline or (isbn, name) not in missed:
                    to_ask[isbn] = known
                elif kept:
                    known.add_expired(kept.book)
            for unsettled in self._fetch_in_batches(name, to_ask, cached, fields):
                yield len(wanted) - unsettled

    def _add_fresh_records(
        self, gathered: dict[str, Gathered], cached: dict[tuple[str, str], Cached]
    ) -> None:
        """Give each ISBN the first fresh record that the catalogue has of it, from any source."""
        for name in self.sources:
            for isbn, known in gathered.items():
                kept = cached.get((isbn, name))
                if kept and kept.fresh:
                    known.add(kept.book, fields=())

    def _rounds(self, wanted: list[str]) -> list[tuple[str, list[str]]]:
        """Return each source with the ISBNs to ask it for. Foreign ones try Open Library first."""
        foreign = [isbn for isbn in wanted if not isbns.is_japanese(isbn)]
        japanese = [isbn for isbn in wanted if isbns.is_japanese(isbn)]
        rounds = []
        if "openlibrary" in self.sources:
            rounds.append(("openlibrary", foreign))
        for name in self.sources:
            candidates = japanese if name == "openlibrary" else wanted
            rounds.append((name, candidates))
        return rounds

    def _is_usable(self, kept: Cached, fields: Collection[str]) -> bool:
        """Tell whether a cached record saves asking its source again."""
        return kept.fresh and (kept.is_full or not fields or self.offline)

    def _fetch_in_batches(
        self,
        name: str,
        to_ask: dict[str, Gathered],
        cached: dict[tuple[str, str], Cached],
        fields: Collection[str],
    ) -> Iterator[int]:
        """Fetch from one source. After each request, yield how many ISBNs are not settled."""
        size = OpenBD.batch_size if self.offline else self.sources[name].batch_size
        remaining = iter(to_ask.items())
        unasked = len(to_ask)
        while batch := dict(islice(remaining, size)):
            misses_are_sure = self._fetch(name, batch, fields)
            if not misses_are_sure:
                for isbn, known in batch.items():
                    if kept := cached.get((isbn, name)):
                        known.add_expired(kept.book)
            unasked -= len(batch)
            not_found = [isbn for isbn, known in batch.items() if not known.book]
            yield max(unasked, len(not_found))

    def _fetch(self, name: str, batch: dict[str, Gathered], fields: Collection[str]) -> bool:
        """Fetch a batch from one source. Return True if the ISBNs it omitted are sure misses."""
        source = self.sources[name]
        try:
            if self.offline:
                raise Unavailable("Offline, so only the catalogue was asked.")
            replies = source.fetch(list(batch))
        except Unavailable as error:
            for known in batch.values():
                known.failures.append(str(error))
            return False
        records = [reply for reply in replies if isinstance(reply, Record)]
        unreadable = [reply for reply in replies if isinstance(reply, Unreadable)]
        for isbn, cause in unreadable:
            batch[isbn].failures.append(cause)
        sure = bool(records) or source.silence_is_a_miss
        answered = {record.book.isbn for record in records}
        answered |= {reply.isbn for reply in unreadable}
        missed = [isbn for isbn in batch if isbn not in answered]
        self.catalogue.update(name, records, missed, sure=sure)
        for record in records:
            batch[record.book.isbn].add(record.book, fields)
        return sure and not unreadable

    def _result(self, text: str, isbn: str, known: Gathered) -> Lookup:
        failure = " ".join(dict.fromkeys(known.failures))
        if known.book:
            return Lookup(text, "found", known.book, message=None)
        if known.expired:
            message = f"An expired record. {failure}".strip()
            return Lookup(text, "found", known.expired, message=message)
        if sample := samples().get(isbn):
            return Lookup(text, "found", sample.book, message=failure or None)
        if failure:
            return Lookup(text, "unavailable", book=None, message=failure)
        message = f"No record in {', '.join(self.sources)}."
        return Lookup(text, "not_found", book=None, message=message)


def _read_source_names(sources: Sequence[str]) -> tuple[str, ...]:
    """Read a list of sources, or a text with commas, and refuse an unknown one."""
    if isinstance(sources, str):
        sources = sources.split(",")
    names = tuple(name.strip().lower() for name in sources if name.strip())
    check_known("source", names, SOURCES)
    if not names:
        raise UsageError(f"Name at least one source: {', '.join(SOURCES)}.")
    return names


def _may_add_something(source: str, known: Gathered, fields: Collection[str]) -> bool:
    """Tell whether there is no record yet, or it lacks a field that this source can have."""
    if not known.book:
        return True
    return any(name not in _NEVER_HAS[source] for name in known.lacks(fields))


def lookup(
    isbns: Iterable[str | int] | str | int,
    *,
    sources: Sequence[str] | None = None,
    offline: bool = False,
    env_file: str | Path | None = None,
    fields: str | Sequence[str] = (),
) -> list[Lookup]:
    """Look up ISBNs with no model: one result for each, in order. A bad one says why.

    If a record lacks one of `fields`, the next source is asked for it.
    """
    if not isinstance(fields, str):
        fields = ",".join(fields)
    wanted = read_fields(fields)
    book_sources = BookSources(EnvVars.load(env_file), sources=sources, offline=offline)
    is_one = isinstance(isbns, str) or not isinstance(isbns, Iterable)
    given = [isbns] if is_one else cast(Iterable[object], isbns)
    return list(book_sources.lookup(map(str, given), wanted))
