"""A bibliographic record, and the fields of it that `--fields` can name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from react_agent.older_releases import records as older_records
from react_agent.support.errors import check_known

CREDITS = {
    "openbd": "openBD",
    "ndl": "NDL Search (National Diet Library)",
    "openlibrary": "Open Library",
    "google-books": "Google Books",
    "sample": "the built-in sample",
}

_CONSUMPTION_TAX = 10  # In percent. Books do not get the reduced rate.
_TAX_SINCE = "2019-10"
_AFTER_MAIN_TITLE = re.compile(r" [:=] |: |\. (?=\d|第|Vol)")

# The fields that `fill` adds by default. Scripts may count them.
USUAL_FIELDS = (
    "isbn",
    "title",
    "authors",
    "publisher",
    "published",
    "price",
    "currency",
    "tax_included",
    "pages",
    "series",
    "volume",
    "title_reading",
    "ndc",
    "subjects",
    "edition",
    "description",
    "translators",
)
FIELDS = (*USUAL_FIELDS, "year", "cover", "price_with_tax")
_ALWAYS_GIVEN = ("input", "status", "source", "message")
_MADE_FROM = {
    "year": "published",
    "currency": "price",
    "tax_included": "price",
    "price_with_tax": "price",
}


@dataclass(frozen=True)
class Price:
    """A price as the record states it, for the printing that was catalogued."""

    amount: int | float
    currency: str
    tax_included: bool | None  # None when the source does not say

    def __str__(self) -> str:
        amount = f"{self.amount:,} {self.currency}"
        if self.tax_included is None:
            return amount
        tax = "with tax" if self.tax_included else "before tax"
        return f"{amount} {tax}"

    @property
    def with_tax(self) -> int | None:
        """What a shop in Japan quotes, or None if the record does not let us know that."""
        if self.currency != "JPY" or self.tax_included is None:
            return None
        percent = 100 if self.tax_included else 100 + _CONSUMPTION_TAX
        return int(self.amount * percent + 50) // 100


@dataclass(frozen=True)
class Person:
    """Someone whom a book credits, with their role."""

    name: str
    role: str = "author"
    family: str | None = None  # `family` and `given` are set only if the source splits the name.
    given: str | None = None
    reading: str | None = None


@dataclass(frozen=True, kw_only=True)
class Book:
    """One edition of a book, as one source describes it."""

    isbn: str
    title: str
    authors: tuple[str, ...] = ()
    publisher: str | None = None
    published: str | None = None  # YYYY, YYYY-MM or YYYY-MM-DD
    source: str = "your own tool"
    price: Price | None = None
    pages: int | None = None
    series: str | None = None
    volume: str | None = None
    cover: str | None = None
    title_reading: str | None = None
    ndc: str | None = None  # Nippon Decimal Classification
    subjects: tuple[str, ...] = ()
    edition: str | None = None
    description: str | None = None
    people: tuple[Person, ...] = ()  # Everyone who is credited, each with a role.
    also_from: tuple[str, ...] = ()  # The sources that gave fields which `source` lacks.

    @property
    def is_from_a_catalogue(self) -> bool:
        """Whether one of our sources gave it, and not a tool of the user's."""
        return self.source in CREDITS

    @property
    def sources(self) -> str:
        return "; ".join((self.source, *self.also_from))

    @property
    def credit(self) -> str:
        sources = (self.source, *self.also_from)
        return " and ".join(CREDITS.get(source, source) for source in sources)

    @property
    def further_credits(self) -> str:
        names = [CREDITS.get(source, source) for source in self.also_from]
        return "; ".join(f"Some fields are from {name}." for name in names)

    @property
    def year(self) -> int | None:
        return int(self.published[:4]) if self.published else None

    @property
    def price_with_tax(self) -> int | None:
        """The price with today's tax, or None if the recorded one includes an older rate."""
        if not self.price:
            return None
        may_predate_the_rate = (self.published or "") < _TAX_SINCE
        if self.price.tax_included and may_predate_the_rate:
            return None
        return self.price.with_tax

    @property
    def main_title(self) -> str:
        """The title without the subtitle, parallel title or volume that catalogues append."""
        return _AFTER_MAIN_TITLE.split(self.title, maxsplit=1)[0]

    @property
    def full_title(self) -> str:
        """The title with the volume and the edition, where the source keeps them apart."""
        parts = [self.title]
        for part in (self.volume, self.edition):
            if part and part not in self.title:
                parts.append(part)
        return " ".join(parts)

    @property
    def names(self) -> tuple[str, ...]:
        others = [person.name for person in self.non_authors]
        return (*self.authors, *others)

    @property
    def non_authors(self) -> tuple[Person, ...]:
        return tuple(person for person in self.people if person.role != "author")

    @property
    def translators(self) -> tuple[str, ...]:
        return tuple(person.name for person in self.people if person.role == "translator")

    def to_card(self) -> dict[str, object]:
        """Return the record as a page shows it to a reader."""
        price = str(self.price) if self.price else None
        fields = {
            "Author": ", ".join(self.authors),
            "Translator": ", ".join(self.translators),
            "Publisher": self.publisher,
            "Published": self.published,
            "Price": price,
            "Pages": self.pages,
            "ISBN": self.isbn,
        }
        given = {name: value for name, value in fields.items() if value}
        return {"title": self.full_title, "fields": given, "credit": self.credit}

    def to_dict(self) -> dict[str, Any]:
        return with_lists(msgspec.to_builtins(self).items())

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Book":
        return msgspec.convert(older_records.with_people(data), cls)


def credited(people: Sequence[Person]) -> dict[str, Any]:
    """Return a Book's `authors` and `people`. With no author, its editor counts as one."""
    unique = {(person.name, person.role): person for person in people}
    people = tuple(unique.values())
    authors = [person.name for person in people if person.role == "author"]
    if not authors:
        authors = [person.name for person in people if person.role != "translator"]
    return {"authors": tuple(dict.fromkeys(authors)), "people": people}


def with_lists(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Make a record's dict, with a list for each tuple, as it would come back from JSON."""
    record = {}
    for name, value in fields:
        record[name] = list(value) if isinstance(value, tuple) else value
    return record


def read_fields(fields: str | None) -> list[str]:
    """Read the comma-separated names of `--fields`, and refuse an unknown one."""
    parts = (fields or "").split(",")
    asked = [part.strip().lower() for part in parts if part.strip()]
    optional = [name for name in asked if name not in _ALWAYS_GIVEN]
    check_known("field", optional, FIELDS)
    return [name for name in dict.fromkeys(asked) if name in FIELDS]


def attributes_for(fields: Iterable[str]) -> set[str]:
    """Return what a Book must have to give these fields."""
    return {_MADE_FROM.get(name, name) for name in fields}


def cells(book: Book | None) -> dict[str, object]:
    """Return the book's fields as the cells of a table's row, by name."""
    if not book:
        return {}
    values = dict(vars(book))
    values["authors"] = "; ".join(book.authors)
    values["subjects"] = "; ".join(book.subjects)
    values["translators"] = "; ".join(book.translators)
    if book.price:
        values.update(vars(book.price))
        values["price"] = book.price.amount
    values["source"] = book.sources
    values["year"] = book.year
    values["price_with_tax"] = book.price_with_tax
    return values
