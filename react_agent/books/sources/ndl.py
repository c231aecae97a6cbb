"""NDL Search: the National Diet Library's catalogue, by ISBN and by words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from html import unescape
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

from defusedxml.ElementTree import fromstring

from react_agent.books import isbn as isbns
from react_agent.books import tidy, titles
from react_agent.books.book import Book, Person, credited
from react_agent.books.people import is_katakana, read_person, role_of, split_role
from react_agent.books.sources.source import Record
from react_agent.language.dates import iso_date
from react_agent.support.env_vars import EnvVars
from react_agent.support.http import Service
from react_agent.support.text import has_japanese

INTERVAL = 1.0
_PAGE = 100
_LONGEST_PAGE = 500  # nothing past this can be fetched
_XSI_TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"
_STATEMENT = re.compile("<li>責任表示：(.*?)</li>")
_DC = "{http://purl.org/dc/elements/1.1/}"
_NDC = ("dcndl:NDC10", "dcndl:NDC9", "dcndl:NDC8", "dcndl:NDC")  # The newest edition comes first.


class _Page(NamedTuple):
    items: list[Element]
    total: int


class NDL:
    """The client of NDL Search, which asks at most once a second."""

    batch_size = 1
    silence_is_a_miss = True

    def __init__(self, env_vars: EnvVars) -> None:
        self.url = env_vars.url("ndl", "https://ndlsearch.ndl.go.jp")
        self._service = Service(
            "NDL Search", self.url, INTERVAL, env_vars.home, timeout=35, circuit_breaker=True
        )

    def fetch(self, wanted: Sequence[str]) -> list[Record]:
        (isbn,) = wanted
        # A hit need not carry the ISBN that was asked for.
        items = (item for item in self._get(isbn=isbn, cnt=10).items if isbn in _isbns(item))
        return [Record(_book(item, isbn), tostring(item, "unicode")) for item in items][:1]

    def search(self, words: Sequence[str]) -> list[Book]:
        search = partial(self._get, mediatype="books")
        items, total = search(any=" ".join(words), cnt=_PAGE)
        if total > len(items):
            # Hits come unranked, so the wanted one may be on a later page. Narrow instead.
            for title, creator in _as_title_and_creator(words):
                items += search(title=title, creator=creator, cnt=_LONGEST_PAGE).items
        return [_book(item, next(iter(_isbns(item)), "")) for item in items]

    def _get(self, **query: object) -> _Page:
        params = {"dpid": "iss-ndl-opac"} | {name: value for name, value in query.items() if value}
        return self._service.call("GET", "/api/opensearch", _read_page, params=params)


def _as_title_and_creator(words: Sequence[str]) -> list[tuple[str, str]]:
    *before, last = words
    first, *after = words
    return list(dict.fromkeys([(last, " ".join(before)), (first, " ".join(after))]))


def _read_page(body: bytes) -> _Page:
    channel = fromstring(body.strip()).find("channel")
    if channel is None:
        raise ValueError("not an RSS feed")
    return _Page(channel.findall("item"), int(channel.findtext("{*}totalResults") or 0))


def _isbns(item: Element) -> list[str]:
    typed = ("dcndl:ISBN", "dcndl:ISBN13")
    ids = (tag for tag in item.findall(f"{_DC}identifier") if tag.get(_XSI_TYPE) in typed)
    return isbns.find(" / ".join(tag.text or "" for tag in ids))


def _book(item: Element, isbn: str) -> Book:
    def first(tag: str) -> str:
        return tidy.text(item.findtext(tag)) or ""

    def every(tag: str) -> list[str]:
        return [text for element in item.findall(tag) if (text := tidy.text(element.text))]

    publishers = [name for name in every(f"{_DC}publisher") if not name.endswith("(発売)")]
    pages = re.search(r"(\d{1,5})(?:, ?\d+)* ?(?:p|ページ)", first("{*}extent"))
    price, title = first("{*}price"), first(f"{_DC}title") or first("title")
    subjects = [(tag.get(_XSI_TYPE), tidy.text(tag.text)) for tag in item.findall(f"{_DC}subject")]
    classes = (text for scheme in _NDC for its_scheme, text in subjects if its_scheme == scheme)
    topics = [text for scheme, text in subjects if text and not scheme]
    return Book(
        isbn=isbn,
        title=title,
        **credited(_people(item.findtext("description") or "", every(f"{_DC}creator"))),
        publisher=publishers[0] if publishers else None,
        published=iso_date(first("{*}issued")),
        source="ndl",
        price=tidy.price(price, "JPY", None) if "円" in price else None,
        pages=int(pages[1]) if pages else None,
        series=first("{*}seriesTitle").partition(" ; ")[0] or None,
        volume=first("{*}volume") or titles.volume_of(title),
        title_reading=first("{*}titleTranscription") or None,
        ndc=next(filter(None, classes), None),
        subjects=tuple(dict.fromkeys([*topics, *every("{*}genre")])),
        edition=first("{*}edition") or titles.split(title).edition,
    )


def _people(description: str, creators: list[str]) -> list[Person]:
    """Join the statement of responsibility, which has roles, to the headings, which part names."""
    headings = [read_person(creator) for creator in creators]
    by_name = {titles.key(who.name): who for who in headings}
    stated = []
    for group in re.split(",(?! )| ; ", ",".join(map(unescape, _STATEMENT.findall(description)))):
        names, label = split_role(group.strip())
        before, _, last = names.rpartition(" ")
        # NDL writes a Japanese name with no space, so any word after one is a role.
        is_whole = titles.key(names) in by_name or is_katakana(names) or before.endswith(",")
        if not label and before and has_japanese(last) and not is_whole:
            names, label = before, last
        names = re.sub(r" ?\[?(ほか|他)\]?$", "", names)
        role = role_of("" if label in ("ほか", "他") else label)
        stated += [read_person(name.strip("[]"), role) for name in names.split(", ") if name]
    keys = [titles.key(who.name) for who in stated]
    # A foreign name is stated in katakana, and headed in its own letters.
    latin = [w for w in headings if titles.key(w.name) not in keys and not has_japanese(w.name)]
    katakana = [w.name for w in stated if titles.key(w.name) not in by_name and is_katakana(w.name)]
    if len(latin) == len(katakana):
        for name, who in zip(katakana, latin, strict=True):
            by_name[titles.key(name)] = replace(who, reading=name)
    pairs = zip(keys, stated, strict=True)
    return [replace(by_name.get(key, who), role=who.role) for key, who in pairs] or headings
