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
_PAGE_COUNT = "11"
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
    summary = record["summary"]
    onix = _section(record, "onix")
    detail = _section(onix, "DescriptiveDetail")
    labelled = _summary_people(summary.get("author") or "")
    people = _onix_people(detail, labelled) or labelled

    title = tidy.text(summary.get("title")) or ""
    element = _section(detail, "TitleDetail", "TitleElement")
    subtitle = tidy.text(_section(element, "Subtitle").get("content")) or ""
    full_title = title
    if titles.key(subtitle) not in titles.key(title):
        full_title = f"{title} : {subtitle}"

    return Book(
        isbn=isbn,
        title=full_title,
        **credited(_without_transcriptions(people)),
        publisher=tidy.text(summary.get("publisher")),
        published=iso_date(summary.get("pubdate") or ""),
        source="openbd",
        price=_price(onix),
        pages=_pages(detail),
        series=tidy.text(summary.get("series")),
        # `summary.volume` counts within the publisher's series, and is not the work's.
        volume=tidy.text(element.get("PartNumber")) or titles.volume_of(title),
        cover=summary.get("cover") or None,
        title_reading=tidy.text(_section(element, "TitleText").get("collationkey")),
        ndc=tidy.text(_section(record, "hanmoto").get("ndccode")),
        subjects=_subjects(detail),
        edition=tidy.text(detail.get("EditionStatement")) or titles.split(title).edition,
        description=_description(onix),
    )


def _section(data: dict[str, Any], *path: str) -> dict[str, Any]:
    """Return the object at a path of keys, or an empty one if it is missing or null."""
    for name in path:
        data = data.get(name) or {}
    return data


def _onix_people(detail: dict[str, Any], labelled: list[Person]) -> list[Person]:
    people = []
    for entry in detail.get("Contributor") or ():
        # Records converted from NDL give no roles, so all their names are listed as authors.
        codes = entry.get("ContributorRole") or ["A01"]
        roles = [_ONIX_ROLES.get(code, "other") for code in codes]
        role = "author" if "author" in roles else roles[0]
        name = _section(entry, "PersonName")
        person = read_person(name.get("content") or "", role, reading=name.get("collationkey"))
        if role == "author":
            # Publishers leave the code at "author" more often than they mislabel the summary.
            person = replace(person, role=_role_in_summary(person.name, labelled))
        if person.name:
            people.append(person)
    return people


def _role_in_summary(name: str, labelled: list[Person]) -> str:
    """Return the particular role that the summary gives a name, or else "author"."""
    for person in labelled:
        if person.name == name and person.role not in ("author", "other"):
            return person.role
    return "author"


def _summary_people(authors: str) -> list[Person]:
    """Read the summary's list of people, such as `森川灯／著 山田一郎／訳`."""
    people = []
    for entry in re.split("(?<!,) ", authors):
        heading, _, label = entry.replace("／", "/").partition("/")
        person = read_person(heading, role_of(label))
        if person.name not in ("", "ほか"):
            people.append(person)
    return people


def _without_transcriptions(people: list[Person]) -> list[Person]:
    """Merge a foreign author who is listed both in Latin letters and in katakana."""
    latin = [person for person in people if person.name.isascii() and " " in person.name]
    katakana = [person for person in people if is_katakana(person.name)]
    latin_roles = [person.role for person in latin]
    katakana_roles = [person.role for person in katakana]
    if latin_roles != katakana_roles:
        return people

    readings = [person.name for person in katakana]
    pairs = list(zip(latin, readings, strict=True))
    if not any(is_transcription(reading, person.name) for person, reading in pairs):
        return people
    merged = {person: replace(person, reading=reading) for person, reading in pairs}
    return [merged.get(person, person) for person in people if person not in katakana]


def _subjects(detail: dict[str, Any]) -> tuple[str, ...]:
    words = []
    for subject in detail.get("Subject") or ():
        if subject.get("SubjectSchemeIdentifier") == _KEYWORDS:
            words += re.split("[;；]", subject.get("SubjectHeadingText") or "")
    tidied = [tidy.text(word) for word in words]
    return tuple(word for word in dict.fromkeys(tidied) if word)


def _description(onix: dict[str, Any]) -> str | None:
    entries = _section(onix, "CollateralDetail").get("TextContent") or ()
    texts = {}
    for entry in entries:
        text = str(entry.get("Text") or "")
        texts[entry.get("TextType")] = text.strip()
    for text_type in _BLURBS:
        if blurb := texts.get(text_type):
            return blurb
    return None


def _price(onix: dict[str, Any]) -> Price | None:
    """Read the first of the record's prices."""
    supply = _section(onix, "ProductSupply", "SupplyDetail")
    for entry in supply.get("Price") or ():
        amount = str(entry.get("PriceAmount", ""))
        currency = entry.get("CurrencyCode", "JPY")
        tax_included = _TAX_INCLUDED.get(entry.get("PriceType"))
        return tidy.price(amount, currency, tax_included=tax_included)
    return None


def _pages(detail: dict[str, Any]) -> int | None:
    for extent in detail.get("Extent") or ():
        value = extent.get("ExtentValue")
        if extent.get("ExtentType") == _PAGE_COUNT and str(value).isdecimal():
            return int(value) or None
    return None
