"""A record as a model sees it: only the fields that fit its budget."""

from collections.abc import Iterable

from react_agent.books.book import Book
from react_agent.support.text import clip

BUDGET = 3000  # characters, for all the records of one call
_HIDDEN_FIELDS = ("also_from", "cover", "source", "people", "title_reading")
# A record over its budget loses these, in this order, until it fits.
_DROPPED_TO_FIT = ("description", "subjects", "ndc")
_LONGEST_DESCRIPTION = 300
_MAX_NAMES = 5


def one_for_each_isbn(books: Iterable[Book]) -> list[Book]:
    """Keep the last record of each ISBN, in the place of its first."""
    by_isbn = {book.isbn: book for book in books}
    return list(by_isbn.values())


def full_record(book: Book, among: int) -> dict[str, object]:
    """Return the fields to show the model. `among` is how many records share the budget."""
    all_fields = book.to_dict()
    all_fields["description"] = clip(book.description or "", _LONGEST_DESCRIPTION)
    fields = {}
    for name, value in all_fields.items():
        if value and name not in _HIDDEN_FIELDS:
            fields[name] = value
    for name in _DROPPED_TO_FIT:
        if len(str(fields)) > BUDGET / among:
            fields.pop(name, None)
    return fields


def short_record(book: Book) -> str:
    """Return a record as one short line, for a model that reads slowly."""
    return "; ".join([book.full_title, *short_facts(book).values()])


def short_facts(book: Book) -> dict[str, str]:
    """Return the words for each field that the record has, by the field's name."""
    facts = _credits(book)
    facts["publisher"] = f"publisher {book.publisher}" if book.publisher else ""
    facts["date"] = f"published {book.published}" if book.published else ""
    facts["price"] = _price_in_words(book)
    facts["pages"] = f"{book.pages} pages" if book.pages else ""
    facts["isbn"] = f"ISBN {book.isbn}"
    return {field: words for field, words in facts.items() if words}


def _credits(book: Book) -> dict[str, str]:
    """Return the words that name the people of each role, with the authors first."""
    authors = ", ".join(book.authors[:_MAX_NAMES])
    if len(book.authors) > _MAX_NAMES:
        authors += ", …"
    by_role = {}
    by_role["author"] = f"author {authors}" if authors else ""
    for person in book.non_authors[:_MAX_NAMES]:
        if person.name in book.authors:
            continue
        credit = f"{person.role} {person.name}"
        if by_role.get(person.role):
            by_role[person.role] += f"; {credit}"
        else:
            by_role[person.role] = credit
    return by_role


def _price_in_words(book: Book) -> str:
    price = book.price
    if not price:
        return ""
    currency = "yen" if price.currency == "JPY" else price.currency
    return f"{price.amount} {currency}"
