"""NDL Search: the National Diet Library's catalogue, by ISBN and by words."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from html import unescape
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

from defusedxml.ElementTree import fromstring

from react_agent.books import isbn as isbns
from react_agent.books import tidy, titles
from react_agent.books.book import Book, Person, Price, credited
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
            "NDL Search",
            self.url,
            interval=INTERVAL,
            pace_folder=env_vars.home,
            timeout=35,
            circuit_breaker=True,
        )

    def fetch(self, wanted: Sequence[str]) -> list[Record]:
        (isbn,) = wanted
        page = self._get(isbn=isbn, cnt=10)
        # A hit need not carry the ISBN that was asked for.
        items = [item for item in page.items if isbn in _isbns(item)]
        records = [Record(_book(item, isbn), raw=tostring(item, "unicode")) for item in items]
        return records[:1]

    def search(self, words: Sequence[str]) -> list[Book]:
        search = partial(self._get, mediatype="books")
        items, total = search(any=" ".join(words), cnt=_PAGE)
        if total > len(items):
            # Hits come unranked, so the wanted one may be on a later page. Narrow instead.
            for title, creator in _as_title_and_creator(words):
                items += search(title=title, creator=creator, cnt=_LONGEST_PAGE).items
        books = []
        for item in items:
            found = _isbns(item)
            isbn = found[0] if found else ""
            books.append(_book(item, isbn))
        return books

    def _get(self, **query: object) -> _Page:
        given = {name: value for name, value in query.items() if value}
        params = {"dpid": "iss-ndl-opac"} | given
        return self._service.call("GET", "/api/opensearch", _read_page, params=params)


def _as_title_and_creator(words: Sequence[str]) -> list[tuple[str, str]]:
    """Guess that the last word is the title, or else the first, and the rest are the creator."""
    *before, last = words
    first, *after = words
    title_last = (last, " ".join(before))
    title_first = (first, " ".join(after))
    if title_last == title_first:
        return [title_last]
    return [title_last, title_first]


def _read_page(body: bytes) -> _Page:
    channel = fromstring(body.strip()).find("channel")
    if channel is None:
        raise ValueError("not an RSS feed")
    total = int(channel.findtext("{*}totalResults") or 0)
    return _Page(channel.findall("item"), total)


def _isbns(item: Element) -> list[str]:
    texts = []
    for identifier in item.findall(f"{_DC}identifier"):
        if identifier.get(_XSI_TYPE) in ("dcndl:ISBN", "dcndl:ISBN13"):
            texts.append(identifier.text or "")
    return isbns.find(" / ".join(texts))


def _book(item: Element, isbn: str) -> Book:
    title = _text(item, f"{_DC}title") or _text(item, "title")
    people = _people(item.findtext("description") or "", _texts(item, f"{_DC}creator"))
    series, _, _ = _text(item, "{*}seriesTitle").partition(" ; ")
    return Book(
        isbn=isbn,
        title=title,
        **credited(people),
        publisher=_publisher(item),
        published=iso_date(_text(item, "{*}issued")),
        source="ndl",
        price=_price(item),
        pages=_pages(item),
        series=series or None,
        volume=_text(item, "{*}volume") or titles.volume_of(title),
        title_reading=_text(item, "{*}titleTranscription") or None,
        ndc=_ndc(item),
        subjects=_subjects(item),
        edition=_text(item, "{*}edition") or titles.split(title).edition,
    )


def _text(item: Element, tag: str) -> str:
    """Return the text of the first element with this tag, or an empty one."""
    return tidy.text(item.findtext(tag)) or ""


def _texts(item: Element, tag: str) -> list[str]:
    """Return the text of each element with this tag that has one."""
    texts = [tidy.text(element.text) for element in item.findall(tag)]
    return [text for text in texts if text]


def _publisher(item: Element) -> str | None:
    for name in _texts(item, f"{_DC}publisher"):
        if not name.endswith("(発売)"):  # That marks a distributor.
            return name
    return None


def _price(item: Element) -> Price | None:
    price = _text(item, "{*}price")
    if "円" not in price:
        return None
    return tidy.price(price, "JPY", tax_included=None)


def _pages(item: Element) -> int | None:
    match = re.search(r"(\d{1,5})(?:, ?\d+)* ?(?:p|ページ)", _text(item, "{*}extent"))
    return int(match[1]) if match else None


def _ndc(item: Element) -> str | None:
    subjects = item.findall(f"{_DC}subject")
    for scheme in _NDC:
        for subject in subjects:
            if subject.get(_XSI_TYPE) != scheme:
                continue
            if number := tidy.text(subject.text):
                return number
    return None


def _subjects(item: Element) -> tuple[str, ...]:
    """Return the topics and the genres. A subject with a scheme is a class number, and no topic."""
    subjects = []
    for subject in item.findall(f"{_DC}subject"):
        text = tidy.text(subject.text)
        if text and not subject.get(_XSI_TYPE):
            subjects.append(text)
    subjects += _texts(item, "{*}genre")
    return tuple(dict.fromkeys(subjects))


def _people(description: str, creators: list[str]) -> list[Person]:
    """Join the statement of responsibility, which has roles, to the headings, which split names."""
    headings = [read_person(creator) for creator in creators]
    by_name = {titles.key(heading.name): heading for heading in headings}
    stated = _stated_people(description, headed_keys=by_name)
    if not stated:
        return headings
    by_name |= _headings_of_foreigners(stated, headings)
    people = []
    for person in stated:
        heading = by_name.get(titles.key(person.name), person)
        people.append(replace(heading, role=person.role))
    return people


def _stated_people(description: str, headed_keys: Collection[str]) -> list[Person]:
    """Read the people of the statement of responsibility, such as `夏目漱石 著`."""
    statements = [unescape(text) for text in _STATEMENT.findall(description)]
    people = []
    for group in re.split(",(?! )| ; ", ",".join(statements)):
        names, label = split_role(group.strip())
        before, _, last = names.rpartition(" ")
        # NDL writes a Japanese name with no space, so any word after one is a role.
        is_whole = titles.key(names) in headed_keys or is_katakana(names) or before.endswith(",")
        if not label and before and has_japanese(last) and not is_whole:
            names = before
            label = last
        names = re.sub(r" ?\[?(ほか|他)\]?$", "", names)
        if label in ("ほか", "他"):  # These mean "and others", and are no role.
            label = ""
        role = role_of(label)
        for name in names.split(", "):
            if name:
                people.append(read_person(name.strip("[]"), role))
    return people


def _headings_of_foreigners(stated: list[Person], headings: list[Person]) -> dict[str, Person]:
    """Pair the names stated in katakana with the headings in Latin letters, by the former's key."""
    stated_keys = {titles.key(person.name) for person in stated}
    headed_keys = {titles.key(heading.name) for heading in headings}
    unstated = [heading for heading in headings if titles.key(heading.name) not in stated_keys]
    unheaded = [person.name for person in stated if titles.key(person.name) not in headed_keys]
    latin = [heading for heading in unstated if not has_japanese(heading.name)]
    katakana = [name for name in unheaded if is_katakana(name)]
    if len(latin) != len(katakana):
        return {}
    paired = {}
    for name, heading in zip(katakana, latin, strict=True):
        paired[titles.key(name)] = replace(heading, reading=name)
    return paired
