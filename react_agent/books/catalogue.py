"""The records kept on this machine: a SQLite cache, and behind it a small built-in sample."""

import csv
import json
import sqlite3
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from react_agent.books import titles
from react_agent.books.book import Book
from react_agent.books.sources.source import Record
from react_agent.files.databases import UnusableDatabase, open_database, upgrade
from react_agent.support.errors import warn
from react_agent.support.text import digest, encodable, fold

# openBD allows caching only if its changes and removals are picked up promptly.
FRESH_SECONDS = 3 * 24 * 3600
MISS_SECONDS = 24 * 3600  # a new book soon gets its record

# Step N makes format N.
_STEPS = (
    """CREATE TABLE IF NOT EXISTS books (
        isbn TEXT PRIMARY KEY, words TEXT NOT NULL, fetched_at REAL NOT NULL,
        book TEXT NOT NULL, raw TEXT NOT NULL
    )""",
    # A record for each source. `raw` comes last, so that a search need not read past it.
    """ALTER TABLE books RENAME TO first_books;
    CREATE TABLE books (
        isbn TEXT NOT NULL, source TEXT NOT NULL, words TEXT NOT NULL, fetched_at REAL NOT NULL,
        book TEXT NOT NULL, raw TEXT NOT NULL, PRIMARY KEY (isbn, source)
    );
    INSERT INTO books
        SELECT isbn, json_extract(book, '$.source'), words, fetched_at, book, raw FROM first_books;
    DROP TABLE first_books;
    CREATE TABLE misses (isbn TEXT, source TEXT, expires_at REAL, PRIMARY KEY (isbn, source));
    CREATE TABLE searches (query TEXT PRIMARY KEY, fetched_at REAL, books TEXT)""",
    # A record says which address it came from. For an older one that is empty, and fits any.
    """ALTER TABLE books RENAME TO second_books;
    CREATE TABLE books (
        isbn TEXT NOT NULL, source TEXT NOT NULL, address TEXT NOT NULL, words TEXT NOT NULL,
        fetched_at REAL NOT NULL, book TEXT NOT NULL, raw TEXT NOT NULL,
        PRIMARY KEY (isbn, source, address)
    );
    INSERT INTO books SELECT isbn, source, '', words, fetched_at, book, raw FROM second_books;
    DROP TABLE second_books;
    DROP TABLE misses;
    CREATE TABLE misses (isbn TEXT, address TEXT, expires_at REAL, PRIMARY KEY (isbn, address))""",
)
_EACH = "(SELECT value FROM json_each(?))"
_IS_OURS = f"(address = '' OR address IN {_EACH})"


class Cached(NamedTuple):
    book: Book
    fresh: bool
    is_full: bool  # a record of format 1 lacks the later fields


class Sample(NamedTuple):
    book: Book
    nickname: str


class Catalogue:
    """A cache of records. If its file cannot be used, it warns once and goes on in memory."""

    def __init__(self, home: Path, urls: Mapping[str, str]) -> None:
        """Open the cache for the sources at `urls`. Records from other addresses are not used."""
        self._addresses = {name: digest([name, url])[:16] for name, url in urls.items()}
        self._our_addresses = list(self._addresses.values())
        self._path = home / "catalogue.sqlite3"
        self._lock = threading.Lock()
        try:
            self._database = open_database(self._path, *_STEPS, is_private=True)
        except UnusableDatabase as error:
            self._fall_back_to_memory(error.cause)

    def get(self, isbns: Sequence[str]) -> dict[tuple[str, str], Cached]:
        """Return the cached records, keyed by ISBN and source."""
        query = f"SELECT isbn, source, book, fetched_at > ? FROM books WHERE isbn IN {_EACH}"
        query += f" AND {_IS_OURS} ORDER BY address"
        fresh_since = time.time() - FRESH_SECONDS
        rows = self._execute(query, fresh_since, isbns, self._our_addresses)
        cached = {}
        for isbn, source, stored, fresh in rows:
            if book := _read_book(stored):
                is_full = '"people"' in stored
                cached[isbn, source] = Cached(book, fresh=bool(fresh), is_full=is_full)
        return cached

    def misses(self, isbns: Sequence[str]) -> set[tuple[str, str]]:
        """Return each ISBN and source for which a recent request found nothing."""
        query = f"SELECT isbn, address FROM misses WHERE expires_at > ? AND isbn IN {_EACH}"
        names = {address: name for name, address in self._addresses.items()}
        rows = self._execute(query, time.time(), isbns)
        return {(isbn, names[address]) for isbn, address in rows if address in names}

    def update(self, source: str, found: list[Record], missed: list[str], *, sure: bool) -> None:
        """Store records and misses. A miss that is not `sure` expires soon, and removes nothing."""
        now = time.time()
        address = self._addresses[source]
        rows = []
        for book, raw in found:
            stored = json.dumps(book.to_dict())
            words = _search_words(book)
            rows.append((book.isbn, source, address, words, now, stored, encodable(raw)))

        outdated = [record.book.isbn for record in found]
        if sure:
            outdated += missed
            expiry = now + MISS_SECONDS
        else:
            expiry = now + MISS_SECONDS / 24
        misses = [(isbn, address, expiry) for isbn in missed]

        def write(database: sqlite3.Connection) -> None:
            database.execute("BEGIN IMMEDIATE")
            query = f"DELETE FROM books WHERE source = ? AND address IN ('', ?) AND isbn IN {_EACH}"
            database.execute(query, (source, address, json.dumps(outdated)))
            database.executemany("INSERT OR REPLACE INTO books VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
            database.executemany("INSERT OR REPLACE INTO misses VALUES (?, ?, ?)", misses)

        self._use(write)

    def search(self, words: Sequence[str]) -> list[Book]:
        """Return the cached books that hold the most of the words, and the sample."""
        query = f"""SELECT book FROM (
            SELECT book, words, (SELECT count(*) FROM json_each(?) WHERE instr(words, value)) held
            FROM books WHERE {_IS_OURS}
        ) WHERE held ORDER BY held DESC, length(words) LIMIT 200"""
        spellings = {fold(word) for word in words}
        spellings |= {_phonetic(word) for word in words}
        spellings.discard("")
        books = []
        for (stored,) in self._execute(query, list(spellings), self._our_addresses):
            if book := _read_book(stored):
                books.append(book)
        fetched_samples = self.get(list(samples()))
        books += [cached.book for cached in fetched_samples.values()]
        books += [sample.book for sample in samples().values()]
        return books

    def searched(self, source: str, words: Sequence[str]) -> list[Book] | None:
        """Return what a recent search of a source found, or None if there was no such search."""
        query = "SELECT books FROM searches WHERE query = ? AND fetched_at > ?"
        search_key = [self._addresses[source], *words]
        rows = self._execute(query, search_key, time.time() - MISS_SECONDS)
        if not rows:
            return None
        (stored,) = rows[0]
        return [Book.from_dict(record) for record in json.loads(stored)]

    def keep_search(self, source: str, words: Sequence[str], books: Sequence[Book]) -> None:
        """Store what a search of a source found, and drop the searches that have expired."""
        self._execute("DELETE FROM searches WHERE fetched_at < ?", time.time() - MISS_SECONDS)
        query = "INSERT OR REPLACE INTO searches VALUES (?, ?, ?)"
        search_key = [self._addresses[source], *words]
        records = [book.to_dict() for book in books]
        self._execute(query, search_key, time.time(), records)

    def _execute(self, query: str, *values: object) -> Any:
        """Run a query and return its rows. A list among the values is passed as JSON."""
        parameters: list[object] = []
        for value in values:
            if isinstance(value, list):
                value = json.dumps(value)
            parameters.append(value)
        return self._use(lambda database: database.execute(query, parameters).fetchall())

    def _use(self, work: Callable[[sqlite3.Connection], object]) -> object:
        """Do some work in a transaction. If the database fails, do it again in memory."""
        with self._lock:
            try:
                with self._database:
                    return work(self._database)
            except sqlite3.Error as error:
                self._fall_back_to_memory(str(error))
                with self._database:
                    return work(self._database)

    def _fall_back_to_memory(self, cause: str) -> None:
        warn(f"Cannot use {self._path} ({cause}), so records are not being saved.")
        self._database = _in_memory()
        # A file that is only read-only still has its records.
        uri = f"{self._path.absolute().as_uri()}?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as file:
            if file.execute("PRAGMA quick_check").fetchone() == ("ok",):
                copy = _in_memory()
                file.backup(copy)
                upgrade(copy, _STEPS, self._path)
                copy.execute("SELECT 1 FROM books, misses, searches LIMIT 0")
                self._database = copy
        upgrade(self._database, _STEPS, self._path)


def nickname(book: Book) -> str:
    """Return the short name that the sample gives the book, or an empty text."""
    sample = samples().get(book.isbn)
    return sample.nickname if sample else ""


@cache
def samples() -> dict[str, Sample]:
    """Return the built-in sample, by ISBN."""
    text = files(__package__).joinpath("sample.tsv").read_text("utf-8")
    found = {}
    for row in csv.DictReader(text.splitlines(), delimiter="\t"):
        short_name = row.pop("nickname") or ""
        authors = row["authors"].split("; ")
        book = Book.from_dict(row | {"authors": authors, "source": "sample"})
        found[book.isbn] = Sample(book, short_name)
    return found


def _in_memory() -> sqlite3.Connection:
    return sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)


def _read_book(stored: str) -> Book | None:
    """Read a stored record. Return None for a damaged one, which the next lookup replaces."""
    try:
        return Book.from_dict(json.loads(stored))
    except (ValueError, msgspec.ValidationError):
        return None


def _phonetic(text: str) -> str:
    return titles.phonetic(titles.key(text))


def _search_words(book: Book) -> str:
    """Return the text in which `Catalogue.search` looks for its words."""
    words = [fold(text) for text in (book.title, *book.names)]
    words.append(_phonetic(book.title_reading or ""))
    return " ".join(words)
