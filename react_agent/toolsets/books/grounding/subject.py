"""Telling a record of the book that was asked about from a record of another."""

import re

from react_agent.books import isbn as isbns
from react_agent.books import query, titles
from react_agent.books.book import Book
from react_agent.books.resolver import is_title_of
from react_agent.core.run import Run
from react_agent.support.text import QUOTED, has_japanese, mentions

_ASKS_A_FIELD = re.compile(
    r"^[Ww]ho (?:wrote|published) [^a-z]|^(?![そこあ]の|それ|これ).+の(?:著者|作者|出版社)"
)


def is_another_book(book: Book, run: Run) -> bool:
    """Tell whether the question names a book, and nothing ties this record to the question."""
    asked = "\n".join(turn.question for turn in run.history) + f"\n{run.question}"
    quoted = ["".join(groups) for groups in QUOTED.findall(run.question)]
    searches = [step for step in run.steps if step.tool_key in ("search", "find")]
    searched = (" ".join(query.work_keywords(step.input or "")) for step in searches)
    names = quoted + [words for words in searched if mentions(run.question, words)]
    if not names and _ASKS_A_FIELD.search(run.question):
        names = [" ".join(query.work_keywords(run.question))]
    others = [
        s.observation or "" for s in run.steps if s.tool_key not in ("search", "book", "find", None)
    ]
    given = [asked, *others, *(each.isbn for turn in run.history for each in turn.books)]
    if book.isbn in isbns.find("\n".join(given)) or not (names or isbns.find(run.question)):
        return False
    main = titles.split(book.title).main
    # A title inside a longer one that was asked about, as Dune is in Dune Messiah, does not count.
    longer = [n for n in names if mentions(n, main) and (n in quoted or n.istitle())]
    if any(is_title_of(name, book) for name in names) or (mentions(asked, main) and not longer):
        return False
    people = [part for who in book.people for part in (who.family,) if part] + list(book.names)
    if not quoted and any(mentions(asked, name) for name in (*people, book.series or "")):
        return False
    if any(book.isbn in step.isbns and mentions(asked, step.input or "") for step in searches):
        return False  # The resolver chose it for the question's own words.
    lines = (line for step in searches for line in (step.observation or "").splitlines())
    hits = [line for line in lines if book.isbn in isbns.find(line)]
    beside_title = (hit.replace(main, " ") for hit in hits if mentions(hit, main))
    if any(mentions(text, name) for text in beside_title for name in names):
        return False  # The hit bears both the title and the nickname.
    return bool(hits) or not names or has_japanese(main) in map(has_japanese, names)
