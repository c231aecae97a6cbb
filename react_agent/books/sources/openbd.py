"""openBD: Japanese publishers' records, by ISBN."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from react_agent.books import tidy, titles
from react_agent.books.book import Book, Person, Price, credited
from react_agent.books.people import is_katakana, read_person, role_of
from react_agent.books.sources.source import Record, Unreadable
from react_agent.language.dates import iso_date
from react_agent.language.sounds import is_transcription
from react_agent.support.env_vars import EnvVars
from react_agent.support.http import UNREADABLE, Service

_LONGEST_GET = 100
_ONIX_ROLES = {
    "A01": "author",
    "A38": "author",
    "A12": "illustrator",
    "B01": "editor",
    "B06": "translator",
    "B20": "supervisor",
}
_TAX_INCLUDED = {"01": False, "02": True, "03": False, "04": True}
_KEYWORDS = "20"
_BLURBS = ("03", "02")  # long, then short; 04 is a table of contents


class OpenBD:
    """The client of openBD, which takes many ISBNs in one request."""

    batch_size = 2000  # the service takes 10,000, but a reply of that size needs too much memory
    silence_is_a_miss = True

    def __init__(self, env_vars: EnvVars) -> None:
        self.url = env_vars.url("openbd", "https://api.openbd.jp")
        self._service = Service("openBD", self.url, timeout=20, circuit_breaker=True)

    def fetch(self, isbns: Sequence[str]) -> list[Record | Unreadable]:
        def read(body: bytes) -> list[Record | Unreadable]:
            slots = zip(isbns, json.loads(body), strict=True)
            return [_record(record, isbn) for isbn, record in slots if record is not None]

        query = {"isbn": ",".join(isbns)}
        if len(isbns) <= _LONGEST_GET:
            return self._service.call("GET", "/v1/get", read, params=query)
        return self._service.call("POST", "/v1/get", read, data=query)


def _record(record: Any, isbn: str) -> Record | Unreadable:
    try:
        return Record(read_book(record, isbn), json.dumps(record, ensure_ascii=False))
    except UNREADABLE:
        return Unreadable(isbn, "openBD sent an unreadable record.")


def read_book(record: dict[str, Any], isbn: str) -> Book:
    summary, onix = record["summary"], record.get("onix") or {}
    detail = onix.get("DescriptiveDetail") or {}
    labelled = _summary_people(summary.get("author") or "")
    title = tidy.text(summary.get("title")) or ""
    element = (detail.get("TitleDetail") or {}).get("TitleElement") or {}
    subtitle = tidy.text((element.get("Subtitle") or {}).get("content")) or ""
    return Book(
        isbn=isbn,
        title=title if titles.key(subtitle) in titles.key(title) else f"{title} : {subtitle}",
        **credited(_without_transcriptions(_onix_people(detail, labelled) or labelled)),
        publisher=tidy.text(summary.get("publisher")),
        published=iso_date(summary.get("pubdate") or ""),
        source="openbd",
        price=_price(onix),
        pages=_pages(detail),
        series=tidy.text(summary.get("series")),
        # `summary.volume` counts within the publisher's series, and is not the work's.
        volume=tidy.text(element.get("PartNumber")) or titles.volume_of(title),
        cover=summary.get("cover") or None,
        title_reading=tidy.text((element.get("TitleText") or {}).get("collationkey")),
        ndc=tidy.text((record.get("hanmoto") or {}).get("ndccode")),
        subjects=_subjects(detail),
        edition=tidy.text(detail.get("EditionStatement")) or titles.split(title).edition,
        description=_description(onix),
    )


def _onix_people(detail: dict[str, Any], labelled: list[Person]) -> list[Person]:
    people = []
    for entry in detail.get("Contributor") or ():
        # Records converted from NDL give no roles, so all their names are listed as authors.
        roles = [_ONIX_ROLES.get(code, "other") for code in entry.get("ContributorRole") or ["A01"]]
        name = entry.get("PersonName") or {}
        role = "author" if "author" in roles else roles[0]
        who = read_person(name.get("content") or "", role, name.get("collationkey"))
        # Publishers leave the code at "author" more often than they mislabel the summary.
        said = (other.role for other in labelled if other.name == who.name and role == "author")
        role = next((each for each in said if each not in ("author", "other")), role)
        people.append(replace(who, role=role))
    return [who for who in people if who.name]


def _summary_people(authors: str) -> list[Person]:
    entries = (entry.replace("／", "/").partition("/") for entry in re.split("(?<!,) ", authors))
    people = (read_person(heading, role_of(label)) for heading, _, label in entries)
    return [who for who in people if who.name not in ("", "ほか")]


def _without_transcriptions(people: list[Person]) -> list[Person]:
    """Merge a foreign author who is listed both in Latin letters and in katakana."""
    latin = [who for who in people if who.name.isascii() and " " in who.name]
    katakana = [who for who in people if is_katakana(who.name)]
    if [who.role for who in latin] != [who.role for who in katakana]:
        return people
    pairs = list(zip(latin, katakana, strict=True))
    if not any(is_transcription(said.name, who.name) for who, said in pairs):
        return people
    read = {who: replace(who, reading=said.name) for who, said in pairs}
    return [read.get(who, who) for who in people if who not in katakana]


def _subjects(detail: dict[str, Any]) -> tuple[str, ...]:
    words = []
    for subject in detail.get("Subject") or ():
        if subject.get("SubjectSchemeIdentifier") == _KEYWORDS:
            words += re.split("[;；]", subject.get("SubjectHeadingText") or "")
    return tuple(dict.fromkeys(filter(None, map(tidy.text, words))))


def _description(onix: dict[str, Any]) -> str | None:
    entries = (onix.get("CollateralDetail") or {}).get("TextContent") or ()
    texts = {entry.get("TextType"): str(entry.get("Text") or "").strip() for entry in entries}
    return next(filter(None, map(texts.get, _BLURBS)), None)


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
