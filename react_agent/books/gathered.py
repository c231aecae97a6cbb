"""What the sources have said of one ISBN, merged into one record."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from react_agent.books.book import Book, Person


@dataclass
class Gathered:
    """The record so far, an expired one to fall back on, and why some sources gave none."""

    book: Book | None = None
    expired: Book | None = None
    failures: list[str] = field(default_factory=list)

    def lacks(self, fields: Collection[str]) -> list[str]:
        """Return those of the fields that no source has given yet."""
        return [name for name in fields if not getattr(self.book, name, None)]

    def gap_in(self, fields: Collection[str], book: Book) -> str:
        """Say which fields a record lacks only because a source was out, if any are."""
        lacking = sorted(name for name in fields if not getattr(book, name))
        if not (lacking and self.failures):
            return ""
        # `lookup.is_about_a_gap` knows the message by these words.
        return f"No {', '.join(lacking)} yet. {self.failures[0]}"

    def add(self, book: Book, fields: Collection[str]) -> None:
        """Keep the first record, and take from a later one only the `fields` that it lacks."""
        if not self.book:
            self.book = book
            return
        additions = {}
        for name in self.lacks(fields):
            if value := getattr(book, name):
                additions[name] = value
        if not additions:
            return
        if translators := additions.pop("translators", ()):
            additions["people"] = _people_with_translators(self.book, translators)
        also_from = (*self.book.also_from, book.source)
        self.book = replace(self.book, **additions, also_from=also_from)

    def add_expired(self, book: Book) -> None:
        """Keep the first expired record."""
        if not self.expired:
            self.expired = book


def _people_with_translators(book: Book, names: Collection[str]) -> tuple[Person, ...]:
    """Return the book's people, with those of these names listed last as translators."""
    people = book.people or [Person(name) for name in book.authors]
    others = [person for person in people if person.name not in names]
    translators = [Person(name, "translator") for name in names]
    return (*others, *translators)
