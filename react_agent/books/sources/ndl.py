"""NDL Search: the National Diet Library's catalogue, by ISBN and by words."""

import re
from collections.abc import Sequence
from dataclasses import replace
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


class _Page(NamedTuple):
    items: list[Element]
    total: int


class NDL:
    batch_size = 1
    silence_is_a_miss = True

    def __init__(self, env_vars: EnvVars) -> None:
        self.url = url = env_vars.url("ndl", "https://ndlsearch.ndl.go.jp")
        self._service = Service(
            "NDL Search",
            url,
            interval=INTERVAL,
            timeout=35,
            circuit_breaker=True,
            pace_folder=env_vars.home,
        )

    def fetch(self, wanted: Sequence[str]) -> list[Record]:
        (isbn,) = wanted
        # A hit need not carry the ISBN that was asked for.
        items = (item for item in self._get(isbn=isbn, cnt=10).items if isbn in _isbns(item))
        return [Record(_book(item, isbn), tostring(item, "unicode")) for item in items][:1]

    def search(self, words: Sequence[str]) -> list[Book]:
        page = self._get(any=" ".join(words), mediatype="books", cnt=_PAGE)
        items = page.items
        if page.total > len(items):
            # Hits come unranked, so the wanted one may be on a later page. Narrow instead.
            for title, creator in _as_title_and_creator(words):
                narrowed = self._get(
                    title=title, creator=creator, mediatype="books", cnt=_LONGEST_PAGE
                )
                items += narrowed.items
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
    subjects: dict[str | None, list[str]] = {}  # by scheme
    for subject in item.findall(f"{_DC}subject"):
        subjects.setdefault(subject.get(_XSI_TYPE), []).extend(
            filter(None, [tidy.text(subject.text)])
        )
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
        ndc=next(
            filter(None, (subjects.get(f"dcndl:NDC{n}") for n in ("10", "9", "8", ""))), [None]
        )[0],
        subjects=tuple(dict.fromkeys([*subjects.get(None, ()), *every("{*}genre")])),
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
    spare = [
        who for who in headings if titles.key(who.name) not in {titles.key(s.name) for s in stated}
    ]
    # A foreign name is stated in katakana, and headed in its own letters.
    latin = [who for who in spare if not has_japanese(who.name)]
    katakana = [
        who for who in stated if titles.key(who.name) not in by_name and is_katakana(who.name)
    ]
    if len(latin) == len(katakana):
        pairs = zip(katakana, latin, strict=True)
        by_name |= {titles.key(said.name): replace(who, reading=said.name) for said, who in pairs}
    return [
        replace(by_name.get(titles.key(who.name), who), role=who.role) for who in stated
    ] or headings
