"""The records kept on this machine: a SQLite cache, and behind it a small built-in sample."""

import csv
import json
import threading
import time
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from react_agent.books.book import Book
from react_agent.books.sources.source import Record
from react_agent.support.files import open_database
from react_agent.support.text import encodable, fold

FORMAT = 1
# openBD allows caching only if its changes and removals are picked up promptly.
FRESH_SECONDS = 3 * 24 * 3600

# `raw` comes last, so that a search need not read past it.
_SCHEMA = """CREATE TABLE IF NOT EXISTS books (
    isbn TEXT PRIMARY KEY, words TEXT NOT NULL, fetched_at REAL NOT NULL,
    book TEXT NOT NULL, raw TEXT NOT NULL
)"""
_EACH = "(SELECT value FROM json_each(?))"


class Cached(NamedTuple):
    book: Book
    fresh: bool


class Sample(NamedTuple):
    book: Book
    nickname: str


class Catalogue:
    def __init__(self, home: Path) -> None:
        self._database = open_database(home / "catalogue.sqlite3", FORMAT, _SCHEMA)
        self._lock = threading.Lock()

    def get(self, isbns: Sequence[str]) -> dict[str, Cached]:
        query = f"SELECT isbn, book, fetched_at > ? FROM books WHERE isbn IN {_EACH}"
        with self._lock:
            rows = self._database.execute(query, (time.time() - FRESH_SECONDS, json.dumps(isbns)))
            return {isbn: Cached(_book(book), bool(fresh)) for isbn, book, fresh in rows}

    def update(self, found: Iterable[Record] = (), withdrawn: Sequence[str] = ()) -> None:
        rows = [
            (book.isbn, _words(book), time.time(), json.dumps(book.to_dict()), encodable(raw))
            for book, raw in found
        ]
        if rows or withdrawn:
            with self._lock, self._database as database:
                database.execute("BEGIN IMMEDIATE")
                database.executemany("INSERT OR REPLACE INTO books VALUES (?, ?, ?, ?, ?)", rows)
                database.execute(
                    f"DELETE FROM books WHERE isbn IN {_EACH}", [json.dumps(withdrawn)]
                )

    def search(self, words: Sequence[str]) -> list[Book]:
        """Candidates for ranking: the cached books that hold the most words, and the sample."""
        query = """SELECT book FROM (
            SELECT book, words, (SELECT count(*) FROM json_each(?) WHERE instr(words, value)) held
            FROM books
        ) WHERE held ORDER BY held DESC, length(words) LIMIT 200"""
        with self._lock:
            rows = self._database.execute(query, [json.dumps([fold(word) for word in words])])
            cached = [_book(book) for (book,) in rows]
        fetched = self.get(list(samples()))
        return cached + [fetched.get(isbn, sample).book for isbn, sample in samples().items()]


@cache
def samples() -> dict[str, Sample]:
    lines = files(__package__).joinpath("sample.tsv").read_text("utf-8").splitlines()
    return {
        row["isbn"]: Sample(
            Book(
                isbn=row["isbn"],
                title=row["title"],
                authors=tuple(row["authors"].split("; ")),
                publisher=row["publisher"],
                published=row["published"],
                source="sample",
            ),
            row["nickname"] or "",
        )
        for row in csv.DictReader(lines, delimiter="\t")
    }


def _book(stored: str) -> Book:
    return Book.from_dict(json.loads(stored))


def _words(book: Book) -> str:
    return " ".join(map(fold, (book.title, *book.names)))
