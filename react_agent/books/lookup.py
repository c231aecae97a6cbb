"""Looking up an ISBN: in the catalogue, and then at each service in turn."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal, cast

from react_agent.books import isbn as isbns
from react_agent.books.book import FIELDS, Book, Person, attributes_for, read_fields
from react_agent.books.catalogue import Catalogue, samples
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
        return vars(self) | {"book": self.book and self.book.to_dict()}


@dataclass
class Gathered:
    """What the sources have said of one ISBN."""

    book: Book | None = None
    expired: Book | None = None
    failures: list[str] = field(default_factory=list)

    def lacks(self, fields: Collection[str]) -> list[str]:
        return [name for name in fields if not getattr(self.book, name, None)]

    def gap_in(self, fields: Collection[str], book: Book) -> str:
        """Say which fields a record lacks only because a source was out, if any are."""
        lacking = ", ".join(sorted(name for name in fields if not getattr(book, name)))
        return f"No {lacking} yet. {self.failures[0]}" if lacking and self.failures else ""

    def add(self, book: Book, fields: Collection[str]) -> None:
        if not self.book:
            self.book = book
        elif gaps := {name: value for name in self.lacks(fields) if (value := getattr(book, name))}:
            if translators := gaps.pop("translators", ()):
                people = self.book.people or tuple(map(Person, self.book.authors))
                people = tuple(person for person in people if person.name not in translators)
                gaps["people"] = (*people, *(Person(name, "translator") for name in translators))
            self.book = replace(self.book, **gaps, also_from=(*self.book.also_from, book.source))


def is_about_a_gap(message: str) -> bool:
    return message.startswith("No ") and " yet. " in message


class BookSources:
    """Asks the sources of records in order, and caches their replies in the catalogue."""

    def __init__(
        self, env_vars: EnvVars, *, sources: Sequence[str] | None = None, offline: bool = False
    ) -> None:
        usual = SOURCES if env_vars.has(google_books.KEY) else KEYLESS_SOURCES
        listed = sources.split(",") if isinstance(sources, str) else sources
        listed = usual if listed is None else listed
        names = tuple(name.strip().lower() for name in listed if name.strip())
        check_known("source", names, SOURCES)
        if not names:
            raise UsageError(f"Name at least one source: {', '.join(SOURCES)}.")
        self.offline = offline
        by_words = {"ndl": NDL(env_vars), "openlibrary": OpenLibrary(env_vars)}
        every: dict[str, Any] = {"openbd": OpenBD(env_vars), **by_words}
        if google_books.NAME in names:
            every[google_books.NAME] = google_books.GoogleBooks(env_vars)
        self._has_usual_order = names == usual
        self.catalogue = Catalogue(env_vars.home, {name: every[name].url for name in every})
        self.sources: dict[str, Source] = {name: every[name] for name in names}
        self.searchable: dict[str, Searchable] = {n: every[n] for n in names if n in by_words}

    def lookup(self, inputs: Iterable[str], fields: Iterable[str] = ()) -> Iterator[Lookup]:
        """Yield a result for each input, in order, with only one batch in memory."""
        return (result for result, _ in self.complete(inputs, attributes_for(fields)))

    def complete(
        self,
        inputs: Iterable[str],
        fields: Collection[str],
        progress: Callable[[int], None] = lambda done: None,
    ) -> Iterator[tuple[Lookup, Gathered]]:
        """Look up each input, and ask the next source for any of `fields` that a record lacks."""
        remaining, done = iter(inputs), 0
        while batch := list(islice(remaining, OpenBD.batch_size)):
            parsed = [isbns.checked(text) for text in batch]
            gathered = {isbn: Gathered() for isbn in parsed if isinstance(isbn, str)}
            for settled in self._ask_sources(gathered, fields):
                progress(done + settled)
            progress(done := done + len(batch))
            for text, isbn in zip(batch, parsed, strict=True):
                if isinstance(isbn, str):
                    yield self._result(text, isbn, gathered[isbn]), gathered[isbn]
                else:
                    yield Lookup(text, "invalid", None, str(isbn)), Gathered()

    def _ask_sources(self, gathered: dict[str, Gathered], fields: Collection[str]) -> Iterator[int]:
        """Ask each source in turn. After each request, yield how many ISBNs are settled."""
        wanted = list(gathered)
        cached, missed = self.catalogue.get(wanted), self.catalogue.misses(wanted)
        if self._has_usual_order and not fields:  # Then no source is preferred.
            for name in self.sources:
                for isbn in wanted:
                    if (kept := cached.get((isbn, name))) and kept.fresh:
                        gathered[isbn].add(kept.book, fields)
        foreign = [isbn for isbn in wanted if not isbns.is_japanese(isbn)]
        japanese = [isbn for isbn in wanted if isbns.is_japanese(isbn)]
        rounds = [("openlibrary", foreign)] if "openlibrary" in self.sources else []
        rounds += [(name, japanese if name == "openlibrary" else wanted) for name in self.sources]
        for name, candidates in rounds:
            to_ask = []
            for isbn in candidates:
                known, kept = gathered[isbn], cached.get((isbn, name))
                if known.book and not set(known.lacks(fields)) - _NEVER_HAS[name]:
                    continue
                if kept and kept.fresh and (kept.is_full or not fields or self.offline):
                    known.add(kept.book, fields)
                elif self.offline or (isbn, name) not in missed:
                    to_ask.append(isbn)
                elif kept:
                    known.expired = known.expired or kept.book
            size = OpenBD.batch_size if self.offline else self.sources[name].batch_size
            for start in range(0, len(to_ask), size):
                batch = {isbn: gathered[isbn] for isbn in to_ask[start : start + size]}
                if not self._fetch(name, batch, fields):
                    for isbn in (isbn for isbn in batch if (isbn, name) in cached):
                        batch[isbn].expired = batch[isbn].expired or cached[isbn, name].book
                unasked = len(to_ask) - start - size
                not_found = sum(not known.book for known in batch.values())
                yield len(wanted) - max(unasked, not_found)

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
        known_there = {record.book.isbn for record in records} | {each.isbn for each in unreadable}
        missed = [isbn for isbn in batch if isbn not in known_there]
        self.catalogue.update(name, records, missed, sure=sure)
        for record in records:
            batch[record.book.isbn].add(record.book, fields)
        return sure and not unreadable

    def _result(self, text: str, isbn: str, known: Gathered) -> Lookup:
        failure = " ".join(dict.fromkeys(known.failures))
        if known.book:
            return Lookup(text, "found", known.book, None)
        if known.expired:
            return Lookup(text, "found", known.expired, f"An expired record. {failure}".strip())
        if isbn in samples():
            return Lookup(text, "found", samples()[isbn].book, failure or None)
        if failure:
            return Lookup(text, "unavailable", None, failure)
        return Lookup(text, "not_found", None, f"No record in {', '.join(self.sources)}.")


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
    wanted = read_fields(fields if isinstance(fields, str) else ",".join(fields))
    book_sources = BookSources(EnvVars.load(env_file), sources=sources, offline=offline)
    is_one = isinstance(isbns, str) or not isinstance(isbns, Iterable)
    given = [isbns] if is_one else cast(Iterable[object], isbns)
    return list(book_sources.lookup(map(str, given), wanted))
