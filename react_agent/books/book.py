"""A bibliographic record."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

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

    @property
    def main_title(self) -> str:
        """Without the subtitle, parallel title or volume that catalogues append."""
        return _AFTER_MAIN_TITLE.split(self.title, maxsplit=1)[0]

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.authors, *(person.name for person in self.contributors))

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "authors": list(self.authors),
            "contributors": [dict(vars(person)) for person in self.contributors],
            "price": self.price and dict(vars(self.price)),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Book":
        values = {field.name: data[field.name] for field in fields(cls) if field.name in data}
        values["authors"] = tuple(data.get("authors", ()))
        values["contributors"] = tuple(Contributor(**who) for who in data.get("contributors", ()))
        values["price"] = Price(**data["price"]) if data.get("price") else None
        return cls(**values)
