"""From an ISBN to a record: the catalogue, then each service in turn."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from react_agent.books import isbn as isbns
from react_agent.books.book import Book
from react_agent.books.catalogue import Catalogue, samples
from react_agent.books.sources.ndl import NDL
from react_agent.books.sources.openbd import OpenBD
from react_agent.books.sources.openlibrary import OpenLibrary
from react_agent.books.sources.source import Source
from react_agent.support.errors import Unavailable, UsageError, unknown
from react_agent.support.settings import Settings

SOURCES = ("openbd", "ndl", "openlibrary")

LookupStatus = Literal["found", "not_found", "invalid", "unavailable"]
_Outcome = tuple[LookupStatus, Book | None, str | None]


@dataclass(frozen=True)
class Lookup:
    input: str
    status: LookupStatus
    book: Book | None
    message: str | None

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"book": self.book and self.book.to_dict()}


class Library:
    def __init__(
        self, settings: Settings, *, sources: Sequence[str] = SOURCES, offline: bool = False
    ) -> None:
        for name in sources:
            if name not in SOURCES:
                raise unknown("source", name, SOURCES)
        if not sources:
            raise UsageError(f"Name at least one source: {', '.join(SOURCES)}.")
        self.offline = offline
        self.catalogue = Catalogue(settings.home)
        self.ndl, self.openlibrary = NDL(settings), OpenLibrary(settings)
        every: dict[str, Source] = {
            "openbd": OpenBD(settings),
            "ndl": self.ndl,
            "openlibrary": self.openlibrary,
        }
        self.sources = {name: every[name] for name in sources}

    def lookup(self, inputs: Iterable[str]) -> Iterator[Lookup]:
        """One result for each input, in order, holding only one batch in memory."""
        remaining = iter(inputs)
        while batch := list(islice(remaining, OpenBD.batch_size)):
            parsed = [_parse(text) for text in batch]
            outcomes = self._resolve(
                [isbn for isbn in dict.fromkeys(parsed) if isinstance(isbn, str)]
            )
            for text, isbn in zip(batch, parsed, strict=True):
                if isinstance(isbn, str):
                    yield Lookup(text, *outcomes[isbn])
                else:
                    yield Lookup(text, "invalid", None, str(isbn))

    def _resolve(self, wanted: list[str]) -> dict[str, _Outcome]:
        cached = self.catalogue.get(wanted)
        cached = {isbn: kept for isbn, kept in cached.items() if kept.book.source in self.sources}
        books = {isbn: kept.book for isbn, kept in cached.items() if kept.fresh}
        failures: dict[str, str] = {}
        if self.offline:
            failures = dict.fromkeys(wanted, "Offline, so only the catalogue was asked.")
        else:
            self._ask_sources(wanted, books, failures)
        withdrawn = [isbn for isbn in cached if isbn not in books and isbn not in failures]
        self.catalogue.update(withdrawn=withdrawn)

        def outcome(isbn: str) -> _Outcome:
            if isbn in books:
                return "found", books[isbn], None
            if isbn in cached and isbn in failures:
                return "found", cached[isbn].book, f"An expired record. {failures[isbn]}"
            if isbn in samples():
                return "found", samples()[isbn].book, failures.get(isbn)
            if isbn in failures:
                return "unavailable", None, failures[isbn]
            return "not_found", None, f"No record in {', '.join(self.sources)}."

        return {isbn: outcome(isbn) for isbn in wanted}

    def _ask_sources(
        self, wanted: list[str], books: dict[str, Book], failures: dict[str, str]
    ) -> None:
        foreign = [isbn for isbn in wanted if not isbns.is_japanese(isbn)]
        japanese = [isbn for isbn in wanted if isbns.is_japanese(isbn)]
        rounds = [("openlibrary", foreign)] if "openlibrary" in self.sources else []
        rounds += [(name, japanese if name == "openlibrary" else wanted) for name in self.sources]
        for name, candidates in rounds:
            source = self.sources[name]
            missing = [isbn for isbn in candidates if isbn not in books]
            for start in range(0, len(missing), source.batch_size):
                batch = missing[start : start + source.batch_size]
                try:
                    records = source.fetch(batch)
                except Unavailable as error:
                    failures |= {
                        isbn: f"{failures.get(isbn, '')} {error}".strip() for isbn in batch
                    }
                else:
                    self.catalogue.update(records)
                    books |= {record.book.isbn: record.book for record in records}


def lookup(
    isbns: Iterable[str | int] | str,
    *,
    sources: Sequence[str] = SOURCES,
    offline: bool = False,
    env_file: str | Path | None = None,
) -> list[Lookup]:
    """Look up ISBNs with no model: one result for each, in order. A bad one says why."""
    names = sources.split(",") if isinstance(sources, str) else sources
    library = Library(Settings.load(env_file), sources=names, offline=offline)
    return list(library.lookup([isbns] if isinstance(isbns, str) else map(str, isbns)))


def _parse(text: str) -> str | isbns.InvalidIsbn:
    try:
        return isbns.parse(text)
    except isbns.InvalidIsbn as error:
        return error
