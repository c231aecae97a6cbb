"""Open Library: books from everywhere, by ISBN and by words."""

import json
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote

from react_agent.books import isbn as isbns
from react_agent.books import tidy, titles
from react_agent.books.book import Book, Person, credited
from react_agent.books.sources.source import Record, Unreadable
from react_agent.language.dates import iso_date
from react_agent.support.env_vars import EnvVars
from react_agent.support.http import UNREADABLE, USER_AGENT, Service

INTERVAL = 1.0
_FIELDS = "key,title,author_name,isbn,editions," + ",".join(
    f"editions.{name}" for name in ("isbn", "title", "subtitle", "publisher", "publish_date")
)
_MAX_SUBJECTS = 20


class OpenLibrary:
    """The client of Open Library, which may ask faster with a contact address."""

    batch_size = 50
    silence_is_a_miss = False  # it answers {} for a whole batch on any inner error

    def __init__(self, env_vars: EnvVars) -> None:
        contact = quote(env_vars.get("REACT_AGENT_CONTACT") or "", safe="@:/+")
        self.url = env_vars.url("openlibrary", "https://openlibrary.org")
        interval = INTERVAL
        headers = None
        if contact:
            interval = INTERVAL / 3
            headers = {"User-Agent": f"{USER_AGENT} ({contact})"}
        self._service = Service(
            "Open Library",
            self.url,
            interval=interval,
            headers=headers,
            circuit_breaker=True,
            pace_folder=env_vars.home,
        )

    def fetch(self, wanted: Sequence[str]) -> list[Record | Unreadable]:
        def read(body: bytes) -> list[Record | Unreadable]:
            records = []
            for key, record in json.loads(body).items():
                isbn = isbns.parse(key)
                if isbn in wanted:
                    records.append(_record(record, isbn))
            return records

        keys = ",".join(f"ISBN:{isbn}" for isbn in wanted)
        params = {"bibkeys": keys, "jscmd": "data"}
        return self._service.call("GET", "/api/books.json", read, params=params)

    def search(self, words: Sequence[str]) -> list[Book]:
        def read(body: bytes) -> list[Book]:
            books = [_work(work) for work in json.loads(body)["docs"]]
            return [book for book in books if book]

        text = " ".join(words)
        is_refused_as_q = len(text) < 3 or text.lower() == "the"
        parameter = "title" if is_refused_as_q else "q"
        params = {parameter: text, "fields": _FIELDS, "limit": 20}
        return self._service.call("GET", "/search.json", read, params=params)


def _record(record: Any, isbn: str) -> Record | Unreadable:
    try:
        return Record(_edition(record, isbn), json.dumps(record, ensure_ascii=False))
    except UNREADABLE:
        return Unreadable(isbn, "Open Library sent an unreadable record.")


def _edition(record: dict[str, Any], isbn: str) -> Book:
    def names(field: str) -> list[str]:
        texts = [tidy.text(entry.get("name")) for entry in record.get(field, ())]
        return [text for text in texts if text]

    pages = record.get("number_of_pages")
    if not isinstance(pages, int):
        pages = None
    title = _title(record)
    people = [Person(name) for name in names("authors")]
    covers = record.get("cover") or {}
    subjects = tuple(dict.fromkeys(names("subjects")))
    return Book(
        isbn=isbn,
        title=title,
        **credited(people),
        publisher=_first(names("publishers"), default=None),
        published=iso_date(record.get("publish_date") or ""),
        source="openlibrary",
        pages=pages,
        volume=titles.volume_of(title),
        cover=covers.get("large"),
        subjects=subjects[:_MAX_SUBJECTS],
        edition=titles.split(title).edition,
    )


def _work(work: dict[str, Any]) -> Book | None:
    """Make a Book of the edition that matched, since a work's ISBNs mix every language."""
    editions = work.get("editions") or {}
    edition = _first(editions.get("docs", ()), default={})
    found = isbns.find(" / ".join(edition.get("isbn", ())))
    if not found:
        edition = {}
        work_isbns = work.get("isbn", ())[:200]
        found = isbns.find(" / ".join(work_isbns))
        # The work's title is usually the English one.
        found.sort(key=lambda isbn: not isbn.startswith(("9780", "9781", "9784")))
    if not found:
        return None

    title = _title(edition) or _title(work)
    people = [Person(name) for name in work.get("author_name", ())[:10]]
    publisher = _first(edition.get("publisher", ()), default=None)
    date = _first(edition.get("publish_date", ()), default="")
    return Book(
        isbn=found[0],
        title=title,
        **credited(people),
        publisher=tidy.text(publisher),
        published=iso_date(date),
        source="openlibrary",
        volume=titles.volume_of(title),
    )


def _title(record: dict[str, Any]) -> str:
    parts = [tidy.text(record.get("title")), tidy.text(record.get("subtitle"))]
    return " : ".join(part for part in parts if part)


def _first(values: Iterable[Any], *, default: Any) -> Any:
    return next(iter(values), default)
