"""Open Library: books from everywhere, by ISBN and by words."""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from react_agent.books import isbn as isbns
from react_agent.books import tidy
from react_agent.books.book import Book
from react_agent.books.sources.source import Record
from react_agent.support.dates import iso_date
from react_agent.support.http import Service
from react_agent.support.settings import Settings

INTERVAL = 1.0


class OpenLibrary:
    batch_size = 50

    def __init__(self, settings: Settings) -> None:
        contact = quote(settings.get("REACT_AGENT_CONTACT") or "", safe="@:/+")
        self._service = Service(
            "Open Library",
            settings.url("openlibrary", "https://openlibrary.org"),
            interval=INTERVAL / 3 if contact else INTERVAL,
            headers={"User-Agent": f"react-agent/0.1 ({contact})"} if contact else None,
            rests=True,
        )

    def fetch(self, wanted: Sequence[str]) -> list[Record]:
        def read(body: bytes) -> list[Record]:
            return [
                Record(_edition(record, isbn), json.dumps(record, ensure_ascii=False))
                for key, record in json.loads(body).items()
                if (isbn := isbns.parse(key)) in wanted
            ]

        params = {"bibkeys": ",".join(f"ISBN:{isbn}" for isbn in wanted), "jscmd": "data"}
        return self._service.call("GET", "/api/books.json", read, params=params)

    def search(self, words: Sequence[str]) -> list[Book]:
        def read(body: bytes) -> list[Book]:
            return [book for work in json.loads(body)["docs"] if (book := _work(work))]

        params = {"q": " ".join(words), "fields": "title,author_name,isbn", "limit": 10}
        return self._service.call("GET", "/search.json", read, params=params)


def _edition(record: dict[str, Any], isbn: str) -> Book:
    def names(field: str) -> list[str]:
        return [name for entry in record.get(field, ()) if (name := tidy.text(entry.get("name")))]

    pages = record.get("number_of_pages")
    return Book(
        isbn=isbn,
        title=" : ".join(
            filter(None, (tidy.text(record.get(part)) for part in ("title", "subtitle")))
        ),
        authors=tuple(dict.fromkeys(names("authors"))),
        publisher=next(iter(names("publishers")), None),
        published=iso_date(record.get("publish_date") or ""),
        source="openlibrary",
        pages=pages if isinstance(pages, int) else None,
        cover=(record.get("cover") or {}).get("large"),
    )


def _work(work: dict[str, Any]) -> Book | None:
    """A work's publishers and dates span all its editions, so they are left out."""
    editions = isbns.find(" / ".join(work.get("isbn", ())[:200]))
    if not editions:
        return None
    # The work's title is usually the English one; so prefer an English or Japanese edition.
    usual = [isbn for isbn in editions if isbn.startswith(("9780", "9781", "9784"))]
    return Book(
        isbn=(usual or editions)[0],
        title=tidy.text(work.get("title")) or "",
        authors=tuple(work.get("author_name", ())[:3]),
        source="openlibrary",
    )
