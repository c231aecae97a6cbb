"""A stand-in web for the embedded model: five pages a query, most of them about other books."""

import csv
import random
from pathlib import Path

from stdnum import isbn

from react_agent.support.text import fold, overlap

BOOKS = Path(__file__).parents[2] / "experiments/embedded/books.tsv"

_PATTER = {
    "ja": [
        "全国送料無料、最短で翌日お届け。",
        "読者の感想を多数掲載中。",
        "在庫は店舗ごとに異なります。",
    ],
    "en": ["Free delivery on most orders. ", "Read reviews by readers. ", "Stock varies by shop. "],
}


def populate(world):
    with BOOKS.open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t")
        books = [row | {"authors": row["authors"].split("; ")} for row in rows]
    for book in books:
        world.books["openbd" if _is_japanese(book) else "openlibrary"][book["isbn"]] = book
    world.pages = lambda query: _pages(query, books)


def _pages(query, books):
    chance = random.Random(query)
    wanted = [
        book
        for book in books
        if _name(book) in fold(query) or overlap(query.replace("ISBN", ""), book["title"]) > 0.8
    ]
    pool = [book for book in books if book not in wanted and _is_japanese(book) != query.isascii()]
    nearest = max(pool, key=lambda book: overlap(query, book["title"]))
    others = [nearest, *chance.sample(pool, 4)]
    pages = [
        _shop(others[0], chance),
        _shop(others[1], chance),
        _list(others[2:], chance),
        _echo(query, others[4], chance),
    ]
    if wanted:
        book = max(wanted, key=lambda book: overlap(query, book["title"]))
        own = (
            _shop(book, chance),
            _shop(book, chance, others[2]),
            _list([others[3], book], chance),
        )
        pages.append(chance.choice(own))
    chance.shuffle(pages)
    return pages


def _shop(book, chance, advertised=None):
    ja = _is_japanese(book)
    text = "".join(chance.sample(_PATTER["ja" if ja else "en"], 2))
    if advertised:
        label = "一緒に購入" if ja else "Also bought"
        text += f"{label}: {advertised['title']} {_isbn(advertised, chance)} ... "
    shop = "ほんの通販" if ja else "Corner Bookshop"
    return f"{book['title']} | {shop}", text + _isbn(book, chance)


def _list(books, chance):
    heading = "今月読んだ本まとめ" if _is_japanese(books[0]) else "What I read this month"
    return heading, " ... ".join(f"{book['title']} ({_isbn(book, chance)})" for book in books)


def _echo(query, book, chance):
    """A shop's own search page, which repeats the query over an unrelated book."""
    heading = f"「{query}」の検索結果" if _is_japanese(book) else f"Results for {query}"
    return heading, f"{book['title']}, {book['publisher']}. {_isbn(book, chance)}"


def _isbn(book, chance):
    number = book["isbn"]
    return chance.choice(
        [f"ISBN {number}", f"ISBN: {isbn.format(number)}", f"ISBN-10: {isbn.to_isbn10(number)}"]
    )


def _name(book):
    return fold(book["title"].split(" : ")[0])


def _is_japanese(book):
    return book["isbn"].startswith("9784")
