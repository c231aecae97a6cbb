"""Ranking books against a query, since NDL Search does not."""

import re
from collections.abc import Iterable

from react_agent.books.book import Book
from react_agent.books.catalogue import samples
from react_agent.support.text import fold, narrow, overlap

_FIELDS_JA = "著者名?|作者|出版社|出版[年日]|発売日|発行[年日]|価格|値段|書誌|詳細|情報"
# Searchers add what they want to learn. No record holds those words, and NDL ANDs them all.
_ASIDE = re.compile(
    rf"e?isbn(-?1[03])?(コード|番号)?|{_FIELDS_JA}|本|書籍|小説|タイトル|書名"
    r"|books?|novel|authors?|writer|publisher|published|publication|release|date|year|price"
    r"|pages|title|number|details|info|information|who|wrote|by|the|of|and",
    re.IGNORECASE,
)
_GLUED_ASIDE = re.compile(
    rf"(?<=\S)((という|って)(本|書籍|小説)|の({_FIELDS_JA})|の?isbn)\S*", re.IGNORECASE
)
_WORD = re.compile(r'[^\s"“”「」『』《》、,?]+')


def keywords(query: str) -> list[str]:
    """The words of a query that may be in a record."""
    words = [word for word in _WORD.findall(_GLUED_ASIDE.sub("", narrow(query))) if fold(word)]
    return [word for word in words if not _ASIDE.fullmatch(word.strip(":."))] or words


def nickname(book: Book) -> str:
    return samples()[book.isbn].nickname if book.isbn in samples() else ""


def covers(query: str, book: Book) -> bool:
    """Whether the record holds nearly all that the query says."""
    return _coverage(keywords(query), book) >= 0.75


def rank(query: str, books: Iterable[Book]) -> list[Book]:
    words = keywords(query)
    spans = range(len(words) + 1)
    phrases = {fold("".join(words[start:end])): end for end in spans for start in range(end)}

    def score(book: Book) -> tuple[bool, float, int, int]:
        titles = [fold("".join(keywords(name))) for name in (book.main_title, nickname(book))]
        # A book called ペスト beats one whose title holds カミュ and ペスト, which is about it.
        # Between two such titles the later wins: the author's name usually comes first.
        named_at = max(phrases.get(title, 0) for title in titles)
        return bool(named_at), round(_coverage(words, book), 1), named_at, -len(book.main_title)

    unique: dict[str, Book] = {}
    for book in books:
        unique.setdefault(book.isbn, book)
    return sorted(unique.values(), key=score, reverse=True)


def _coverage(words: list[str], book: Book) -> float:
    held = " ".join((book.title, nickname(book), *book.names, book.publisher or ""))
    return sum(overlap(word, held) for word in words) / max(len(words), 1)
