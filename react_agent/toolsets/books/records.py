"""A record as a model sees it: only the fields that fit its budget."""

from react_agent.books.book import Book
from react_agent.support.text import clip

BUDGET = 3000  # characters, for all the records of one call
_HIDDEN_FIELDS = ("also_from", "cover", "source", "people", "title_reading")
_OPTIONAL_FIELDS = ("ndc", "subjects", "description")
_LONGEST_DESCRIPTION = 300
_MAX_NAMES = 5


def full_record(book: Book, among: int) -> dict[str, object]:
    fields = book.to_dict() | {"description": clip(book.description or "", _LONGEST_DESCRIPTION)}
    fields = {name: value for name, value in fields.items() if value and name not in _HIDDEN_FIELDS}
    for name in reversed(_OPTIONAL_FIELDS):
        if len(str(fields)) > BUDGET / among:
            fields.pop(name, None)
    return fields


def short_record(book: Book) -> str:
    """Return a record as one short line, for a model that reads slowly."""
    return "; ".join([book.full_title, *short_facts(book).values()])


def short_facts(book: Book) -> dict[str, str]:
    """Return the words for each field that the record has, by the field's name."""
    names = ", ".join(book.authors[:_MAX_NAMES]) + ", …" * (len(book.authors) > _MAX_NAMES)
    facts = {"author": names and f"author {names}"}
    for who in (who for who in book.non_authors[:_MAX_NAMES] if who.name not in book.authors):
        facts[who.role] = "; ".join(filter(None, (facts.get(who.role), f"{who.role} {who.name}")))
    currency = book.price and ("yen" if book.price.currency == "JPY" else book.price.currency)
    figures = {
        "publisher": book.publisher and f"publisher {book.publisher}",
        "date": book.published and f"published {book.published}",
        "price": book.price and f"{book.price.amount} {currency}",
        "pages": book.pages and f"{book.pages} pages",
        "isbn": f"ISBN {book.isbn}",
    }
    return {field: str(words) for field, words in (facts | figures).items() if words}
