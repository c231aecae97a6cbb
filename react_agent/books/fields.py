"""The fields of a record that `--fields` can name, and their values as cells."""

from collections.abc import Iterable

from react_agent.books.book import Book
from react_agent.support.errors import unknown

# These are what `fill` adds unless it is told otherwise. Scripts may count them.
USUAL_FIELDS = (
    *("isbn", "title", "authors", "publisher", "published", "price", "currency", "tax_included"),
    *("pages", "series", "volume", "title_reading", "ndc", "subjects", "edition", "description"),
    "translators",
)
FIELDS = (*USUAL_FIELDS, "year", "cover", "price_with_tax")
_ALWAYS_GIVEN = ("input", "status", "source", "message")
_MADE_FROM = {
    "year": "published",
    **dict.fromkeys(("currency", "tax_included", "price_with_tax"), "price"),
}


def read_fields(fields: str | None) -> list[str]:
    asked = [name.strip().lower() for name in (fields or "").split(",") if name.strip()]
    for name in asked:
        if name not in (*FIELDS, *_ALWAYS_GIVEN):
            raise unknown("field", name, FIELDS)
    return [name for name in dict.fromkeys(asked) if name in FIELDS]


def attributes_for(fields: Iterable[str]) -> set[str]:
    """Return what a Book must have to give these fields."""
    return {_MADE_FROM.get(name, name) for name in fields}


def cells(book: Book | None) -> dict[str, object]:
    if not book:
        return {}
    lists = {"authors": book.authors, "subjects": book.subjects, "translators": book.translators}
    price = vars(book.price) | {"price": book.price.amount} if book.price else {}
    derived = {"year": book.year, "price_with_tax": book.price_with_tax}
    return vars(book) | {name: "; ".join(texts) for name, texts in lists.items()} | price | derived
