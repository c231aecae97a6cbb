"""Open Library: books from everywhere, by ISBN and by words."""

import json
from collections.abc import Sequence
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
        self._service = Service(
            "Open Library",
            self.url,
            interval=INTERVAL / 3 if contact else INTERVAL,
            headers={"User-Agent": f"{USER_AGENT} ({contact})"} if contact else None,
            circuit_breaker=True,
            pace_folder=env_vars.home,
        )

    def fetch(self, wanted: Sequence[str]) -> list[Record | Unreadable]:
        def read(body: bytes) -> list[Record | Unreadable]:
            return [
                _record(record, isbn)
                for key, record in json.loads(body).items()
                if (isbn := isbns.parse(key)) in wanted
            ]

        params = {"bibkeys": ",".join(f"ISBN:{isbn}" for isbn in wanted), "jscmd": "data"}
        return self._service.call("GET", "/api/books.json", read, params=params)

    def search(self, words: Sequence[str]) -> list[Book]:
        def read(body: bytes) -> list[Book]:
            return [book for work in json.loads(body)["docs"] if (book := _work(work))]

        text = " ".join(words)
        by = "title" if len(text) < 3 or text.lower() == "the" else "q"  # such a q is refused
        params = {by: text, "fields": _FIELDS, "limit": 20}
        return self._service.call("GET", "/search.json", read, params=params)


def _record(record: Any, isbn: str) -> Record | Unreadable:
    try:
        return Record(_edition(record, isbn), json.dumps(record, ensure_ascii=False))
    except UNREADABLE:
        return Unreadable(isbn, "Open Library sent an unreadable record.")


def _edition(record: dict[str, Any], isbn: str) -> Book:
    def names(field: str) -> list[str]:
        return [name for entry in record.get(field, ()) if (name := tidy.text(entry.get("name")))]

    pages = record.get("number_of_pages")
    title = _title(record)
    return Book(
        isbn=isbn,
        title=title,
        **credited(list(map(Person, names("authors")))),
        publisher=next(iter(names("publishers")), None),
        published=iso_date(record.get("publish_date") or ""),
        source="openlibrary",
        pages=pages if isinstance(pages, int) else None,
        volume=titles.volume_of(title),
        cover=(record.get("cover") or {}).get("large"),
        subjects=tuple(dict.fromkeys(names("subjects")))[:_MAX_SUBJECTS],
        edition=titles.split(title).edition,
    )


def _work(work: dict[str, Any]) -> Book | None:
    """Make a Book of the edition that matched, since a work's ISBNs mix every language."""
    edition: dict[str, Any] = next(iter((work.get("editions") or {}).get("docs", ())), {})
    if not (found := isbns.find(" / ".join(edition.get("isbn", ())))):
        edition, found = {}, isbns.find(" / ".join(work.get("isbn", ())[:200]))
        # The work's title is usually the English one.
        found.sort(key=lambda isbn: not isbn.startswith(("9780", "9781", "9784")))
    if not found:
        return None
    title = _title(edition) or _title(work)
    return Book(
        isbn=found[0],
        title=title,
        **credited(list(map(Person, work.get("author_name", ())[:10]))),
        publisher=tidy.text(next(iter(edition.get("publisher", ())), None)),
        published=iso_date(next(iter(edition.get("publish_date", ())), "")),
        source="openlibrary",
        volume=titles.volume_of(title),
    )


def _title(record: dict[str, Any]) -> str:
    return " : ".join(filter(None, (tidy.text(record.get(part)) for part in ("title", "subtitle"))))
