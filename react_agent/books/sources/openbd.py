"""openBD: Japanese publishers' records, by ISBN."""

import json
import re
from collections.abc import Sequence
from typing import Any

from react_agent.books import tidy
from react_agent.books.book import Book, Contributor, Price
from react_agent.books.sources.source import Record
from react_agent.support.dates import iso_date
from react_agent.support.http import Service
from react_agent.support.settings import Settings

_LONGEST_GET = 100
_ONIX_ROLES = {
    "A01": "author",
    "A38": "author",
    "A12": "illustrator",
    "B01": "editor",
    "B06": "translator",
    "B20": "supervisor",
}
_SUMMARY_ROLES = {
    "著": "author",
    "作": "author",
    "文": "author",
    "訳": "translator",
    "監修": "supervisor",
    "編": "editor",
    "イラスト": "illustrator",
    "絵": "illustrator",
}
_TAX_INCLUDED = {"01": False, "02": True, "03": False, "04": True}
# `summary.volume` counts within the publisher's series; the work's own volume is in its title.
_VOLUME = re.compile(r"\. (?:Volume )?(\d+)$")


class OpenBD:
    batch_size = 2000  # the service takes 10,000, but a reply of that size needs too much memory

    def __init__(self, settings: Settings) -> None:
        url = settings.url("openbd", "https://api.openbd.jp")
        self._service = Service("openBD", url, timeout=20, rests=True)

    def fetch(self, isbns: Sequence[str]) -> list[Record]:
        def read(body: bytes) -> list[Record]:
            slots = zip(isbns, json.loads(body), strict=True)
            return [
                Record(read_book(record, isbn), json.dumps(record, ensure_ascii=False))
                for isbn, record in slots
                if record is not None
            ]

        query = {"isbn": ",".join(isbns)}
        if len(isbns) <= _LONGEST_GET:
            return self._service.call("GET", "/v1/get", read, params=query)
        return self._service.call("POST", "/v1/get", read, data=query)


def read_book(record: dict[str, Any], isbn: str) -> Book:
    summary, onix = record["summary"], record.get("onix") or {}
    detail = onix.get("DescriptiveDetail") or {}
    people = _onix_people(detail) or _summary_people(summary.get("author") or "")
    # A book with only an editor is known by that editor.
    authors = [who.name for who in people if who.role == "author"] or [who.name for who in people]
    title = tidy.text(summary.get("title")) or ""
    volume = _VOLUME.search(title)
    return Book(
        isbn=isbn,
        title=title,
        authors=tuple(dict.fromkeys(authors)),
        publisher=tidy.text(summary.get("publisher")),
        published=iso_date(summary.get("pubdate") or ""),
        source="openbd",
        contributors=tuple(who for who in people if who.role != "author"),
        price=_price(onix),
        pages=_pages(detail),
        series=tidy.text(summary.get("series")),
        volume=volume[1] if volume else None,
        cover=summary.get("cover") or None,
    )


def _onix_people(detail: dict[str, Any]) -> list[Contributor]:
    people = []
    for entry in detail.get("Contributor") or ():
        # Records converted from NDL give no roles, so all their names are listed as authors.
        roles = [_ONIX_ROLES.get(code, "other") for code in entry.get("ContributorRole") or ["A01"]]
        if name := tidy.name((entry.get("PersonName") or {}).get("content") or ""):
            people.append(Contributor(name, "author" if "author" in roles else roles[0]))
    return _without_transcriptions(people)


def _summary_people(authors: str) -> list[Contributor]:
    people = []
    for entry in re.split("(?<!,) ", authors):
        heading, _, label = entry.replace("／", "/").partition("/")
        roles = (role for word, role in _SUMMARY_ROLES.items() if word in label)
        if heading != "ほか" and (name := tidy.name(heading)):
            people.append(Contributor(name, next(roles, "other") if label else "author"))
    return _without_transcriptions(people)


def _without_transcriptions(people: list[Contributor]) -> list[Contributor]:
    """Some records list each foreign author twice: in Latin letters, and again in katakana."""
    latin = [who for who in people if who.name.isascii() and " " in who.name]
    katakana = [who for who in people if tidy.is_katakana(who.name)]
    if [who.role for who in latin] == [who.role for who in katakana]:
        return [who for who in people if who not in katakana]
    return people


def _price(onix: dict[str, Any]) -> Price | None:
    supply = (onix.get("ProductSupply") or {}).get("SupplyDetail") or {}
    for entry in supply.get("Price") or ():
        currency, tax = entry.get("CurrencyCode", "JPY"), _TAX_INCLUDED.get(entry.get("PriceType"))
        return tidy.price(str(entry.get("PriceAmount", "")), currency, tax)
    return None


def _pages(detail: dict[str, Any]) -> int | None:
    for extent in detail.get("Extent") or ():
        if extent.get("ExtentType") == "11" and str(extent.get("ExtentValue")).isdecimal():
            return int(extent["ExtentValue"]) or None
    return None
