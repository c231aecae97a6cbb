"""Google Books: records by ISBN and by words, for those who have a key."""

import json
import time
from collections.abc import Sequence
from typing import Any

from react_agent.books import isbn as isbns
from react_agent.books import tidy, titles
from react_agent.books.book import Book, Person, credited
from react_agent.books.sources.source import Record
from react_agent.language.dates import iso_date
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import Unavailable
from react_agent.support.http import DOWN_SECONDS

NAME = "google-books"
KEY = "GOOGLE_API_KEY"
_MAX_RESULTS = 20  # The API allows 40.


class GoogleBooks:
    """The client of Google Books, which allows 1,000 requests a day, and none without a key."""

    batch_size = 1
    silence_is_a_miss = True

    def __init__(self, env_vars: EnvVars) -> None:
        self._key = env_vars.require(KEY, "Google Books, which refuses every keyless request,")
        self.url = env_vars.url("google_books", "https://books.googleapis.com")
        self._last_failure = ""
        self._down_until = 0.0

    def fetch(self, wanted: Sequence[str]) -> list[Record]:
        (isbn,) = wanted
        # A search by ISBN also brings other editions.
        records = self._volumes(f"isbn:{isbn}")
        same_isbn = [record for record in records if record.book.isbn == isbn]
        return same_isbn[:1]

    def search(self, words: Sequence[str]) -> list[Book]:
        return [record.book for record in self._volumes(" ".join(words))]

    def _volumes(self, query: str) -> list[Record]:
        from react_agent.support.google_api import google_api

        if time.monotonic() < self._down_until:  # Each ISBN of a list would retry, and wait.
            raise Unavailable(self._last_failure)
        api = google_api("Google Books", "books", key=self._key, url=self.url, advice=_advice)
        try:
            with api as client:
                request = client.volumes().list(q=query, maxResults=_MAX_RESULTS, printType="BOOKS")
                return _records(request.execute())
        except Unavailable as error:
            self._last_failure = str(error)
            self._down_until = time.monotonic() + DOWN_SECONDS
            raise


def _records(reply: dict[str, Any]) -> list[Record]:
    records = []
    for volume in reply.get("items", ()):
        if book := _book(volume.get("volumeInfo", {})):
            records.append(Record(book, raw=json.dumps(volume, ensure_ascii=False)))
    return records


def _book(about: dict[str, Any]) -> Book | None:
    """Read a volume that has an ISBN. Its price is that of an e-book, so it is left out."""
    from markupsafe import Markup

    identifiers = about.get("industryIdentifiers", ())
    numbers = [each["identifier"] for each in identifiers if each["type"].startswith("ISBN")]
    found = isbns.find(" / ".join(f"ISBN {number}" for number in numbers))
    parts = [tidy.text(about.get("title")), tidy.text(about.get("subtitle"))]
    title = " : ".join(part for part in parts if part)
    if not (found and title):
        return None

    names = [tidy.text(name) for name in about.get("authors", ())]
    people = [Person(name) for name in names if name]
    pages = int(about.get("pageCount") or 0)
    description_html = about.get("description", "").replace("<br", " <br")
    return Book(
        isbn=found[0],
        title=title,
        **credited(people),
        publisher=tidy.text(about.get("publisher")),
        published=iso_date(about.get("publishedDate", "")),
        source=NAME,
        pages=pages or None,
        volume=titles.volume_of(title),
        cover=about.get("imageLinks", {}).get("thumbnail"),
        subjects=tuple(about.get("categories", ())),
        edition=titles.split(title).edition,
        description=Markup(description_html).striptags() or None,
    )


def _advice(status: int | None, reason: str) -> str:
    """Say what the user can do about a refusal, if anything."""
    if status == 429 and "per minute" in reason:
        return "The quota of requests per minute is spent. Wait a minute."
    if status == 429:
        return "The quota of 1,000 requests a day is spent."
    if status in (400, 401, 403):
        return f"Check {KEY}, and that the Books API is enabled in its project."
    return ""
