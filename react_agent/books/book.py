"""A bibliographic record."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

CREDITS = {
    "openbd": "openBD",
    "ndl": "NDL Search (National Diet Library)",
    "openlibrary": "Open Library",
    "sample": "the built-in sample",
}

_AFTER_MAIN_TITLE = re.compile(r" [:=] |: |\. (?=\d|第|Vol)")


@dataclass(frozen=True)
class Price:
    amount: int | float
    currency: str
    tax_included: bool | None  # None when the source does not say


@dataclass(frozen=True)
class Contributor:
    name: str
    role: str


@dataclass(frozen=True)
class Person:
    name: str
    role: str = "author"
    family: str | None = None  # these two only where the source parts the name
    given: str | None = None
    reading: str | None = None


@dataclass(frozen=True, kw_only=True)
class Book:
    isbn: str
    title: str
    authors: tuple[str, ...] = ()
    publisher: str | None = None
    published: str | None = None  # YYYY, YYYY-MM or YYYY-MM-DD
    source: str
    contributors: tuple[Contributor, ...] = ()  # translators and others, where roles are given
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
    people: tuple[Person, ...] = ()  # the authors and the contributors, in full

    @property
    def credit(self) -> str:
        return CREDITS.get(self.source, self.source)

    @property
    def main_title(self) -> str:
        """Without the subtitle, parallel title or volume that catalogues append."""
        return _AFTER_MAIN_TITLE.split(self.title, maxsplit=1)[0]

    @property
    def full_title(self) -> str:
        """With the volume and the edition, where the source keeps them apart."""
        parts = (part for part in (self.volume, self.edition) if part and part not in self.title)
        return " ".join((self.title, *parts))

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.authors, *(person.name for person in self.contributors))

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "authors": list(self.authors),
            "contributors": [dict(vars(person)) for person in self.contributors],
            "price": self.price and dict(vars(self.price)),
            "subjects": list(self.subjects),
            "people": [dict(vars(person)) for person in self.people],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Book":
        return msgspec.convert(data, cls)


def credited(people: Sequence[Person]) -> dict[str, Any]:
    """A Book's three fields of people. A book with only an editor is known by that editor."""
    people = tuple({(who.name, who.role): who for who in people}.values())
    named = [who for who in people if who.role != "translator"]
    authors = [who.name for who in people if who.role == "author"] or [who.name for who in named]
    return {
        "authors": tuple(dict.fromkeys(authors)),
        "contributors": tuple(Contributor(p.name, p.role) for p in people if p.role != "author"),
        "people": people,
    }
