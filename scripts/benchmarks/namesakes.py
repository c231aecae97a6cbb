"""A stand-in catalogue and web, full of sequels, editions and near-namesakes.

The titles and authors are real. The ISBNs are made up, and the other figures are not to be cited.
"""

import csv
import json
import random
from pathlib import Path

from rapidfuzz import fuzz
from stdnum import isbn

from react_agent.support.text import fold

DATA = Path(__file__).with_name("data")


def labelled(name):
    lines = (DATA / f"{name}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def catalogue():
    with (DATA / "catalogue.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for row in rows:
        book = {name: value for name, value in row.items() if value}
        lists = {
            name: book[name].split("; ") for name in ("authors", "translators") if name in book
        }
        yield book | lists | {"pages": int(book["pages"])}


def populate(world, *, adverts=True, wrong_facts=False):
    """With `adverts`, a shop's snippet gives the ISBN of another book before its own.

    With `wrong_facts`, it seems to hold the whole answer, but has another book's facts.
    """
    books = list(catalogue())
    for book in books:
        for source in ("openbd", "ndl") if _is_japanese(book) else ("openlibrary",):
            world.books[source][book["isbn"]] = book
    world.pages = lambda query: _pages(query, books, adverts, wrong_facts)


def _pages(query, books, adverts, wrong_facts):
    """The five likeliest books, the best first half the time, and two pages about none of them."""
    chance, words = random.Random(query), fold(query)

    def likeness(book):
        name = fold(_name(book))
        return (
            fuzz.partial_ratio(words, name)
            + fuzz.ratio(words, name)
            + 200 * any(fold(text) in words for text in (book["isbn"], *book["authors"]))
        )

    near = sorted(books, key=likeness, reverse=True)[:5]
    others = chance.sample(books, 4)
    if wrong_facts:
        shops = [_mistaken_shop(book, chance.choice(books), chance) for book in near]
    else:
        shops = [_shop(book, chance, adverts and chance.choice(near)) for book in near]
    pages = [
        *shops,
        (
            "What I read this month",
            " ... ".join(f"{_name(b)} ({_isbn(b, chance)})" for b in others[1:]),
        ),
        (f"Results for {query}", f"{_name(others[0])}. {_isbn(others[0], chance)}"),
    ]
    best, *pages = pages
    chance.shuffle(pages)
    pages.insert(chance.choice([0, chance.randint(1, len(pages))]), best)
    return pages


def _shop(book, chance, advertised):
    shop, also = (
        ("ほんの通販", "一緒に購入") if _is_japanese(book) else ("Corner Bookshop", "Also bought")
    )
    if not advertised:
        address = f"https://shop.example.org/dp/{isbn.to_isbn10(book['isbn'])}"
        text = f"{book['authors'][0]} ... {chance.choice([_isbn(book, chance), book['published']])}"
        return f"{_name(book)} | {shop}", text, address
    text = f"{also}: {_name(advertised)} {_isbn(advertised, chance)} ... {_isbn(book, chance)}"
    return f"{_name(book)} | {shop}", text


def _mistaken_shop(book, other, chance):
    facts = f"{other['authors'][0]}, {other['publisher']}, {other['published']}"
    return f"{_name(book)} | Corner Bookshop", f"{facts} ... {_isbn(book, chance)}"


def _isbn(book, chance):
    number = book["isbn"]
    return chance.choice(
        [f"ISBN {number}", f"ISBN: {isbn.format(number)}", f"ISBN-10: {isbn.to_isbn10(number)}"]
    )


def _name(book):
    return " ".join(filter(None, map(book.get, ("title", "volume", "edition"))))


def _is_japanese(book):
    return book["isbn"].startswith("9784")
